"""What --wall costs."""

import json
import shutil
import subprocess
from pathlib import Path
from statistics import median

from disturbance import excess, run_under
from figures import heading, line, percent, size, verdict, with_interval
from running import SOURCE, Command, measure, output
from subjects import Options

WALL = ["pcrecord", "--wall", "-o", "wall.db"]
PERF = ["perf", "record", "-q", "-N", "-B", "--no-bpf-event", "-o", "wall.data", "-e",
        "context-switches", "-c", "1", "--call-graph=dwarf"]
# offcputime takes no command. It traces everything, so it is given a second to attach.
OFFCPUTIME = ["sh", "-c", 'offcputime >/dev/null & sleep 1; "$@" && kill -INT $! && wait $!', "sh"]


def build() -> str:
    output(["gcc", "-O2", "-D_GNU_SOURCE", "-pthread", f"-I{SOURCE}", "-o", "waiting",
            str(SOURCE / "tests/workloads/waiting.c")])
    return "./waiting"


def choose_peer() -> tuple[str, Command]:
    runs = shutil.which("offcputime") and not subprocess.run(
        ["offcputime", "1"], capture_output=True, check=False).returncode
    return ("offcputime", OFFCPUTIME) if runs else ("perf", PERF)


def slowdown(options: Options) -> None:
    """Slowdown under --wall at 10,000 waits a second, and at the highest rate"""
    rounds, program = 11 * options.effort, build()
    peer, peer_command = choose_peer()
    heading(f"Slowdown under --wall, in percent, with 95% intervals from {rounds} rounds. "
            "Target: 3 at 10,000 waits a second", "waits a second", "pcprof", peer, "")
    for turns, work_ns in (5_000, 100_000), (100_000, 0):
        command = ["taskset", "-c", "0", program, "rally", str(turns), str(work_ns)]
        plain, ours, theirs = ([usage.elapsed for usage in usages]
                               for usages in run_under([[], WALL, peer_command], command, rounds))
        line(f"{work_ns // 1000} µs of work", f"{2 * turns / median(plain):,.0f}",
             with_interval(excess(ours, plain)), with_interval(excess(theirs, plain)),
             verdict(median(excess(ours, plain)) <= 0.03) if work_ns else "")
    measure(WALL + command)
    stopwatch = float(Path("stdout").read_text().split()[1])
    rows = json.loads(output(["pcreport", "-l", "--inclusive", "--format=json", "wall.db"]))["rows"]
    counted = sum(row["samples"][0] for row in rows if row["symbol"] == "rally") / 1000
    line("total, to the stopwatch", percent(counted / stopwatch))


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
