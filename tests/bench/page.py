"""The web page with a million samples, in each browser that is installed."""

import json
import random
import shutil
import subprocess
from pathlib import Path
from statistics import median

from figures import heading, line, seconds, size, spread, verdict
from running import BUILD, SOURCE, measure, output
from subjects import Options

PAGE = SOURCE / "report/formats/html"
THREADS, SECONDS, STACKS, SAMPLES_EACH = 16, 63, 5000, 5


def write_session() -> None:
    """Busy threads at 1 kHz, each of which changes its stack with every sample."""
    chance = random.Random(1)
    stacks = [";".join(hex(256 * (1 + 16 * depth + chance.randrange(2 + depth)))
                       for depth in range(12)) for _ in range(STACKS)]
    per_second = 1000 // SAMPLES_EACH
    lines = ["run depth=64", "event name=CPU_CLOCK count=1000000"]
    lines += [f"symbol image=/bin/big name=f{i} offset={256 * i} size=256" for i in range(1, 1200)]
    for second in range(SECONDS):
        lines.append("slice")
        for thread in range(THREADS):
            for tick in range(per_second):
                stack = chance.randrange(STACKS)
                lines.append(f"count app=/bin/big pid=7 tid={7 + thread} thread=worker{thread} "
                             f"offset={256 * (200 + stack % 1000)} stack={stacks[stack]} "
                             f"at={second}.{tick:03} every={per_second / 1000} "
                             f"samples={SAMPLES_EACH}")
    subprocess.run([BUILD / "make-session", "page.db"], input="\n".join(lines) + "\n", text=True,
                   check=True)


def million_samples(options: Options) -> None:
    """the web page with a million samples: opening it, and selecting a range"""
    if not (PAGE / "node_modules/puppeteer-core").exists():
        output(["npm", "ci", "--prefix", str(PAGE)])
    write_session()
    written = measure(["pcreport", "--format=html", "-o", "page.html", "page.db"])
    heading(f"A page of a million samples: {size(Path('page.html').stat().st_size)}, written in "
            f"{seconds(written.elapsed)}. Target: opens in 2 s, redraws in 200 ms",
            "opening", "a selection", "")
    for browser in filter(shutil.which, ["chromium", "firefox-esr"]):
        times = json.loads(output(["node", str(PAGE / "tests/bench.cjs"), browser, "page.html",
                                   str(3 * options.effort)]))
        line(browser, spread(times["open"], seconds), spread(times["select"], seconds),
             verdict(median(times["open"]) < 2 and median(times["select"]) < 0.2))
