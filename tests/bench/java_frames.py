"""The cost and the completeness of Java frames."""

import re
import shutil
from pathlib import Path
from statistics import median

from figures import heading, line, percent, size
from running import SOURCE, Command, measure, output, read_usage, watched
from subjects import Options

JAVA = ["java", "-XX:-UsePerfData", "-cp", "classes"]
SOURCES = [str(path) for path in sorted((SOURCE / "tests/workloads/java").glob("*.java"))]
CASES = {
    "hot loop": [*JAVA, "demo.Shapes", "split", "5"],
    "library": [*JAVA, "demo.Shapes", "library", "5"],
    "javac": [*JAVA, "demo.Compile", "40", *SOURCES],
}


def whole_share() -> float:
    """Of the stacks that have generated code, those that are whole and have every name."""
    judged = whole = 0
    text = output(["pcreport", "--format=folded", "--frames=native", "java.db"])
    for stack, samples in re.findall(r"^(.*) (\d+)$", text, re.MULTILINE):
        if re.search(r"Interpreter|Stub|\[anon|\[unknown Java|;(demo|java|com|jdk)\.", stack):
            judged += int(samples)
            whole += int(samples) * (not re.search(r"\[(truncated|anon|unknown)", stack))
    return whole / max(judged, 1)


def recorder_share(flags: Command, command: Command) -> float:
    total = measure(["pcrecord", *flags, "-F", "1000", "-o", "java.db", *watched(command, "inner")])
    return total.cpu / read_usage("inner").cpu - 1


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
            "recorder's CPU", "with -g", "whole stacks")
    for name, command in CASES.items():
        choices: list[list[str]] = [[], ["-g"]]
        shares = [median(recorder_share(flags, command) for _ in range(options.effort))
                  for flags in choices]
        line(name, *map(percent, shares), percent(whole_share()))
    heading("The recorder's memory while a JVM loads and unloads classes", "peak")
    for seconds in 3 * options.effort, 30 * options.effort:
        line(f"{seconds} s of CPU", size(peak_while_generating(seconds)))
