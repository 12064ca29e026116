"""What --wall costs."""

import json
import os
import random
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from disturbance import excess
from figures import heading, line, percent, size, verdict, with_interval
from running import SOURCE, Command, measure, output
from subjects import Options

WALL = ["pcrecord", "--wall", "-o", "wall.db"]
PERF = ["perf", "record", "-q", "-N", "-B", "--no-bpf-event", "-o", "wall.data", "-e",
        "context-switches", "-c", "1", "--call-graph=dwarf"]


def build() -> str:
    output(["gcc", "-O2", "-D_GNU_SOURCE", "-pthread", f"-I{SOURCE}", "-o", "waiting",
            str(SOURCE / "tests/workloads/waiting.c")])
    return "./waiting"


def plainly(command: Command) -> float:
    """The time that the workload itself gives."""
    return float(output(command).split()[1])


def is_attached(pid: int) -> bool:
    try:
        return any("bpf_link" in os.readlink(fd) for fd in Path(f"/proc/{pid}/fd").iterdir())
    except OSError:
        return False


def under_offcputime(command: Command) -> float:
    """It takes no command, so it is aimed at a shell that then becomes one. 0 if it fails."""
    with subprocess.Popen(["sh", "-c", 'read -r go && exec "$@"', "sh", *command], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as held, \
         subprocess.Popen(["offcputime", "-p", str(held.pid)], stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as tracer:
        try:
            while not is_attached(tracer.pid):
                if tracer.poll() is not None:
                    return 0
                time.sleep(0.01)
            return float(held.communicate("\n")[0].split()[1])
        finally:
            tracer.kill()


def choose_peer(program: str) -> tuple[str, Callable[[Command], float]]:
    if shutil.which("offcputime") and under_offcputime([program, "rally", "100", "0"]):
        return "offcputime", under_offcputime
    return "perf", lambda command: plainly(PERF + command)


def under_wall(command: Command) -> float:
    return plainly(WALL + command)


def slowdown(options: Options) -> None:
    """Slowdown under --wall at 10,000 waits a second, and at the highest rate"""
    program = build()
    peer, under_peer = choose_peer(program)
    heading("Slowdown under --wall, in percent, with 95% intervals. Target: 3 at 10,000 waits a "
            "second", "rounds", "waits a second", "pcprof", peer, "")
    for turns, work_ns, rounds in (2_500, 100_000, 21), (30_000, 2_000, 7):
        command = ["taskset", "-c", "0", program, "rally", str(turns), str(work_ns)]
        plain, ours, theirs = list[float](), list[float](), list[float]()
        for _ in range(rounds * options.effort):
            for run, taken in random.sample(
                    [(plainly, plain), (under_wall, ours), (under_peer, theirs)], 3):
                taken.append(run(command))
        line(f"{work_ns // 1000} µs of work", str(len(plain)), f"{2 * turns / median(plain):,.0f}",
             with_interval(excess(ours, plain)), with_interval(excess(theirs, plain)),
             verdict(median(excess(ours, plain)) <= 0.03) if work_ns == 100_000 else "")
    truth = under_wall(command)
    rows = json.loads(output(["pcreport", "-l", "--inclusive", "--format=json", "wall.db"]))["rows"]
    counted = sum(row["samples"][0] for row in rows if row["symbol"] == "rally") / 1000
    line("total, to the stopwatch", percent(counted / truth))


def idle(_options: Options) -> None:
    """What --wall needs for 5,000 idle threads"""
    heading("5,000 idle threads under --wall. Target: 2% of a CPU and 100 MB",
            "CPU to start", "CPU after that", "", "memory", "")
    with subprocess.Popen([build(), "pool", "5000", "600"], stdout=subprocess.PIPE) as pool:
        try:
            assert pool.stdout and pool.stdout.readline()
            short, long = (measure([*WALL, "-p", str(pool.pid), f"--duration={seconds}s"])
                           for seconds in (3, 13))
        finally:
            pool.kill()
    share = (long.cpu - short.cpu) / 10
    line("pcprof", f"{short.cpu - 3 * share:.2f} s", percent(share), verdict(share <= 0.02),
         size(long.peak_bytes), verdict(long.peak_bytes <= 100e6))
