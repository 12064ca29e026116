#!/usr/bin/env python3
"""Checks the source tree against tests/layout.txt. usage: tests/layout.py [SOURCE-DIRECTORY]

An include is judged in the deepest folder that holds both files. There it leads from one part of
that folder to another, where a part is a subfolder or, written ".", the folder's own files.
"""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple

MOST_C_FILES = 20
TOP = "/"
OWN_FILES = "."
# Each of the big libraries is called from one folder, which hides it from the rest.
LIBRARY_HOMES = {
    "sqlite3": "lib/store",
    "libelf|gelf|elfutils/|libiberty|demangle|Zydis/": "lib/image",
}

# For each folder that has a line, the parts that each of its parts may include.
Order = dict[str, dict[str, set[str]]]


class Include(NamedTuple):
    file: Path
    line: int
    header: str
    is_system: bool

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: includes {self.header}"


def read_order(table: Path) -> Order:
    order: Order = {}
    for line in table.read_text().splitlines():
        folder, _, parts = line.partition("#")[0].partition(":")
        below: set[str] = set()
        for rank in reversed(parts.split()):
            for part in rank.split("|"):
                order.setdefault(folder.strip(), {}).setdefault(part, set()).update(below)
            below.update(rank.split("|"))
    return order


def read_includes(root: Path, file: Path) -> Iterator[Include]:
    for number, line in enumerate((root / file).read_text().splitlines(), 1):
        if match := re.match(r'\s*#\s*include\s*(["<])([^">]+)', line):
            yield Include(file, number, match[2], match[1] == "<")


def parts_along(file: Path) -> Iterator[tuple[str, str]]:
    """Each folder above the file, from the top down, with the part of it that holds the file."""
    names = file.parent.parts
    for depth, part in enumerate((*names, OWN_FILES)):
        yield "/".join(names[:depth]) or TOP, part


def check_folders(files: list[Path], order: Order) -> Iterator[str]:
    for folder, part in sorted({step for file in files for step in parts_along(file)}):
        if folder in order and part not in (OWN_FILES, *order[folder]):
            yield f"{folder}/{part}: has no place in tests/layout.txt"
    for parent, count in Counter(file.parent for file in files if file.suffix == ".c").items():
        if count > MOST_C_FILES:
            yield f"{parent}: has {count} C files; divide a folder that passes {MOST_C_FILES}"


def check_libraries(includes: list[Include]) -> Iterator[str]:
    for include in includes:
        for pattern, home in LIBRARY_HOMES.items():
            if re.match(pattern, include.header) and not include.file.is_relative_to(home):
                yield f"{include}, which only {home} may use"


def check_cycles(folder: str, uses: dict[str, dict[str, Include]]) -> Iterator[str]:
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        steps = "".join(f"\n    {uses[user][used]}" for user, used in zip(cycle, cycle[1:]))
        yield f"{folder}: its parts include each other ({' -> '.join(cycle)}){steps}"


def check_direction(includes: list[Include], order: Order) -> Iterator[str]:
    uses: dict[str, dict[str, dict[str, Include]]] = defaultdict(lambda: defaultdict(dict))
    for include in includes:
        header = Path(include.header)
        if len(header.parts) == 1:
            continue  # config.h, or a file in the same folder
        if header.parts[0] not in order[TOP] or ".." in header.parts:
            yield f"{include}, which is not a path from the top of the product's source"
            continue
        for (folder, user), (_, used) in zip(parts_along(include.file), parts_along(header)):
            if user == used:
                continue
            ranks = order.get(folder, {})
            if user in ranks and used in ranks and used not in ranks[user]:
                yield f"{include}, but in {folder} '{user}' may not use '{used}'"
            else:
                uses[folder][user].setdefault(used, include)
            break
    for folder, graph in uses.items():
        yield from check_cycles(folder, graph)


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1]
    order = read_order(root / "tests/layout.txt")
    files = sorted(path.relative_to(root) for top in order[TOP]
                   for path in (root / top).rglob("*.[ch]") if "node_modules" not in path.parts)
    includes = [include for file in files for include in read_includes(root, file)]
    faults = [
        *check_folders(files, order),
        *check_libraries([include for include in includes if include.is_system]),
        *check_direction([include for include in includes if not include.is_system], order),
    ]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
