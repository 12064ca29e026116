"""Reports on a daemon's session that has filled its default size limit."""

import random
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

from figures import heading, line, seconds, size, spread, verdict
from running import elapsed, in_turns
from subjects import Options

SESSION = "month.db"
FULL_BYTES = 722e6
PROGRAMS, LIBRARIES, LIBRARIES_EACH, SYMBOLS_EACH = 2600, 1400, 25, 300
COUNTS_EACH = 4  # for each program and library in a slice
START, HOUR = 1_700_000_000, 3600


def describe_hour() -> Iterator[str]:
    """For make-session. All 65,000 pairs of program and library have samples."""
    chance = random.Random(1)
    yield "run separate=library"
    yield f"slice start={START} end={START + HOUR}"
    for program in range(PROGRAMS):
        for library in chance.sample(range(LIBRARIES), LIBRARIES_EACH):
            for _ in range(COUNTS_EACH):
                yield (f"count app=/bin/p{program} image=/lib/l{library}.so pid={program + 1} "
                       f"offset={chance.randrange(SYMBOLS_EACH << 10)} "
                       f"samples={int(chance.paretovariate(1) * (1 + 4000 // (program + 1)))}")


def make_session() -> int:
    """Writing every slice would take half an hour, so one is copied. Returns how many there are."""
    subprocess.run(["make-session", SESSION], input="\n".join(describe_hour()), text=True,
                   check=True)
    with closing(sqlite3.connect(SESSION)) as db, db:
        db.execute("WITH RECURSIVE n(i) AS (VALUES (0) UNION ALL SELECT i + 1 FROM n LIMIT ?)"
                   " INSERT OR IGNORE INTO symbol (image, start, size, name)"
                   " SELECT id, i << 10, 1024, 'function_' || i FROM image, n", [SYMBOLS_EACH])
        slices = 1
        while db.execute("PRAGMA page_count").fetchone()[0] * \
                db.execute("PRAGMA page_size").fetchone()[0] < FULL_BYTES:
            slices += 1
            db.execute("CREATE TEMP TABLE copy AS SELECT * FROM slice WHERE id = 1")
            db.execute("UPDATE copy SET id = ?1, first = ?1, last = ?1, started = started + ?2,"
                       " ended = ended + ?2", [slices, (slices - 1) * HOUR * 10**9])
            db.execute("INSERT INTO slice SELECT * FROM copy")
            db.execute("DROP TABLE copy")
            db.execute("INSERT INTO slice_data SELECT ?, images, data FROM slice_data WHERE id = 1",
                       [slices])
        db.execute("UPDATE run SET sequence = ?, ended = (SELECT max(ended) FROM slice)", [slices])
    # A writer sees that the summary is out of step, and makes it again.
    subprocess.run(["make-session", SESSION], input="", text=True, check=True)
    return slices


def full_session(options: Options) -> None:
    """Reports of a made-up daemon's session of 722 MB"""
    hours = make_session()
    heading(f"A session of {size(Path(SESSION).stat().st_size)}, in {hours} slices of an hour. "
            "Target for -t1: 0.3 s and 100 MB", "time", "memory")
    reports = [["-t1"], ["-t1", f"since:+{hours - 2}h"], ["-l", "-t1", f"since:+{hours - 2}h"]]
    commands = [["pcreport", SESSION, *report] for report in reports]
    for report, usages in zip(reports, in_turns(commands, 3 * options.effort)):
        times, peak = elapsed(usages), max(usage.peak_bytes for usage in usages)
        line(" ".join(report), spread(times, seconds), size(peak),
             verdict(median(times) <= 0.3 and peak <= 100e6) if report == ["-t1"] else "")
    Path(SESSION).unlink()
