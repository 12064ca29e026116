# mypy: allow-untyped-defs, allow-untyped-calls
"""Python programs whose stacks are known: workload.py CASE [CPU-SECONDS [ROUNDS]]."""

import asyncio
import functools
import os
import sys
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor

SECONDS = float(sys.argv[2]) if len(sys.argv) > 2 else 1.0
ROUNDS = int(sys.argv[3]) if len(sys.argv) > 3 else 0
STARTED = time.monotonic()
TEXT = os.urandom(20000).hex().encode()


def repeat(step):
    for _ in range(ROUNDS):
        step()
    end = time.process_time() + SECONDS
    while time.process_time() < end:
        step()


def spin(count):
    total = 0
    for number in range(count):
        total += number * number % 7 + number * 3 % 5  # the hot line
    return total


def heavy():
    return spin(7500 + time.perf_counter_ns() % 15000)


def light():
    return spin(2500 + time.perf_counter_ns() % 5000)


def split():
    """Two callers share one function three to one. Their turns vary, or they could keep step
    with the timer."""
    heavy()
    light()


def left_leaf(number):
    return number * number % 7 + number * 3 % 5


def right_leaf(number):
    return number * number % 7 + number * 3 % 5


def left(number):
    return left_leaf(number) + left_leaf(number)


def right(number):
    return right_leaf(number) + right_leaf(number)


def calls():
    """Calls last under a microsecond, and both sides put their frames at the same addresses."""
    for number in range(5000):
        left(number)
        right(number)


def decorated(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        return function(*arguments)

    return wrapper


class Parser:
    @decorated
    def feed(self):
        def größe(count):
            return spin(count)

        return list(map(größe, [20000]))

    @staticmethod
    def squeeze():
        return zlib.compress(TEXT)


def mixed():
    Parser().feed()
    Parser.squeeze()


def produce():
    for _ in range(5):
        yield spin(2000)


async def inner():
    await asyncio.sleep(0)
    return spin(2000)


async def outer():
    return await inner()


async def gather():
    await asyncio.gather(*(outer() for _ in range(10)))


def generators():
    for _ in produce():
        pass
    asyncio.run(gather())


def both_ways():
    """One function has the same frame whether Python or C has called it."""
    spin(3000)
    list(map(spin, [3000]))


def through_helper():
    while True:
        yield light()


def direct():
    while True:
        yield spin(5000)


TAKING_TURNS = (through_helper(), direct())


def turns():
    """Each generator leaves pointers to itself behind in the other's native frame."""
    for generator in TAKING_TURNS:
        next(generator)


async def step(count):
    spin(count)
    await asyncio.sleep(0)


async def long_steps():
    for _ in range(200):
        await step(1500)


async def short_steps():
    for _ in range(200):
        await step(500)


async def both_tasks():
    await asyncio.gather(long_steps(), short_steps())


def tasks():
    """Two coroutines share a third three to one, in steps of well under a millisecond."""
    asyncio.run(both_tasks())


def in_thread():
    spin(100000)


def in_child():
    repeat(light)


def workers():
    """Three threads, and a forked child."""
    child = os.fork()
    if not child:
        in_child()
        os._exit(0)
    with ThreadPoolExecutor(3) as pool:
        repeat(lambda: [job.result() for job in [pool.submit(in_thread) for _ in range(3)]])
    os.waitpid(child, 0)


def generated():
    """New code all the time, at addresses that are used again."""
    name = f"made_{time.monotonic_ns()}"
    scope: dict[str, object] = {}
    exec(f"def {name}():\n for number in range(50000): number * number\n{name}()", scope)
    scope.clear()


def library():
    """Ordinary code, with thousands of different stacks."""
    import ast
    import difflib
    import inspect
    import textwrap

    source = inspect.getsource(textwrap)
    text = ast.unparse(ast.parse(source))
    list(difflib.unified_diff(source.splitlines(), text.splitlines()))
    textwrap.wrap(source)


def measure(items):
    return len(items)


def discard(items):
    return measure(items)


def teardown():
    """Much of the time goes to freeing the argument of `discard`, after `measure` has returned."""
    discard(list(map(str, range(20000))))


def waiting():
    threading.Event().wait(SECONDS)


def pause(seconds):
    time.sleep(seconds)


def long_pause():
    pause(0.06)


def short_pause():
    pause(0.02)


def pauses():
    """Two callers share one waiting function three to one."""
    for _ in range(30):
        long_pause()
        short_pause()


def squeeze_for_c(_):
    zlib.compress(TEXT * 4)


def squeeze():
    zlib.compress(TEXT * 4)


def digest():
    __import__("hashlib").pbkdf2_hmac("sha512", b"a", b"b", 3000)


def phases():
    """The first phase favours a slot that, in the second, keeps pointing into `digest`."""
    end = time.thread_time() + SECONDS
    while time.thread_time() < end:
        list(map(squeeze_for_c, [1]))
    for _ in range(100):
        squeeze()
        digest()


def replaced():
    """Generated functions take each other's addresses, and only those named zip_N call zlib."""
    for number in range(8):
        name = f"{'zip' if number % 2 else 'sum'}_{number}"
        work = "zlib.compress(TEXT)" if number % 2 else "sum(range(9000))"
        scope = {"time": time, "zlib": zlib, "TEXT": TEXT}
        exec(f"def {name}():\n end = time.thread_time() + 0.4\n"
             f" while time.thread_time() < end: {work}\n{name}()", scope)
        scope.clear()


def realigned():
    """C code that realigns its stack, from realigned.c, calls back into Python."""
    import ctypes

    call = ctypes.PyDLL("./realigned.so").as_builtin
    call.restype = ctypes.py_object
    call()(lambda: repeat(heavy))


if sys.argv[1] in ("workers", "waiting", "pauses", "phases", "replaced", "realigned"):
    globals()[sys.argv[1]]()
else:
    repeat(globals()[sys.argv[1]])
if ROUNDS:
    print("took", time.monotonic() - STARTED, time.process_time(), flush=True)
