"""Rebuilds SQLite and Lua from pcprof's samples. docs/optimizing.md explains the figures."""

import argparse
import os
import re
import resource
from pathlib import Path
from typing import NamedTuple

from figures import with_interval
from running import BUILD, SOURCE, Command, output

LINES = ["-gline-tables-only", "-fdebug-info-for-profiling"]
SCRIPT = str(SOURCE / "tests/bench/workloads/mixed.lua")


class Program(NamedTuple):
    package: str
    training: Command
    sampled_runs: int
    inputs: dict[str, Command]


PROGRAMS = {
    "sqlite": Program("sqlite3", ["--memdb", "--size", "40"], 12, {
        "other data": ["--memdb", "--size", "7"],
        "other queries": ["--memdb", "--size", "7", "--testset", "orm"],
    }),
    "lua": Program("lua5.4", [SCRIPT, "1", "200"], 5, {"other data": [SCRIPT, "2", "20"]}),
}


def debian_source(package: str) -> Path:
    """Fetches it with package lists of its own, so that the system's need no deb-src line."""
    if not any(Path().glob(f"{package}-*/")):
        lists = Path("apt/lists").resolve()
        (lists / "partial").mkdir(parents=True, exist_ok=True)
        sources = lists.parent / "sources.list"
        sources.write_text("deb-src http://deb.debian.org/debian bookworm main\n")
        apt = ["apt-get", f"-oDir::Etc::SourceList={sources}", "-oDir::Etc::SourceParts=-",
               f"-oDir::State::Lists={lists}", f"-oDir::Cache={lists.parent}"]
        output([*apt, "update"])
        output([*apt, "source", package])
    return next(Path().glob(f"{package}-*/"))


def sources_of(name: str) -> Command:
    tree = debian_source(PROGRAMS[name].package)
    if name == "lua":
        # Debian's packaging generates this header; the interpreter needs only the one macro.
        (tree / "src/lua5.4-deb-multiarch.h").write_text('#define DEB_HOST_MULTIARCH "none"\n')
        return ["-DLUA_USE_POSIX", *(str(file) for file in sorted(tree.glob("src/*.c"))
                                     if file.name != "luac.c")]
    if not (tree / "sqlite3.c").exists():
        output(["sh", "-c", f"cd {tree} && ./configure --disable-tcl && make sqlite3.c"])
    return [f"-I{tree}", "-DSQLITE_THREADSAFE=0", "-DSQLITE_OMIT_LOAD_EXTENSION",
            str(tree / "sqlite3.c"), str(tree / "test/speedtest1.c")]


def build(name: str, variant: str, flags: Command) -> str:
    path = f"./{name}.{variant}"
    if not Path(path).exists():
        output(["clang", "-O2", "-w", *flags, "-o", path, *sources_of(name), "-lm"])
    return path


def build_sampled(name: str, plain: str) -> str:
    session, profile = f"--session-dir={name}.data", f"{name}.prof"
    if not Path(f"{name}.data").exists():
        repeat = f'for run in $(seq {PROGRAMS[name].sampled_runs}); do "$@"; done'
        output([str(BUILD / "pcrecord"), session, "-g", "-e", "CPU_CLOCK:100000", "sh", "-c",
                repeat, "sh", plain, *PROGRAMS[name].training])
    output([str(BUILD / "pcreport"), session, "--format=llvm", "-o", profile, plain])
    return build(name, "sampled",
                 [*LINES, f"-fprofile-sample-use={profile}", "-mllvm", "-sample-profile-use-profi"])


def build_instrumented(name: str) -> str:
    merged = f"{name}.profdata"
    if not Path(merged).exists():
        counting = build(name, "counting", [f"-fprofile-generate={name}.raw"])
        output([counting, *PROGRAMS[name].training])
        output(["llvm-profdata", "merge", "-o", merged, f"{name}.raw"])
    return build(name, "instrumented", [f"-fprofile-use={merged}"])


def instructions(command: Command) -> int:
    # Valgrind 3.19 cannot read clang's DWARF 5.
    output(["strip", "-o", "stripped", command[0]])
    output(["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=counts",
            "./stripped", *command[1:]])
    return int(re.findall(r"^summary: (\d+)", Path("counts").read_text(), re.MULTILINE)[0])


def cpu_time(command: Command) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output(command)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def paired_times(plain: Command, rebuilt: Command, pairs: int) -> str:
    """The median change in percent, with its interval. The two take turns to go first."""
    changes = []
    for pair in range(pairs):
        order = 1 if pair % 2 else -1
        old, new = [cpu_time(command) for command in [plain, rebuilt][::order]][::order]
        changes.append(new / old - 1)
    return with_interval(changes)


def measure(name: str, variants: list[str], pairs: int) -> None:
    plain = build(name, "plain", LINES)
    rebuilt = [build_sampled(name, plain) if variant == "sampled" else build_instrumented(name)
               for variant in variants]
    for label, arguments in PROGRAMS[name].inputs.items():
        base = instructions([plain, *arguments])
        print(f"{name}, {label}: plain runs {base:,} instructions", flush=True)
        for variant, path in zip(variants, rebuilt):
            line = f"  {variant}: instructions {instructions([path, *arguments]) / base - 1:+.1%}"
            if pairs:
                line += ", CPU time " + paired_times([plain, *arguments], [path, *arguments], pairs)
            print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="keeps sources and builds for the next run")
    parser.add_argument("--program", choices=PROGRAMS, help="only this one")
    parser.add_argument("--variant", choices=["sampled", "instrumented"], help="only this one")
    parser.add_argument("--pairs", type=int, default=60, help="timed pairs, or 0 for none")
    options = parser.parse_args()
    options.directory.mkdir(parents=True, exist_ok=True)
    os.chdir(options.directory)
    for name in [options.program] if options.program else PROGRAMS:
        measure(name, [options.variant] if options.variant else ["sampled", "instrumented"],
                options.pairs)


if __name__ == "__main__":
    main()
