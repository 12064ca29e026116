// Something for the compiler to chew on: standard containers and algorithms, instantiated for
// TYPES distinct types. Compile time grows in step with TYPES.
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#ifndef TYPES
#define TYPES 15
#endif

template <int N> struct Item {
	std::string name;
	long weight;
};

template <int N> long exercise(int count)
{
	std::vector<Item<N>> items;
	std::map<long, std::shared_ptr<Item<N>>> by_weight;
	std::unordered_map<std::string, Item<N>> by_name;
	const std::function<long(const Item<N> &)> score = [](const Item<N> &item) {
		return item.weight * N;
	};
	long total = 0;

	items.reserve(count);
	for (int i = 0; i < count; i++)
		items.push_back({ std::to_string(i), i * 7919L % (N + 101) });
	std::stable_sort(items.begin(), items.end(),
			 [](const Item<N> &a, const Item<N> &b) { return a.weight < b.weight; });
	for (const auto &item : items) {
		by_weight[item.weight] = std::make_shared<Item<N>>(item);
		by_name.emplace(item.name, item);
	}
	for (const auto &entry : by_weight)
		total += score(by_name.at(entry.second->name));
	return total;
}

template <int... N> long exercise_all(int count, std::integer_sequence<int, N...>)
{
	return (exercise<N>(count) + ...);
}

int main(int argc, char **)
{
	return exercise_all(argc * 100, std::make_integer_sequence<int, TYPES>()) < 0;
}
