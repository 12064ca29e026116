"""Memory, and what becomes of time and memory when the input grows."""

import os
import re
import shlex
import subprocess
import time
from pathlib import Path
from statistics import median

from answers import import_and_report
from figures import heading, line, percent, ratio, seconds, size, times, verdict
from running import Command, in_turns, measure, output, watched
from subjects import DEFAULT_PERIOD, LARGE, MEDIUM, Options, compile_program, event, pcreport
from subjects import perf_record, record, workload


def resident(daemon: int) -> tuple[int, int]:
    """With its children: all but the rings, counting shared files once, and the anonymous part."""
    children = subprocess.run(["pgrep", "-P", str(daemon)], capture_output=True).stdout.split()
    smaps = "".join(Path(f"/proc/{pid}/smaps").read_text()
                    for pid in [daemon, *map(int, children)])
    in_files: dict[tuple[str, ...], int] = {}
    anonymous = 0
    for mapping in re.split(r"\n(?=[0-9a-f]+-)", smaps):
        if "[perf_event]" in mapping:
            continue
        kilobytes = dict(re.findall(r"^(\w+): +(\d+) kB", mapping, re.MULTILINE))
        own = int(kilobytes["Anonymous"])
        place = tuple(mapping.split()[2:5])
        anonymous += own
        in_files[place] = max(in_files.get(place, 0), int(kilobytes["Rss"]) - own)
    return (anonymous + sum(in_files.values())) * 1024, anonymous * 1024


def daemon_peak(options: Options, stacks: bool, everyone: bool) -> tuple[int, int]:
    """While the workloads run all at once."""
    control = ["pcontrol", f"--session-dir={os.environ['PCPROF_DIR']}"]
    loads = [shlex.join(watched(workload(name).long, "/dev/null", "for", 15 * options.effort))
             for name in options.workloads]
    script = "read go && { " + " & ".join(loads) + " & wait; }"
    with subprocess.Popen(["sh", "-c", script], stdin=subprocess.PIPE,
                          stdout=subprocess.DEVNULL) as shell:
        scope = [f"--callgraph={1024 * stacks}", f"--pid={'none' if everyone else shell.pid}"]
        output([*control, "--start", f"--event={event(DEFAULT_PERIOD)}", *scope])
        try:
            pid = int(re.findall(r"pid (\d+)", output([*control, "--status"]))[0])
            assert shell.stdin
            os.write(shell.stdin.fileno(), b"\n")
            readings = []
            while shell.poll() is None:
                time.sleep(0.5)
                readings.append(resident(pid))
            return max(readings)
        finally:
            output([*control, "--shutdown"])
            output([*control, "--setup", "--pid=none"])


def show_memory(options: Options, *cases: tuple[bool, bool]) -> None:
    heading("The daemon's peak memory with its sandboxes, rings aside", "resident", "anonymous",
            "target")
    if os.geteuid():
        line("not measured: it needs root")
        return
    for stacks, everyone in cases:
        total, anonymous = daemon_peak(options, stacks, everyone)
        target = 96e6 if stacks else 32e6
        line(f"{'stacks' if stacks else 'flat'}, {'system-wide' if everyone else '--pid'}",
             size(total), size(anonymous), size(target), verdict(total <= target))


def memory(options: Options) -> None:
    """The daemon's resident memory. Stacks are taken only of the workloads"""
    show_memory(options, (False, True), (True, False))


def memory_with_all_stacks(options: Options) -> None:
    """The same with every process's stacks, so for a guest or a machine of your own"""
    show_memory(options, (True, True))


def feed(duration: int, cpus: int, processes: int) -> Command:
    """1,000 samples a second from each CPU, and that many new processes a second."""
    return ["sh", "-c", f"rm -f fed.db; exec feed-collector fed.db {duration} {cpus} 1000 "
            f"{processes} 20 1"]


def compare_growth(options: Options, label: str, small: Command, large: Command) -> None:
    before, after = in_turns([small, large], 3 * options.effort)
    cpu = [[usage.cpu for usage in usages] for usages in (after, before)]
    peak = [[usage.peak_bytes for usage in usages] for usages in (after, before)]
    line(label, seconds(median(cpu[0])), times(ratio(*cpu)), size(median(peak[0])),
         times(ratio(*peak)), verdict(max(ratio(*cpu), ratio(*peak)) <= 10))


def scaling(options: Options) -> None:
    """Ten times the samples, processes or symbols"""
    heading("From a tenth of the input to all of it. Target: at most 10 times the time and memory",
            "CPU time", "growth", "memory", "growth")
    compare_growth(options, "collect 2M samples", feed(25, 8, 8), feed(250, 8, 8))
    compare_growth(options, "collect 100k processes", feed(100, 4, 100), feed(100, 4, 1000))
    name = options.workloads[0]
    compare_growth(options, "import 1M samples", *(
        import_and_report(record("perf", name, plan, 0).path) for plan in (MEDIUM, LARGE)))
    compare_growth(options, "report 1M samples", *(
        pcreport(record("pcprof", name, plan, 0).path, "-l") for plan in (MEDIUM, LARGE)))
    for count in 10_000, 100_000:
        program = compile_program(f"symbols-{count}", "symbols.S", f"-DCOUNT={count}")
        measure(perf_record(f"{count}.data", LARGE.period) + [program])
    compare_growth(options, "name 100k symbols",
                   import_and_report("10000.data"), import_and_report("100000.data"))


def stream(options: Options) -> None:
    """A made-up stream from 256 CPUs"""
    heading("A made-up stream from 256 CPUs and 256 new processes a second. Target: 256,000 "
            "samples a second", "samples a second", "of a CPU at 1 kHz", "memory")
    duration = 30 * options.effort
    usage = measure(feed(duration, 256, 256))
    rate = duration * 256_000 / usage.elapsed
    line("at saturation", f"{rate:,.0f}", percent(usage.cpu / duration), size(usage.peak_bytes),
         verdict(rate >= 256_000))
