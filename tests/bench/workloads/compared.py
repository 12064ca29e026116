"""compared.py ROUNDS PASSES: ordinary Python work, and a checksum of it from ./libchecksum.so."""

import ctypes
import json
import re
import sys


def main() -> None:
    rounds, passes = map(int, sys.argv[1:])
    checksum = ctypes.CDLL("./libchecksum.so").checksum
    checksum.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_size_t]
    for _ in range(rounds):
        records = [{"name": f"item{i * 7919 % 5000}", "size": i % 97} for i in range(5000)]
        text = json.dumps(sorted(records, key=lambda record: str(record["name"])))
        sizes: dict[str, int] = {}
        for name, size in re.findall(r'"(item\d+)", "size": (\d+)', text):
            sizes[name] = sizes.get(name, 0) + int(size)
        checksum(text.encode(), 4096, passes)


main()
