// Spends its time in an anonymous namespace, and has lambdas, local classes and templates.
#include <algorithm>
#include <string>
#include <vector>

#include "tests/workloads/spin.h"

namespace
{
DISTINCT double hot(const std::vector<std::string> &words)
{
	return spin(0.1 * words.size());
}
} // namespace

int main()
{
	struct local {
		DISTINCT static bool shorter(const std::string &a, const std::string &b)
		{
			return a.size() < b.size();
		}
	};
	std::vector<std::string> words{ "three", "one" };

	std::sort(words.begin(), words.end(),
		  [](const auto &a, const auto &b) { return local::shorter(a, b); });
	return hot(words) < 0;
}
