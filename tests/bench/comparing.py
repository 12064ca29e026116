"""How often comparisons of real programs cry wolf, and how often they find a true change.

A pair of identical recordings is a false alarm if the total, the elapsed time or any row of
`pcreport -l` is called faster or slower. For detection, a function that holds a third of a CPython
program's time is given 20% more work or, every other time, 20% less.

Each recording is compared with the next one of its kind. If --minutes leaves too few for that, it
is also compared with the next but one, and so on. No pair is used twice, but pairs that share a
recording are not independent, so the output says how many recordings they rest on.

With --keep, a later call goes on recording where this one stopped, and --minutes=0 only judges.
"""

import argparse
import json
import math
import os
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

from figures import heading, line, verdict
from running import BUILD, SOURCE, Command, output

WORKLOADS = SOURCE / "tests/bench/workloads"
REPEATS = 10
CHANGE = 0.2
MOST_FALSE_ALARMS = 0.05
LEAST_FOUND = 0.9
# Single runs are cheap, so each round of recordings has several.
SINGLES_PER_ROUND = 3

Pair = tuple[str, str]


@dataclass
class Pool:
    """Recordings of one kind, oldest first."""
    name: str
    repeats: int
    rate: int
    files: list[str] = field(default_factory=list)

    def record(self, command: Command) -> str:
        file = f"{self.name}-{self.repeats}-{len(self.files):03}.db"
        # A recording gets its name once it is whole, so the benchmark may be stopped at any time.
        unfinished = Path(f"unfinished-{self.name}.db")
        unfinished.unlink(missing_ok=True)
        output(["pcrecord", f"--repeat={self.repeats}", "-e", "CPU_CLOCK", f"-F{self.rate}",
                "-o", str(unfinished), *command])
        unfinished.replace(file)
        self.files.append(file)
        return file

    def pairs(self, count: int) -> list[Pair]:
        return list(islice((pair for distance in range(1, len(self.files))
                            for pair in zip(self.files, self.files[distance:])), count))


def report(*specification: str) -> Any:
    return json.loads(output(["pcreport", "-l", "--format=json", *specification]))


def compare(pair: Pair) -> Any:
    return report("{", pair[0], "}", "{", pair[1], "}")


def claims(pair: Pair) -> list[str]:
    comparison = compare(pair)
    wholes = [key for key in ("verdict", "elapsed_verdict")
              if comparison[key] in ("faster", "slower")]
    return wholes + [row["symbol"] for row in comparison["rows"] if row["significant"]]


def checksum_row(rows: Any) -> Any:
    return next(row for row in rows if row["symbol"] == "checksum")


def python_command(rounds: int, passes: float) -> Command:
    return [sys.executable, "-S", str(WORKLOADS / "compared.py"), str(rounds), str(round(passes))]


def calibrate(seconds: float, rate: int) -> tuple[int, float]:
    """The rounds that take about so long, and the passes that give the checksum a third of it."""
    pool, steps = Pool("calibration", 4, rate), 4
    rounds, passes = max(1, round(30 * seconds)), 500.0
    for step in range(steps):
        profile = report(pool.record(python_command(rounds, passes)))
        share = checksum_row(profile["rows"])["percent"][0] / 100
        rest = profile["events"][0]["total_period"] / 1e9 * (1 - share) / pool.repeats
        passes *= (1 - share) / share / 2
        # Starting Python takes a fixed time, so the share holds only once the rounds are settled.
        if step < steps // 2:
            rounds = max(1, round(rounds * seconds / (1.5 * rest)))
    return rounds, passes


class Benchmark:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.compiles, self.pythons = (
            [Pool(name, repeats, arguments.rate) for repeats in (1, REPEATS)]
            for name in ("compile", "python"))
        self.changed = Pool("changed", REPEATS, arguments.rate)

    def record_round(self, pools: list[Pool], command: Command) -> None:
        single, repeated = pools
        for _ in range(min(SINGLES_PER_ROUND, self.arguments.pairs + 1 - len(single.files))):
            single.record(command)
        repeated.record(command)

    def record_python(self, rounds: int, passes: float) -> None:
        if len(self.changed.files) == len(self.pythons[1].files):
            self.record_round(self.pythons, python_command(rounds, passes))
        factor = 1 - CHANGE if len(self.changed.files) % 2 else 1 + CHANGE
        self.changed.record(python_command(rounds, passes * factor))

    def record_for(self, seconds: float, pool: Pool, record_once: Callable[[], None]) -> None:
        """`pool` is the one that a round fills last."""
        deadline = time.monotonic() + seconds
        while len(pool.files) < 2 or (len(pool.files) <= self.arguments.pairs
                                      and time.monotonic() < deadline):
            record_once()

    def prepare(self) -> tuple[int, float]:
        """The Python program's arguments, which must stay the same in later calls."""
        saved = Path("calibration.json")
        settings = {"seconds": self.arguments.seconds, "rate": self.arguments.rate}
        if not saved.exists():
            output(["gcc", "-O2", "-shared", "-fPIC", "-o", "libchecksum.so",
                    str(WORKLOADS / "checksum.c")])
            Path("unit.cc").write_text("#include <map>\n"
                                       "int count(std::map<int, int> &m) { return m[1]++; }\n")
            saved.write_text(json.dumps([settings, *calibrate(**settings)]))
        first_settings, rounds, passes = json.loads(saved.read_text())
        if first_settings != settings:
            sys.exit(f"bench: these recordings were made with --seconds={first_settings['seconds']}"
                     f" --rate={first_settings['rate']}: give the same, or another directory")
        return rounds, passes

    def record(self) -> None:
        arguments = self.arguments
        rounds, passes = self.prepare()
        programs: list[tuple[Pool, Callable[[], None]]] = [
            (self.compiles[1],
             lambda: self.record_round(self.compiles, ["g++", "-O2", "-c", "unit.cc"])),
            (self.changed, lambda: self.record_python(rounds, passes))]
        seconds = arguments.minutes * 60 * min(arguments.jobs / len(programs), 1)
        with ThreadPoolExecutor(arguments.jobs) as threads:
            list(threads.map(lambda program: self.record_for(seconds, *program), programs))

    def find_recordings(self) -> None:
        for pool in (*self.compiles, *self.pythons, self.changed):
            pool.files = sorted(map(str, Path().glob(f"{pool.name}-{pool.repeats}-*.db")))

    def show(self, pool: Pool, count: int, pairs: list[Pair], holds: bool) -> bool:
        holds = holds and len(pairs) == self.arguments.pairs
        line(f"{pool.name}, --repeat={pool.repeats}", f"{count} of {len(pairs)}",
             str(len({file for pair in pairs for file in pair})), verdict(holds))
        return holds

    def false_alarms(self, pool: Pool) -> bool:
        pairs = pool.pairs(self.arguments.pairs)
        with ThreadPoolExecutor(self.arguments.jobs) as threads:
            alarms = [(pair, names) for pair, names in zip(pairs, threads.map(claims, pairs))
                      if names]
        holds = self.show(pool, len(alarms), pairs, len(alarms) <= MOST_FALSE_ALARMS * len(pairs))
        for (old, new), names in alarms:
            print(f"    {old} against {new}: {', '.join(names[:4])}")
        return holds

    def detection(self) -> bool:
        """Each changed recording is compared with the unchanged ones that were made before it."""
        bases, changed = self.pythons[1].files, self.changed.files
        pairs = list(islice((pair for distance in range(len(changed))
                             for pair in zip(bases, changed[distance:])), self.arguments.pairs))
        with ThreadPoolExecutor(self.arguments.jobs) as threads:
            rows = [checksum_row(result["rows"]) for result in threads.map(compare, pairs)]
        found = sum(row["verdict"][0] == ("faster" if changed.index(new) % 2 else "slower")
                    for (_, new), row in zip(pairs, rows))
        holds = self.show(self.changed, found, pairs, found >= LEAST_FOUND * len(pairs))
        print(f"    The function held {median(row['before_percent'][0] for row in rows):.0f}%.")
        return holds

    def judge(self) -> bool:
        for single, _ in (self.compiles, self.pythons):
            profiles = [report(file)["events"][0] for file in single.files[:5]]
            print(f"One {single.name} run: "
                  f"{median(event['total_period'] for event in profiles) / 1e9:.2f} s of CPU time, "
                  f"{median(event['samples'] for event in profiles):.0f} samples.")
        print("Pairs are the nearest in time, each used once; a recording may be in several.")
        heading("Identical runs", "false alarms", "recordings")
        results = [self.false_alarms(pool) for pool in (*self.compiles, *self.pythons)]
        heading("A 20% change in a third of the time", "found", "recordings")
        return all([*results, self.detection()])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pairs", type=int, default=100, help="for each row; by default 100")
    parser.add_argument("--seconds", type=float, default=1,
                        help="of CPU time in one run of the Python program; by default 1")
    parser.add_argument("--rate", type=int, default=1000, help="samples a second; by default 1000")
    parser.add_argument("--minutes", type=float, default=math.inf,
                        help="stop recording after about so long")
    parser.add_argument("--jobs", type=int, choices=(1, 2), default=1,
                        help="2 records the compile and Python side by side")
    parser.add_argument("--keep", metavar="DIR",
                        help="record into this directory, after the recordings that it holds")
    parser.add_argument("--record-only", action="store_true", help="leave judging to a later call")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    benchmark = Benchmark(arguments)
    with tempfile.TemporaryDirectory(prefix="pcprof-bench-") as scratch:
        directory = Path(arguments.keep or f"{scratch}/recordings").resolve()
        directory.mkdir(exist_ok=True)
        os.chdir(directory)
        os.environ.update(PATH=f"{BUILD}:{os.environ['PATH']}", PCPROF_DIR=f"{scratch}/home")
        benchmark.find_recordings()
        if arguments.minutes or not benchmark.changed.files:
            benchmark.record()
            print(f"Recorded at {arguments.rate} Hz, "
                  f"{'both programs at once' if arguments.jobs > 1 else 'one program at a time'}; "
                  f"load {os.getloadavg()[0]:.2f}.")
        holds = arguments.record_only or benchmark.judge()
    sys.exit(0 if holds else 1)


if __name__ == "__main__":
    main()
