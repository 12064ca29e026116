// An ordinary C++ program, for profiling its compilation: counts the words of its input.
#include <algorithm>
#include <iostream>
#include <map>
#include <regex>

int main() // NOLINT(bugprone-exception-escape)
{
	const std::regex word("[a-z]+");
	std::map<std::string, int> counts;
	for (std::string line; std::getline(std::cin, line);)
		for (std::sregex_iterator at(line.begin(), line.end(), word), end; at != end; ++at)
			counts[at->str()]++;
	std::vector<std::pair<std::string, int>> ranked(counts.begin(), counts.end());
	std::sort(ranked.begin(), ranked.end(),
		  [](auto &a, auto &b) { return a.second > b.second; });
	for (auto &[text, count] : ranked)
		std::cout << count << ' ' << text << '\n';
}
