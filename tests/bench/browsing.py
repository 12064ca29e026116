"""How soon the terminal browser draws its first screen, and answers a key."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time
from statistics import median

from figures import heading, line, seconds, spread, verdict
from subjects import MEDIUM, Options, pcreport, record

PATIENCE = 60.0
# A label, the key, and text that is written only once the key has had its effect.
KEYS = [("down", b"j", b"\x1b["), ("threads", b"T", b"ivision"), ("timeline", b"L", b"load:")]


def time_until(terminal: int, start: float, text: bytes) -> float:
    seen = b""
    while text not in seen:
        if not select.select([terminal], [], [], PATIENCE)[0]:
            raise TimeoutError(f"the browser did not draw {text!r}")
        seen += os.read(terminal, 1 << 16)
    taken = time.monotonic() - start
    while select.select([terminal], [], [], 0.1)[0]:
        os.read(terminal, 1 << 16)
    return taken


def visit(session: str) -> list[float]:
    """The time to the first screen, and then that of each key."""
    terminal, other_end = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    start = time.monotonic()
    with subprocess.Popen(pcreport(session, "--tui"), stdin=other_end, stdout=other_end,
                          env={**os.environ, "TERM": "xterm"}) as browser:
        try:
            taken = [time_until(terminal, start, b"q quit")]
            for _, key, text in KEYS:
                start = time.monotonic()
                os.write(terminal, key)
                taken.append(time_until(terminal, start, text))
        finally:
            browser.terminate()
    os.close(terminal)
    os.close(other_end)
    return taken


def browser_speed(options: Options) -> None:
    """The terminal browser on 100,000 samples"""
    heading("pcreport --tui, 100,000 samples. Target: first screen in 100 ms, a key in 50 ms",
            "first screen", *(label for label, _, _ in KEYS))
    for name in options.workloads:
        session = record("pcprof", name, MEDIUM, 0).path
        first, *keys = zip(*(visit(session) for _ in range(5 * options.effort)))
        line(name, *(spread(taken, seconds) for taken in (first, *keys)),
             verdict(median(first) < 0.1 and all(median(key) < 0.05 for key in keys)))
