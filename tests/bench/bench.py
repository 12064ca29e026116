"""Measures pcprof and perf side by side. docs/performance.md explains the rows."""

import argparse
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import answers
import browsing
import disturbance
import growth
import java_frames
import month
import page
import python_frames
import waiting
import tasks
from running import BUILD, CPUS, output
from subjects import Options

WORKLOADS = ["g++", "python", "build", "threads"]
ON_REQUEST = ["slowdown-warm", "locks", "memory-all"]
ROWS: dict[str, Callable[[Options], None]] = {
    "slowdown": disturbance.slowdown,
    "cpu": disturbance.collector_cpu,
    "size": answers.flat_size,
    "size-large": answers.large_size,
    "size-stacks": answers.stacks_size,
    "report": answers.flat_reports,
    "report-stacks": answers.stack_reports,
    "report-browser": browsing.browser_speed,
    "report-threads": tasks.many_threads,
    "report-month": month.full_session,
    "lines": answers.lines,
    "import": answers.importing,
    "page": page.million_samples,
    "startup": disturbance.startup,
    "lost": disturbance.lost,
    "memory": growth.memory,
    "memory-all": growth.memory_with_all_stacks,
    "scaling": growth.scaling,
    "stream": growth.stream,
    "slowdown-warm": disturbance.warm_slowdown,
    "locks": disturbance.locks,
    "wall": waiting.slowdown,
    "wall-idle": waiting.idle,
    "libpc": disturbance.libpc,
    "python": python_frames.beside_py_spy,
    "java": java_frames.cost,
}


def parse_arguments() -> tuple[list[str], Options]:
    parser = argparse.ArgumentParser(
        prog="bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="rows:\n" + "\n".join(f"  {name:<15}{row.__doc__}" for name, row in ROWS.items()))
    parser.add_argument("rows", nargs="*", metavar="ROW",
                        help=f"by default, all but {', '.join(ON_REQUEST)}")
    parser.add_argument("--workload", action="append", choices=WORKLOADS,
                        help="only this one; repeatable")
    parser.add_argument("--effort", type=int, default=1, metavar="N",
                        help="N times the runs, for narrower intervals")
    arguments = parser.parse_args()
    for name in arguments.rows:
        if name not in ROWS:
            parser.error(f"there is no row {name}; --help lists them")
    if arguments.effort < 1:
        parser.error("--effort must be 1 or more")
    return (arguments.rows or [name for name in ROWS if name not in ON_REQUEST],
            Options(arguments.workload or WORKLOADS, arguments.effort))


def describe_machine() -> None:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    flags = re.findall(r"^CFLAGS = (.*)", (BUILD / "Makefile").read_text(), re.MULTILINE)[0]
    print(f"{CPUS} x {models[0] if models else os.uname().machine}, Linux {os.uname().release}, "
          f"{output(['perf', '--version']).strip()}, Python {sys.version.split()[0]}, "
          f"pcprof built with {flags}, load {os.getloadavg()[0]:.2f}")
    print("Figures are medians; ± is half the distance between the quartiles.")


def main() -> None:
    rows, options = parse_arguments()
    started = time.monotonic()
    for program in "perf", "g++", "make", "pgrep":
        if not shutil.which(program):
            sys.exit(f"bench: {program} is not installed; ./bootstrap installs what tests need")
    for variable in "MAKEFLAGS", "MAKELEVEL", "MFLAGS", "DEBUGINFOD_URLS":
        os.environ.pop(variable, None)
    with tempfile.TemporaryDirectory(prefix="pcprof-bench-") as directory:
        os.chdir(directory)
        os.environ.update(PATH=f"{BUILD}:{os.environ['PATH']}", PCPROF_DIR=f"{directory}/home",
                          PCPROF_CACHE=f"{directory}/cache",
                          PERF_BUILDID_DIR=f"{directory}/build-ids")
        describe_machine()
        for name in rows:
            ROWS[name](options)
    print(f"\nTook {time.monotonic() - started:.0f} s; load {os.getloadavg()[0]:.2f}")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
