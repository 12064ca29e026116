"""The cost and the completeness of Java frames."""

import re
import shutil
from pathlib import Path
from statistics import median

from figures import heading, line, percent, size
from running import SOURCE, Command, measure, output, read_usage, watched
from subjects import Options

JAVA = ["java", "-XX:+PerfDisableSharedMem", "-cp", "classes"]
SOURCES = [str(path) for path in sorted((SOURCE / "tests/workloads/java").glob("*.java"))]
# Each has its command, and a short and a long length for it.
CASES = {
    "hot loop": (["demo.Shapes", "split", "{}"], 1, 6),
    "library": (["demo.Shapes", "library", "{}"], 2, 8),
    "javac": (["demo.Compile", "{}", *SOURCES], 5, 40),
    "javac, for longer": (["demo.Compile", "{}", *SOURCES], 500, 1000),
}
LACKING = r"\[(truncated|anon|unknown)|;Interpreter(;|$)"


def whole_share() -> float:
    """Of the stacks that have generated code, those that are whole and have every name."""
    judged = whole = 0
    text = output(["pcreport", "--format=folded", "java.db"])
    for stack, samples in re.findall(r"^(.*) (\d+)$", text, re.MULTILINE):
        if re.search(r"Interpreter|Stub|\[anon|\[unknown Java|;(demo|java|com|jdk)\.", stack):
            judged += int(samples)
            whole += int(samples) * (not re.search(LACKING, stack))
    return whole / max(judged, 1)


def record(flags: Command, command: Command) -> tuple[float, float]:
    """The recorder's CPU time, and the JVM's: a thousand samples for each second."""
    total = measure(["pcrecord", *flags, "-F", "1000", "-o", "java.db", *watched(command, "inner")])
    return total.cpu - read_usage("inner").cpu, read_usage("inner").cpu


def recorder_shares(flags: Command, case: str) -> tuple[float, float]:
    """In all, and in the part by which a long run exceeds a short one."""
    short, long = (record(flags, [*JAVA, *(word.format(length) for word in CASES[case][0])])
                   for length in CASES[case][1:])
    return long[0] / long[1], (long[0] - short[0]) / (long[1] - short[1])


def peak_while_generating(seconds: int) -> float:
    """The shell's parent is pcrecord."""
    script = '"$@"; grep VmHWM /proc/$PPID/status >peak'
    measure(["pcrecord", "-g", "-o", "java.db", "sh", "-c", script, "sh", *JAVA,
             "-XX:+UseSerialGC", "-Xmx16m", "demo.Churn", str(seconds), "100000"], 4 * seconds + 60)
    return int(Path("peak").read_text().split()[1]) * 1024


def cost(options: Options) -> None:
    """Java frames at 1 kHz, and memory while classes come and go"""
    if not shutil.which("javac"):
        print("\nJava frames: javac is not installed")
        return
    output(["javac", "-d", "classes", *SOURCES])
    heading("Java frames at 1 kHz. Target: 3% of a CPU",
            "recorder's CPU", "once started", "with -g", "once started", "whole stacks")
    for case in CASES:
        shares = []
        choices: list[Command] = [[], ["-g"]]
        for flags in choices:
            runs = [recorder_shares(flags, case) for _ in range(options.effort)]
            shares += [median(run[i] for run in runs) for i in range(2)]
        line(case, *map(percent, shares), percent(whole_share()))
    heading("The recorder's memory while a JVM loads and unloads classes", "peak")
    for seconds in 3 * options.effort, 30 * options.effort:
        line(f"{seconds} s of CPU", size(peak_while_generating(seconds)))
