"""Running commands under the stopwatch, in turns."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PCPROF_BUILD", SOURCE / "build")).resolve()
CPUS = len(os.sched_getaffinity(0))
PATIENCE = 600.0

Command = list[str]


class Usage(NamedTuple):
    elapsed: float
    cpu: float
    peak_bytes: float


def output(command: Command) -> str:
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"bench: {' '.join(command)} failed:\n{result.stderr}")
    return result.stdout


def watched(command: Command, file: str, mode: str = "within", limit: float = PATIENCE) -> Command:
    return [str(BUILD / "tests/bench/stopwatch"), file, mode, str(limit), *command]


def read_usage(file: str) -> Usage:
    elapsed, cpu, kilobytes = map(float, Path(file).read_text().split())
    return Usage(elapsed, cpu, kilobytes * 1024)


def measure(command: Command, limit: float = PATIENCE) -> Usage:
    """What it prints is left in the file `stdout`."""
    with open("stdout", "wb") as stdout:
        result = subprocess.run(watched(command, "usage", limit=limit), stdin=subprocess.DEVNULL,
                                stdout=stdout, stderr=subprocess.PIPE, text=True)
    if result.returncode:
        sys.exit(f"bench: {' '.join(command)} failed:\n{result.stderr}")
    return read_usage("usage")


def in_turns(commands: Sequence[Command], rounds: int) -> list[list[Usage]]:
    usages: list[list[Usage]] = [[] for _ in commands]
    for _ in range(rounds):
        for command, results in zip(commands, usages):
            results.append(measure(command))
    return usages


def elapsed(usages: Sequence[Usage]) -> list[float]:
    return [usage.elapsed for usage in usages]
