"""Writes the named recording, one that the perf on this machine cannot make, in pipe format."""

import struct
import sys

MMAP, COMM, SAMPLE, USER_PART, ATTR, TRACING_DATA, EVENT_UPDATE = 1, 3, 9, 22, 64, 66, 78
IP, TID, CALLCHAIN, ID, PERIOD = 0x1, 0x2, 0x20, 0x40, 0x100
KERNEL, USER = 1, 2
EXCLUDE_KERNEL = 0x20
IN_KERNEL, DEFERRED = 2**64 - 128, 2**64 - 640
CODE, KERNEL_CODE = 0x400100, 0xFFFFFFFF81000100


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)


def record(kind: int, body: bytes, mode: int = USER) -> bytes:
    body += bytes(-len(body) % 8)
    return struct.pack("<IHH", kind, mode, 8 + len(body)) + body


def event(fields: int, number: int = 1, kind: int = 0, config: int = 1, flags: int = 0) -> bytes:
    attr = struct.pack("<II", kind, 112) + words(config, 1000, IP | TID | fields, 0, flags)
    return record(ATTR, attr.ljust(112, b"\0") + words(number))


def task(pid: int) -> bytes:
    return struct.pack("<II", pid, pid)


def program(pid: int, name: bytes) -> bytes:
    mapping = task(pid) + words(0x400000, 0x1000, 0) + b"/absent/" + name + b"\0"
    return record(COMM, task(pid) + name + b"\0") + record(MMAP, mapping)


def sample(pid: int, *rest: int, mode: int = USER) -> bytes:
    address = CODE if mode == USER else KERNEL_CODE
    return record(SAMPLE, words(address) + task(pid) + words(*rest), mode)


def varying_periods() -> bytes:
    programs = program(1, b"big") + program(2, b"small")
    return event(PERIOD) + programs + sample(1, 900) * 10 + sample(2, 10) * 100


def tracepoint() -> bytes:
    def sized(text: bytes) -> bytes:
        return words(len(text)) + text

    data = b"\x17\x08Dtracing0.6\0\0\x08" + struct.pack("<I", 4096)
    data += b"header_page\0" + sized(b"") + b"header_event\0" + sized(b"")
    data += struct.pack("<II", 0, 1) + b"demo\0" + struct.pack("<I", 2)
    data += sized(b"name: tock\nID: 7\nformat:\n") + sized(b"name: tick\nID: 77\nformat:\n")
    data += bytes(-len(data) % 8)
    formats = record(TRACING_DATA, struct.pack("<I", len(data))) + data
    return event(0, kind=2, config=77) + formats + program(1, b"app") + sample(1)


def skid() -> bytes:
    samples = sample(1) * 98 + sample(1, mode=KERNEL) * 2
    return event(0, flags=EXCLUDE_KERNEL) + program(1, b"app") + samples


def deferred() -> bytes:
    def waiting(cookie: int) -> bytes:
        return sample(1, 4, IN_KERNEL, KERNEL_CODE, DEFERRED, cookie, mode=KERNEL)

    user_part = record(USER_PART, words(5, 2, CODE, CODE + 16))
    return event(CALLCHAIN) + program(1, b"app") + waiting(5) * 3 + user_part + waiting(7)


def two_events(first: bytes, second: bytes, samples_of_first: int) -> bytes:
    out = event(ID, 1) + event(ID, 2)
    for number, name in (1, first), (2, second):
        out += record(EVENT_UPDATE, words(2, number) + name + b"\0")
    return out + program(1, b"app") + sample(1, 1) * samples_of_first + sample(1, 2) * 50


def hybrid() -> bytes:
    return two_events(b"cpu_atom/cycles/", b"cpu_core/cycles/", 2)


def empty_first_event() -> bytes:
    return two_events(b"major-faults", b"cycles", 0)


if __name__ == "__main__":
    sys.stdout.buffer.write(b"PERFILE2" + words(16) + globals()[sys.argv[1]]())
