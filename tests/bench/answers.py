"""How large a session is, and how soon it answers."""

from pathlib import Path

from figures import heading, line, ratio, seconds, size, spread, times, verdict
from running import Command, elapsed, in_turns, measure
from subjects import LARGE, MEDIUM, STACKS, Options, Plan, pcreport, record, samples_and_losses
from subjects import session_size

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


def perf_report(*options: str) -> Command:
    return ["perf", "report", "--stdio", "--percent-limit=1", *options]


def race(commands: dict[str, Command], perf: Command, rounds: int, target: int) -> None:
    theirs, *results = map(elapsed, in_turns([perf, *commands.values()], rounds))
    for label, ours in zip(commands, results):
        line(label, spread(ours, seconds), spread(theirs, seconds), times(ratio(theirs, ours)),
             verdict(ratio(theirs, ours) >= target))


def compare_reports(options: Options, plan: Plan, ours: Command, theirs: Command) -> None:
    heading(f"pcreport {' '.join(ours)} and {' '.join(theirs)}, {plan.samples:,} samples. "
            "Target: 10 times faster", "pcprof", "perf", "ratio")
    for name in options.workloads:
        session, file = (record(tool, name, plan, 0).path for tool in ("pcprof", "perf"))
        commands = {name: pcreport(session, *ours)}
        if plan.stacks:
            commands[f"{name} --no-inline"] = pcreport(session, *ours, "--no-inline")
        race(commands, [*theirs, "-i", file], (3 if plan.stacks else 9) * options.effort, 10)


def flat_reports(options: Options) -> None:
    """pcreport -t1 and -l -t1"""
    compare_reports(options, MEDIUM, ["-t1"], perf_report("--sort=comm,dso"))
    compare_reports(options, MEDIUM, ["-l", "-t1"], perf_report("--sort=comm,dso,sym"))


def stack_reports(options: Options) -> None:
    """pcreport -c -t1 and --format=folded"""
    compare_reports(options, STACKS, ["-c", "-t1"], perf_report("--no-inline"))
    compare_reports(options, STACKS, ["--format=folded"], ["perf", "script", "--no-inline"])


def lines(options: Options) -> None:
    """pcreport --lines on CPython"""
    heading("Source lines of CPython, 100,000 samples. Target: 10 times faster",
            "pcprof", "perf", "ratio")
    session, file = (record(tool, "python", MEDIUM, 0).path for tool in ("pcprof", "perf"))
    ours = elapsed(in_turns([pcreport(session, "--lines")], 5 * options.effort)[0])
    if "ceval.c" not in Path("stdout").read_text():
        line("not measured: this Python has no debug information (Debian: python3-dbg)")
        return
    theirs = measure(perf_report("--sort=srcline", "-i", file), LINES_LIMIT).elapsed
    over = "over " * (theirs >= LINES_LIMIT)
    line("python", spread(ours, seconds), over + seconds(theirs),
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
