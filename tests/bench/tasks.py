"""Reports on very many threads."""

import json
from pathlib import Path
from statistics import median

from figures import heading, line, ratio, seconds, size, spread, times, verdict
from running import SOURCE, elapsed, in_turns, measure, output
from subjects import MEDIUM, Options, compile_program, pcrecord, pcreport, perf_record
from subjects import session_size

THREADS = 20_000
REPORTS = [["-l"], ["--by=thread"], ["--by=tid"], ["--by=tid", "-l"], ["-l", "--format=json"],
           ["--timeline=10ms", "--by=thread"]]


def many_threads(options: Options) -> None:
    """Reports of 20,000 threads, recorded with and without -t"""
    program = compile_program("crew", "../../workloads/crew.c", "-D_GNU_SOURCE", f"-I{SOURCE}")
    crew = [program, str(THREADS)]
    measure(perf_record("crew.data", MEDIUM.period) + crew)
    perf = ["perf", "report", "--stdio", "--sort=pid,sym", "-i", "crew.data"]
    theirs = elapsed(in_turns([perf], 3 * options.effort)[0])
    for flags in list[str](), ["-t"]:
        directory = "crew-session" + "".join(flags)
        measure(pcrecord(directory, MEDIUM.period, *flags) + crew)
        seen = len(json.loads(output(pcreport(directory, "--by=tid", "--format=json")))["rows"])
        heading(f"{seen:,} threads, {' '.join(['pcrecord', *flags])}. Target: under 1 s and 200 MB",
                "time", "memory", "perf's time over it")
        commands = [pcreport(directory, *report) for report in REPORTS]
        for report, usages in zip(REPORTS, in_turns(commands, 3 * options.effort)):
            ours, peak = elapsed(usages), max(usage.peak_bytes for usage in usages)
            line(" ".join(report).replace("--", ""), spread(ours, seconds), size(peak),
                 times(ratio(theirs, ours)), verdict(median(ours) < 1 and peak < 200e6))
        stored, perfs = session_size(directory), Path("crew.data").stat().st_size
        line("the session and perf.data", size(stored), size(perfs), times(perfs / stored))
