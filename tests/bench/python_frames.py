"""Python frames, beside py-spy."""

import re
import shutil
import sys
from pathlib import Path
from statistics import median

from figures import heading, line, percent
from running import SOURCE, Command, measure, output, read_usage, watched
from subjects import Options

WORKLOAD = str(SOURCE / "tests/daemon/runtimes/python/workload.py")
# For each case: the stacks that are judged, and those of them that are right.
CASES = {
    "split": (r"spin", r"<module>;repeat;split;(heavy|light);spin"),
    "calls": (r"_leaf", r"<module>;repeat;calls;(left;left|right;right)_leaf"),
    "library": (r"", r"<module>;repeat"),
}
# A fixed amount of work, so that its elapsed time shows any slowdown.
ROUNDS = {"split": "2000", "calls": "1000", "library": "250"}
SPY = ["py-spy", "record", "-r", "1000", "-f", "raw", "-o", "folded", "--subprocesses"]
RECORDERS = {
    "pcprof": ["pcrecord", "-g", "-F", "1000", "-o", "python.db"],
    "py-spy --nonblocking": [*SPY, "--nonblocking", "--"],
    "py-spy --native": [*SPY, "--native", "--"],
}


def right_share(name: str, case: str) -> float:
    if name == "pcprof":
        text = output(["pcreport", "--format=folded", "--frames=source", "python.db"])
    else:
        text = Path("folded").read_text()
    judged = right = 0
    for stack, samples in re.findall(r"^(.*) (\d+)$", text, re.MULTILINE):
        frames = [frame for frame in stack.split(";") if name == "pcprof" or ".py:" in frame]
        names = ";".join(frame.split(" (")[0] for frame in frames)
        if re.search(CASES[case][0], names):
            judged += int(samples)
            right += int(samples) * bool(re.search(CASES[case][1], names))
    return right / max(judged, 1)


def run_once(name: str, case: str, command: Command) -> tuple[float, float, float]:
    """The recorder's share of CPU, the elapsed time, and the share of stacks that are right."""
    # py-spy fails if its command ends while it is reading, but writes its profile first.
    total = measure(["sh", "-c", '"$@" || true', "sh", *RECORDERS[name], *watched(command, "inner")])
    inner = read_usage("inner")
    return total.cpu / inner.cpu - 1, inner.elapsed, right_share(name, case)


def beside_py_spy(options: Options) -> None:
    """Python frames at 1 kHz, beside py-spy if it is installed"""
    names = [name for name, command in RECORDERS.items() if shutil.which(command[0])]
    for case in CASES:
        heading(f"Python frames at 1 kHz, case {case}. Target: no worse than py-spy, and 3% of a CPU",
                "recorder's CPU", "slowdown", "right stacks")
        command = [sys.executable, WORKLOAD, case, "0", ROUNDS[case]]
        plain = median(measure(command).elapsed for _ in range(options.effort))
        for name in names:
            runs = [run_once(name, case, command) for _ in range(options.effort)]
            cpu, elapsed, right = map(median, zip(*runs))
            line(name, percent(cpu), percent(elapsed / plain - 1), percent(right))
