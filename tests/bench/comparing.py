"""How often comparisons of real programs cry wolf, and how often they find a true change.

Each recording is compared with the next one of the same command. A pair is a false alarm if the
total or any row of `pcreport -l` is called faster or slower. For detection, a function that holds a
third of a CPython program's time is given 20% more work or, in every other pair, 20% less.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from figures import heading, line, verdict
from running import BUILD, SOURCE, Command, output

WORKLOADS = SOURCE / "tests/bench/workloads"
REPEATS = 10
CHANGE = 0.2
MOST_FALSE_ALARMS = 0.05
LEAST_FOUND = 0.9


def record(name: str, command: Command, repeats: int) -> str:
    output(["pcrecord", f"--repeat={repeats}", "-e", "CPU_CLOCK", f"--name={name}", *command])
    return f"session:{name}"


def report(*specification: str) -> Any:
    return json.loads(output(["pcreport", "-l", "--format=json", *specification]))


def compare(old: str, new: str) -> Any:
    return report("{", old, "}", "{", new, "}")


def claims_change(comparison: Any) -> bool:
    return (comparison["verdict"] in ("faster", "slower")
            or any(row["significant"] for row in comparison["rows"]))


def checksum_row(rows: Any) -> Any:
    return next(row for row in rows if row["symbol"] == "checksum")


def python_command(rounds: int, passes: float) -> Command:
    return [sys.executable, str(WORKLOADS / "compared.py"), str(rounds), str(round(passes))]


def calibrate(seconds: float) -> tuple[int, float]:
    """The rounds that take about so long, and the passes that give the checksum a third of it."""
    rounds, passes = 30, 500.0
    for step in range(3):
        profile = report(record(f"calibration-{step}", python_command(rounds, passes), 1))
        share = checksum_row(profile["rows"])["percent"][0] / 100
        rest = profile["events"][0]["total_period"] / 1e9 * (1 - share)
        passes *= (1 - share) / share / 2
        rounds = max(1, round(rounds * seconds / (1.5 * rest)))
    return rounds, passes


def show(label: str, count: int, pairs: int, holds: bool) -> bool:
    line(label, f"{count} of {pairs}", verdict(holds))
    return holds


def false_alarms(label: str, sessions: list[str]) -> bool:
    pairs = len(sessions) - 1
    count = sum(claims_change(compare(old, new)) for old, new in zip(sessions, sessions[1:]))
    return show(label, count, pairs, count <= MOST_FALSE_ALARMS * pairs)


def identical_runs(name: str, command: Command, repeats: int, pairs: int) -> bool:
    sessions = [record(f"{name}-{repeats}-{i}", command, repeats) for i in range(pairs + 1)]
    return false_alarms(f"{name}, --repeat={repeats}", sessions)


def changed_runs(rounds: int, passes: float, pairs: int) -> list[bool]:
    """The unchanged recordings serve for the false alarms too."""
    unchanged = [record("base-0", python_command(rounds, passes), REPEATS)]
    found = 0
    for i in range(pairs):
        factor, expected = (1 - CHANGE, "faster") if i % 2 else (1 + CHANGE, "slower")
        changed = record(f"changed-{i}", python_command(rounds, passes * factor), REPEATS)
        found += checksum_row(compare(unchanged[-1], changed)["rows"])["verdict"][0] == expected
        unchanged.append(record(f"base-{i + 1}", python_command(rounds, passes), REPEATS))
    quiet = false_alarms(f"python, --repeat={REPEATS}", unchanged)
    heading("A 20% change in a third of the time", "found")
    return [quiet, show(f"python, --repeat={REPEATS}", found, pairs, found >= LEAST_FOUND * pairs)]


def measure(pairs: int, seconds: float) -> bool:
    output(["gcc", "-O2", "-shared", "-fPIC", "-o", "libchecksum.so",
            str(WORKLOADS / "checksum.c")])
    Path("unit.cc").write_text("#include <map>\n#include <string>\n"
                               "int count(std::map<std::string, int> &m) { return m[\"a\"]++; }\n")
    compile_command = ["g++", "-O2", "-c", "unit.cc"]
    rounds, passes = calibrate(seconds)
    heading("Identical runs", "false alarms")
    return all([
        identical_runs("compile", compile_command, 1, pairs),
        identical_runs("python", python_command(rounds, passes), 1, pairs),
        identical_runs("compile", compile_command, REPEATS, pairs),
        *changed_runs(rounds, passes, pairs),
    ])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pairs", type=int, default=100, help="for each row; by default 100")
    parser.add_argument("--seconds", type=float, default=1,
                        help="of CPU time in one run of the Python program; by default 1")
    parser.add_argument("--keep", metavar="DIR", help="record into this new directory, and keep it")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="pcprof-bench-") as scratch:
        directory = Path(arguments.keep or scratch).resolve()
        directory.mkdir(exist_ok=not arguments.keep)
        os.chdir(directory)
        os.environ.update(PATH=f"{BUILD}:{os.environ['PATH']}", PCPROF_DIR=f"{directory}/home")
        holds = measure(arguments.pairs, arguments.seconds)
    print(f"\nLoad {os.getloadavg()[0]:.2f}")
    sys.exit(0 if holds else 1)


if __name__ == "__main__":
    main()
