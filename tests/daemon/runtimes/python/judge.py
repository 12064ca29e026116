"""judge.py CASE <FOLDED: prints the percentage of a profile's Python stacks that are right.

A stack is right if it starts at the module and each of its calls is one that the workload really
makes, which is learnt by tracing it here. The profile may be pcprof's source frames, or py-spy's.
"""

import os
import re
import sys
from types import FrameType

WORKLOAD = os.path.join(os.path.dirname(__file__), "workload.py")


def real_calls(case: str) -> set[tuple[str, str]]:
    calls = set()

    def trace(frame: FrameType, event: str, _argument: object) -> None:
        if event == "call" and frame.f_back:
            calls.add((frame.f_back.f_code.co_name, frame.f_code.co_name))

    with open(WORKLOAD, encoding="utf-8") as source:
        code = compile(source.read(), WORKLOAD, "exec")
    sys.argv = [WORKLOAD, case, "0", "2"]
    sys.setprofile(trace)
    exec(code, {"__name__": "workload", "print": lambda *_, **__: None})
    sys.setprofile(None)
    return calls


def bare_names(stack: str) -> list[str]:
    """Empty for a stack that is not the workload's, as in the interpreter's own start and end."""
    frames = stack.split(";")
    if re.search(r"(\.py|>):\d+\)", stack):
        names = [frame.split(" (")[0] for frame in frames if re.search(r"(\.py|>):\d+\)$", frame)]
        return [] if names[0].startswith(("_find_and_load", "_install")) else names
    names = [frame.split(" (")[0].rsplit(".", 1)[-1] for frame in frames[1:]]
    return names if names[:1] in (["<module>"], ["[truncated]"]) else []


def main() -> None:
    calls = real_calls(sys.argv[1])
    judged = right = 0
    for stack, samples in re.findall(r"^(.*) (\d+)$", sys.stdin.read(), re.MULTILINE):
        names = bare_names(stack)
        if not names:
            continue
        judged += int(samples)
        right += int(samples) * (names[0] == "<module>" and calls.issuperset(zip(names, names[1:])))
    print(f"{100 * right / max(judged, 1):.1f}")


main()
