"""How soon the terminal browser draws its first screen, and answers each key."""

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
MARK = b"\\"  # no pane is likely to draw it
# Seconds for which the user reads the first screen, and each later one.
FIRST_LOOK, LOOK = 1.5, 0.25
# Each is pressed on the list of functions, and those that open a pane are followed by Backspace.
MOVES = {"j": b"j", "z": b"z", "u": b"u"}
OPENERS = {"Enter": b"\n", "s": b"s", "c": b"c", "d": b"d", "i": b"i", "t": b"t", "f": b"f",
           "T": b"T", "L": b"L"}


def read_for(terminal: int, duration: float) -> None:
    end = time.monotonic() + duration
    while select.select([terminal], [], [], max(end - time.monotonic(), 0))[0]:
        os.read(terminal, 1 << 16)


def time_until(terminal: int, start: float, text: bytes) -> float:
    seen = b""
    while text not in seen:
        if not select.select([terminal], [], [], PATIENCE)[0]:
            raise TimeoutError(f"the browser did not draw {text!r}")
        seen += os.read(terminal, 1 << 16)
    return time.monotonic() - start


def time_key(terminal: int, key: bytes) -> float:
    """The browser draws after each key, in order, so a search that follows marks the key's end."""
    start = time.monotonic()
    os.write(terminal, key + b"/" + MARK)
    taken = time_until(terminal, start, MARK)
    os.write(terminal, b"\x7f\n")
    return taken


def visit(session: str, first_look: float, keys: dict[str, bytes]) -> list[float]:
    """The time to the first screen, and then that of each key. User code has assembly."""
    terminal, other_end = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    start = time.monotonic()
    with subprocess.Popen(pcreport(session, "--tui", "mode:user"), stdin=other_end,
                          stdout=other_end, env={**os.environ, "TERM": "xterm"}) as browser:
        try:
            taken = [time_until(terminal, start, b"q quit")]
            read_for(terminal, first_look)
            for name, key in keys.items():
                taken.append(time_key(terminal, key))
                os.write(terminal, b"\x7f" * (name in OPENERS))
                read_for(terminal, LOOK)
        finally:
            browser.terminate()
    os.close(terminal)
    os.close(other_end)
    return taken


def browser_speed(options: Options) -> None:
    """The terminal browser on 100,000 samples with stacks"""
    keys = MOVES | OPENERS
    for name in options.workloads:
        session = record("pcprof", name, MEDIUM._replace(stacks=True), 0).path
        runs = range(3 * options.effort)
        first, *taken = zip(*(visit(session, FIRST_LOOK, keys) for _ in runs))
        heading(f"pcreport --tui, {name}, 100,000 samples with stacks. "
                "Target: first screen in 100 ms, a key in 50 ms", "time")
        line("first screen", spread(first, seconds), verdict(median(first) < 0.1))
        for key, times in zip(keys, taken):
            line(key, spread(times, seconds), verdict(median(times) < 0.05))
        for key in "t", "Enter":
            hasty = [visit(session, 0, {key: OPENERS[key]})[1] for _ in runs]
            line(f"{key} at once", spread(hasty, seconds))
