"""What scripts do all day: parse, match, sort, and call small functions."""

import json
import re
import sys


def collatz(number: int) -> int:
    if number == 1:
        return 0
    return 1 + collatz(3 * number + 1 if number % 2 else number // 2)


def work(seed: int) -> int:
    records = [{"name": f"item-{i * seed % 997}", "steps": collatz(i)} for i in range(1, 1000)]
    text = json.dumps(records)
    names = sorted(re.findall(r"item-(\d+)", text), key=int)
    return len(set(names)) + sum(int(record["steps"]) for record in json.loads(text))


print(sum(work(seed) for seed in range(int(sys.argv[1]))))
