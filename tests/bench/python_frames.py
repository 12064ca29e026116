"""Python frames, beside py-spy."""

import re
import shutil
import sys
from pathlib import Path
from statistics import median

from figures import heading, line, percent
from running import SOURCE, Command, measure, output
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
SPY = ["py-spy", "record", "-r", "1000", "-f", "raw", "-o", "folded"]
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


def own_times() -> tuple[float, float]:
    """The elapsed and CPU time that the workload printed."""
    elapsed, cpu = re.findall(r"took (\S+) (\S+)", Path("stdout").read_text())[0]
    return float(elapsed), float(cpu)


def run_once(name: str, case: str, command: Command) -> tuple[float, float, float]:
    """The recorder's share of CPU, the elapsed time, and the share of stacks that are right."""
    # py-spy may fail as its command ends, but writes its profile first.
    total = measure(["sh", "-c", '"$@" || true', "sh", *RECORDERS[name], *command])
    elapsed, cpu = own_times()
    # The total includes the workload only if the recorder waited for it.
    own = total.cpu - cpu if total.cpu > cpu else total.cpu
    return own / cpu, elapsed, right_share(name, case)


def beside_py_spy(options: Options) -> None:
    """Python frames at 1 kHz, beside py-spy if it is installed"""
    names = [name for name, command in RECORDERS.items() if shutil.which(command[0])]
    for case in CASES:
        heading(f"Python frames at 1 kHz, {case}. Target: no worse than py-spy; 3% of a CPU",
                "recorder's CPU", "slowdown", "right stacks")
        command = [sys.executable, WORKLOAD, case, "0", ROUNDS[case]]
        measure(command)
        plain = own_times()[0]
        for name in names:
            runs = [run_once(name, case, command) for _ in range(options.effort)]
            cpu, elapsed, right = (median(run[i] for run in runs) for i in range(3))
            line(name, percent(cpu), percent(elapsed / plain - 1), percent(right))
