"""How large a session is, and how soon it answers."""

import os
import tempfile
from pathlib import Path
from unittest.mock import patch

from figures import heading, line, ratio, seconds, size, spread, times, verdict
from running import Command, elapsed, in_turns, measure
from subjects import LARGE, MEDIUM, STACKS, Options, Plan, pcreport, record, samples_and_losses
from subjects import samply_if_it_runs, session_size

LINES_LIMIT = 10.0


def compare_sizes(options: Options, title: str, plan: Plan, target: int, *perfs: str) -> None:
    heading(f"{title}. Target: {target} times smaller" + ", and smaller than -z" * len(perfs[1:]),
            "samples", "pcprof", *(column for perf in perfs for column in (perf, "ratio")))
    for name in options.workloads:
        sessions, *files = options.recordings(name, plan, "pcprof", *perfs)
        ours = [session_size(session.path) for session in sessions]
        theirs = [[Path(taken.path).stat().st_size for taken in takes] for takes in files]
        cells = [(spread(sizes, size), times(ratio(sizes, ours))) for sizes in theirs]
        line(name, f"{samples_and_losses(sessions[0].path)[0]:,}", spread(ours, size),
             *(cell for pair in cells for cell in pair),
             verdict(ratio(theirs[0], ours) >= target and ratio(theirs[-1], ours) > 1))


def flat_size(options: Options) -> None:
    """A flat session of 100,000 samples"""
    compare_sizes(options, "Flat, 100,000 samples", MEDIUM, 4, "perf", "perf-z")


def large_size(options: Options) -> None:
    """A flat session of 1,000,000 samples"""
    compare_sizes(options, "Flat, 1,000,000 samples", LARGE, 15, "perf")


def stacks_size(options: Options) -> None:
    """A session of 10,000 samples with stacks"""
    compare_sizes(options, "Stacks, 10,000 samples", STACKS, 100, "perf")
    for tool in samply_if_it_runs():
        heading(f"The same beside {tool}, whose file is compressed and has no native names",
                "pcprof", tool, "ratio")
        for name in options.workloads:
            sessions, files = options.recordings(name, STACKS, "pcprof", tool)
            ours = [session_size(session.path) for session in sessions]
            theirs = [Path(taken.path).stat().st_size for taken in files]
            line(name, spread(ours, size), spread(theirs, size), times(ratio(theirs, ours)))


def perf_report(*options: str) -> Command:
    return ["perf", "report", "--stdio", "--percent-limit=1", *options]


def race(commands: dict[str, Command], perf: Command, rounds: int, target: int) -> None:
    theirs, *results = map(elapsed, in_turns([perf, *commands.values()], rounds))
    for label, ours in zip(commands, results):
        compare_times(label, ours, theirs, target)


def compare_times(label: str, ours: list[float], theirs: list[float], target: int = 0) -> None:
    line(label, spread(ours, seconds), spread(theirs, seconds), times(ratio(theirs, ours)),
         *[verdict(ratio(theirs, ours) >= target)] * bool(target))


def after(earlier: list[Command], command: Command) -> float:
    """How long the command takes if only the earlier ones have filled the cache."""
    with tempfile.TemporaryDirectory(dir=".") as cache, patch.dict(os.environ, PCPROF_CACHE=cache):
        for filling in earlier:
            measure(filling)
        return measure(command).elapsed


def race_caches(name: str, ours: Command, perf: Command, rounds: int, target: int) -> None:
    """Reports on the start of the session stand in for earlier recordings of the same programs."""
    histories: dict[str, list[Command]] = {
        "warm": [ours], "cold": [],
        "new addresses": [[*ours, "until:+0.2s"], [*ours, "until:+1s"]]}
    theirs, plain = [], []
    results: dict[str, list[float]] = {label: [] for label in histories}
    for _ in range(rounds):
        theirs.append(measure(perf).elapsed)
        for _ in range(3):
            plain.append(after([], [*ours, "--no-inline"]))
            for label, earlier in histories.items():
                results[label].append(after(earlier, ours))
    for label, taken in results.items():
        compare_times(f"{name}, {label}", taken, theirs, target if label == "warm" else 0)
    compare_times(f"{name} --no-inline", plain, theirs)


def compare_reports(options: Options, plan: Plan, ours: Command, theirs: Command,
                    target: int) -> None:
    heading(f"pcreport {' '.join(ours)} and {' '.join(theirs)}, {plan.samples:,} samples. "
            f"Target: {target} times faster", "pcprof", "perf", "ratio")
    for name in options.workloads:
        session, file = (record(tool, name, plan, 0).path for tool in ("pcprof", "perf"))
        command, perf = pcreport(session, *ours), [*theirs, "-i", file]
        if plan.stacks:
            race_caches(name, command, perf, 3 * options.effort, target)
        else:
            race({name: command}, perf, 9 * options.effort, target)


def flat_reports(options: Options) -> None:
    """pcreport -t1 and -l -t1"""
    compare_reports(options, MEDIUM, ["-t1"], perf_report("--sort=comm,dso"), 10)
    compare_reports(options, MEDIUM, ["-l", "-t1"], perf_report("--sort=comm,dso,sym"), 40)


def stack_reports(options: Options) -> None:
    """pcreport -c -t1 and --format=folded, with a warm and a cold cache"""
    compare_reports(options, STACKS, ["-c", "-t1"], perf_report("--no-inline"), 25)
    compare_reports(options, STACKS, ["--format=folded"], ["perf", "script", "--no-inline"], 15)


def lines(options: Options) -> None:
    """pcreport --lines on CPython"""
    heading("Source lines of CPython, 100,000 samples. Target: 10 times faster",
            "pcprof", "perf", "ratio")
    session, file = (record(tool, "python", MEDIUM, 0).path for tool in ("pcprof", "perf"))
    command, rounds = pcreport(session, "--lines"), range(5 * options.effort)
    results = {"warm": [after([command], command) for _ in rounds],
               "cold": [after([], command) for _ in rounds]}
    if "ceval.c" not in Path("stdout").read_text():
        line("not measured: this Python has no debug information (Debian: python3-dbg)")
        return
    theirs = measure(perf_report("--sort=srcline", "-i", file), LINES_LIMIT).elapsed
    over = "over " * (theirs >= LINES_LIMIT)
    for label, ours in results.items():
        line(f"python, {label}", spread(ours, seconds), over + seconds(theirs),
             over + times(ratio([theirs], ours)), verdict(ratio([theirs], ours) >= 10))


def import_and_report(file: str) -> Command:
    return ["sh", "-c", f"pcimport -d imported {file} && pcreport --session-dir=imported -l -t1"]


def importing(options: Options) -> None:
    """pcimport and a report of 1,000,000 samples"""
    heading("pcimport and pcreport -l -t1, and perf report, 1,000,000 samples. Target: 2 times "
            "faster", "pcprof", "perf", "ratio")
    for name in options.workloads:
        file = record("perf", name, LARGE, 0).path
        race({name: import_and_report(file)}, perf_report("-i", file), 3 * options.effort, 2)
