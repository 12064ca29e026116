"""The four workloads, and recordings of them that several rows share."""

import functools
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from running import CPUS, SOURCE, Command, measure, output, read_usage, watched

WORKLOADS = SOURCE / "tests/bench/workloads"
DEFAULT_PERIOD = 1_000_000


class Workload(NamedTuple):
    name: str
    brief: Command  # a fraction of a second
    long: Command  # some seconds
    busy_cpus: int


class Plan(NamedTuple):
    samples: int
    period: int  # nanoseconds
    stacks: bool = False
    every_cpu: bool = False  # runs copies of the workload, to be done sooner


FLAT = Plan(10_000, DEFAULT_PERIOD)
STACKS = Plan(10_000, DEFAULT_PERIOD, stacks=True)
MEDIUM = Plan(100_000, 100_000)
LARGE = Plan(1_000_000, 33_333, every_cpu=True)


class Recording(NamedTuple):
    path: str
    workload_cpu: float
    collector_cpu: float


def compile_program(name: str, source: str, *flags: str) -> str:
    compiler = os.environ.get("CC", "cc").split()
    output([*compiler, "-O2", "-pthread", *flags, "-o", name, str(WORKLOADS / source)])
    return f"./{name}"


@functools.cache
def workload(name: str) -> Workload:
    if name == "g++":
        gxx = ["g++", "-pipe", "-c", "-o", "/dev/null", str(SOURCE / "tests/workloads/big.cc")]
        return Workload(name, [*gxx, "-DTYPES=1", "-fsyntax-only"], [*gxx, "-O2"], 1)
    if name == "python":
        python = [sys.executable, str(WORKLOADS / "interpreted.py")]
        return Workload(name, [*python, "40"], [*python, "2000"], 1)
    if name == "build":
        make = ["make", f"-j{CPUS}", "-f", str(WORKLOADS / "build.mk")]
        return Workload(name, [*make, f"COUNT={CPUS * 30}"], [*make, "COUNT=1000"], CPUS)
    threads = compile_program("threads", "threads.c")
    return Workload(name, [threads, str(CPUS * 7)], [threads, "400"], min(CPUS, 64))


def event(period: int) -> str:
    return f"CPU_CLOCK:{period}"


def pcrecord(directory: str, period: int, *options: str) -> Command:
    return ["pcrecord", "-d", directory, "-e", event(period), *options, "--"]


def perf_record(file: str, period: int, *options: str) -> Command:
    """Without its build-ID cache and its BPF thread, which only make perf slower."""
    return ["perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock", "-c", str(period),
            "-o", file, *options, "--"]


def samply_record(file: str, period: int) -> Command:
    """It always takes stacks. --save-only keeps it from starting a server or a browser."""
    return ["samply", "record", "--save-only", "-r", str(round(1e9 / period)), "-o", file, "--"]


@functools.cache
def samply_if_it_runs() -> list[str]:
    runs = shutil.which("samply") and not subprocess.run(
        [*samply_record("trial.json.gz", DEFAULT_PERIOD), "true"], stdin=subprocess.DEVNULL,
        capture_output=True).returncode
    return ["samply"] if runs else []


def pcreport(directory: str, *options: str) -> Command:
    return ["pcreport", f"--session-dir={directory}", *options]


def session_size(directory: str) -> int:
    return Path(directory, "samples/current.db").stat().st_size


def samples_and_losses(directory: str) -> tuple[int, int]:
    counted = json.loads(output(pcreport(directory, "--format=json")))["events"][0]
    return counted["samples"], counted["lost"]


@functools.cache
def record(tool: str, name: str, plan: Plan, take: int) -> Recording:
    """The tool is pcprof, perf, perf-z or samply. The workload runs until it has the samples."""
    path = f"{tool}-{name}-{plan.samples}-{plan.stacks}-{take}" + ".json.gz" * (tool == "samply")
    options = (["--call-graph=dwarf"] if plan.stacks else []) + (["-z"] if tool == "perf-z" else [])
    recorder = (pcrecord(path, plan.period, *["-g"] * plan.stacks) if tool == "pcprof"
                else samply_record(path, plan.period) if tool == "samply"
                else perf_record(path, plan.period, *options))
    subject = workload(name)
    copies = CPUS // subject.busy_cpus if plan.every_cpu else 1
    duration = plan.samples * plan.period / 1e9 / subject.busy_cpus / copies
    command = watched(subject.long, "inner", "for", duration)
    if copies > 1:
        command = ["sh", "-c", f"{shlex.join(command)} & " * copies + "wait"]
    whole = measure(recorder + command)
    inner = read_usage("inner")
    return Recording(path, inner.cpu * copies, whole.cpu - inner.cpu * copies)


class Options(NamedTuple):
    workloads: list[str]
    effort: int  # multiplies the number of runs

    def recordings(self, name: str, plan: Plan, *tools: str) -> list[list[Recording]]:
        """For each tool, its recordings. The tools take turns."""
        takes = [[record(tool, name, plan, take) for tool in tools] for take in range(self.effort)]
        return [list(of_tool) for of_tool in zip(*takes)]
