"""Python frames, beside py-spy."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median

from figures import heading, line, percent
from running import SOURCE, Command, measure, output
from subjects import Options

CHECKS = SOURCE / "tests/daemon/runtimes/python"
# A fixed amount of work, of about ten seconds, so that its elapsed time shows any slowdown.
ROUNDS = {"split": 7000, "calls": 4000, "library": 1200}
RECORD = ["pcrecord", "-g", "-F", "1000", "-o", "python.db"]
SPY = ["py-spy", "record", "-r", "1000", "-f", "raw", "-o", "folded"]
RECORDERS = {
    "pcprof": RECORD,
    "pcprof without BPF": ["setpriv", "--bounding-set=-bpf,-sys_admin,-perfmon,-syslog", *RECORD],
    "py-spy --nonblocking": [*SPY, "--nonblocking", "--"],
    "py-spy --native": [*SPY, "--native", "--"],
}


def workload(case: str, rounds: int) -> Command:
    return [sys.executable, str(CHECKS / "workload.py"), case, "0", str(rounds)]


def right_share(name: str, case: str) -> float:
    if name.startswith("pcprof"):
        text = output(["pcreport", "--format=folded", "--frames=source", "python.db"])
    else:
        text = Path("folded").read_text()
    judged = subprocess.run([sys.executable, str(CHECKS / "judge.py"), case], input=text,
                            capture_output=True, text=True, check=True)
    return float(judged.stdout) / 100


def own_times() -> tuple[float, float]:
    """The elapsed and CPU time that the workload printed."""
    elapsed, cpu = re.findall(r"took (\S+) (\S+)", Path("stdout").read_text())[0]
    return float(elapsed), float(cpu)


def record(name: str, command: Command) -> tuple[float, float]:
    """The recorder's CPU time, and the workload's elapsed time."""
    # py-spy may fail as its command ends, but writes its profile first.
    total = measure(["sh", "-c", '"$@" || true', "sh", *RECORDERS[name], *command])
    elapsed, cpu = own_times()
    # The total includes the workload only if the recorder waited for it.
    return total.cpu - cpu if total.cpu > cpu else total.cpu, elapsed


def run_once(name: str, case: str) -> tuple[float, float, float, float]:
    """The recorder's share of a CPU, in a run and in the rest of one six times as long; the
    elapsed time; right stacks."""
    # A recorder that pauses the workload makes it many times as slow, so it gets one short run.
    if "--native" in name:
        cpu, elapsed = record(name, workload(case, ROUNDS[case] // 4))
        return cpu / elapsed, cpu / elapsed, 4 * elapsed, right_share(name, case)
    long_cpu, long_elapsed = record(name, workload(case, 6 * ROUNDS[case]))
    cpu, elapsed = record(name, workload(case, ROUNDS[case]))
    return (cpu / elapsed, (long_cpu - cpu) / (long_elapsed - elapsed), elapsed,
            right_share(name, case))


def beside_py_spy(options: Options) -> None:
    """Python frames at 1 kHz, beside py-spy if it is installed"""
    names = [name for name, command in RECORDERS.items()
             if shutil.which(command[0]) and (command[0] != "setpriv" or not os.geteuid())]
    for case, rounds in ROUNDS.items():
        heading(f"Python frames at 1 kHz, {case}. Target: no worse than py-spy; 3% of a CPU",
                "recorder's CPU", "later", "slowdown", "right stacks")
        measure(workload(case, rounds))
        plain = own_times()[0]
        for name in names:
            # Pausing for such deep stacks, it slows the workload more than a hundredfold.
            if (case, name) == ("library", "py-spy --native"):
                continue
            runs = [run_once(name, case) for _ in range(options.effort)]
            cpu, later, elapsed, right = (median(run[i] for run in runs) for i in range(4))
            line(name, percent(cpu), percent(later), percent(elapsed / plain - 1), percent(right))
