"""Writes .gaps files from docs/file-format.md alone, sharing no code with the recorder."""

import ctypes
import struct

LASTING, FRESH, SESSION = 1, 2, 4
MAX_RATIO = 16
ZSTD = ctypes.CDLL("libzstd.so.1")
XXHASH = ctypes.CDLL("libxxhash.so.0")
XXHASH.XXH32.restype = ctypes.c_uint32


def checksum(data):
    return XXHASH.XXH32(data, ctypes.c_size_t(len(data)), 0)


def compressed(body):
    out = ctypes.create_string_buffer(len(body) + len(body) // 100 + 100)
    size = ZSTD.ZSTD_compress(out, ctypes.c_size_t(len(out)), body, ctypes.c_size_t(len(body)), 1)
    return out.raw[:size]


def signed(number):
    return number * 2 if number >= 0 else -number * 2 - 1


def field(value):
    if isinstance(value, str):
        return field(len(value.encode())) + value.encode()
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + field(value >> 7)


def record(kind, *fields, at=None, correlation=0):
    return kind, at, correlation, b"".join(map(field, fields))


def body(records):
    parts, last = [], (0, 0)
    for kind, at, correlation, fields in records:
        stamp = b""
        if at is not None:
            stamp = field(signed(at - last[0])) + field(signed(correlation - last[1]))
            last = at, correlation
        parts += [field(kind * 2 + bool(stamp)), field(len(stamp + fields)), stamp, fields]
    return b"".join(parts)


def chunk(content, flags=0, sequence=0, process=1, **forged):
    """`content` is records, or a body. `forged`: version, written, stored or body_bytes."""
    content = content if isinstance(content, bytes) else body(content)
    stored = forged.get("stored") or compressed(content).ljust(len(content) // MAX_RATIO + 1, b"\0")
    version, written = forged.get("version", 1), forged.get("written", 10**18)
    head = struct.pack("<5sBHQq", b"\x89GAPS", version, flags, process, written)
    lengths = len(stored), forged.get("body_bytes", len(content))
    head += struct.pack("<5I", sequence, *lengths, checksum(stored), 0)
    return head + struct.pack("<I", checksum(head)) + stored


def announce(process=1):
    start = record(3, 40 + process, 9, signed(10**18), signed(process - 1), "app", "node7", at=1)
    return chunk([start], LASTING, process=process)


def run(*timed, lasting=(), ended=True):
    """One process: its lasting records, then a chunk for each of `timed`."""
    chunks = [chunk(part, 0 if i else FRESH, i) for i, part in enumerate(timed)]
    end = [chunk([record(24, 0, at=900_000)], LASTING)] if ended else []
    return b"".join([announce(), chunk(lasting, LASTING), *chunks, *end])


def event(description, at, duration, *more, correlation=0):
    return record(19, description, duration, *more, at=at, correlation=correlation)


def kernel(name="_Z4gemmi", stream=7):
    return record(11, 0, 1, stream, 0, 2, 1, 1, 64, 1, 1, 32, 0, 16, name, 51)


def call(name, stream=7, stack=1):
    return record(15, 6, 0, 1, stream + 1, 65, stack, name)


SYSTEM = [
    record(4, "CUPTI 13.0", "/lib/libcupti.so"),
    record(5, 6, "main"),
    record(6, 0, "GPU-1", "H200"),
    record(52, 0, 90, 132, 32, 1024, 2048, 32, 65536, 65536, 49152, 232448, 233472, 1 << 37),
    record(7, 1, 0, 7),
    record(9, 13, "side"),
    record(8, 1, 13, 3, signed(-1)),
    record(10, 0, "a note", 0),
]
STACKS = [
    record(32, 1, "/absent/app", "id", 100, 5),
    record(33, 1, 1, 4096),
    record(33, 2, 1, 8192),
    record(34, 3, "step", "train.py", 41),
    record(35, 1, 1, 2, 3),
    record(36, 1, "inlined", "a.cu", 3, "solve", "a.cu", 9),
]
WORK = [
    call("cudaLaunchKernel"),
    kernel(),
    call("cudaEventRecord"),
    call("cudaStreamWaitEvent", 13),
    call("cudaMemcpyAsync", 13),
    record(12, 0, 1, 13, 0, 64, 2, 3, 1, 0),
    call("cudaDeviceSynchronize"),
    call("cudaGraphLaunch"),
    record(13, 0, 1, 7, 0, 8, 3),
    record(14, 0, 1, 7, 0),
    event(0, 10_000, 4_000, correlation=1),
    event(1, 20_000, 30_000, signed(8_000), signed(2_000), correlation=1),
    event(2, 15_000, 1_000, 77, correlation=2),
    event(3, 17_000, 1_000, 77, correlation=3),
    event(4, 19_000, 40_000, correlation=4),
    event(5, 52_000, 3_000, correlation=4),
    event(6, 60_000, 2_000, correlation=5),
    event(7, 300_000, 5_000, correlation=6),
    event(8, 310_000, 1_000, correlation=6),
    event(9, 320_000, 9_000, correlation=6),
]
# These follow WORK, and number their descriptions after its ten.
HOST = [
    record(16, 6, "load"),
    record(17, 6, "mark"),
    record(18, 6, 1, "module loading"),
    event(10, 70_000, 200_000),
    event(11, 80_000, 0),
    event(12, 11_000, 1_000),
    record(37, 6, 100_000, 1, 0, at=200_000),
    record(38, 6, 0, 0, 0, at=62_000),
    record(38, 6, 100, 20, 0, at=300_000),
]
DEVICE = [
    record(12, 0, 1, 13, 0, 4096, 5, 3, 3, 2),
    record(53, 0, 10_000, 50_001, 25_001, 1, 1_001, 10_001, at=20_000),
    record(54, 0, signed(1024), signed(1024), at=12_000),
    record(55, 0, at=100_000),
    record(54, 0, signed(0), signed(512), at=200_000),
    record(56, 0, 500, 0, 4096, at=21_000),
]
RACE = [
    record(44, 6, 1, 1, 4096, 64, 8, 6, signed(-31_000), 1, *[0] * 6, "write", at=50_000),
    record(45, 5),
    record(46, 3, 1),
]
STREAM_RACE = [
    record(102, 0, 4096, 64, 6, 0, 1, 13, 1, 6, signed(-9_000), 1, 7, 2, 0, 0, 0, "", at=19_000),
    record(103, 7, 99),
    record(104, 3, 2, 1),
]
INSPECTED = [record(106, "_Z4gemmi"), record(107, "_Z4gemmi", "a.cu", 3, 8000, 1000, 4, 4, 64, 2)]
CUT = [
    record(22, 1_000, 2, 1, at=100_000),
    record(23, 1_000, at=110_000),
    event(0, 400_000, 4_000, correlation=7),
    record(20, 0, at=500_000),
    record(21, 1, at=390_000, correlation=7),
    record(21, 6, at=410_000, correlation=8),
]


def watched():
    """Two loops, each with three seconds of 10 ms steps, one of them slow, and three of 20 ms."""
    second, ms, records = 10**9, 10**6, []
    for loop, start in (1, 0), (2, 6 * second):
        for i, step in enumerate([10, 10, 10, 20, 20, 20]):
            fields = second, 100 * i, 100, step * ms, (90 if i == 1 else step) * ms, i == 1
            records.append(
                record(95, *fields, 80 * ms * (i == 1), ms, loop, 1, at=start + i * second)
            )
        fields = 90 * ms, 150, 6, 10 * ms, 80 * ms, 0, 0, 81 * ms, ms, 5, 5, 80 * ms, 1
        records.append(record(96, *fields, "cuStreamSynchronize", at=start + 1500 * ms))
    last_call = event(0, 12 * second, 4_000, correlation=9)
    return run([*WORK, last_call], lasting=[*SYSTEM, *STACKS, *records])


def in_session(data, *more):
    flags = LASTING | SESSION
    start = chunk([record(0, 1), *more], flags, process=99)
    return start + data + chunk([record(1, 0, 9)], flags, process=99)


def every_record():
    whole = run(WORK, HOST + DEVICE + RACE + CUT, lasting=SYSTEM + STACKS, ended=False)
    return in_session(whole + announce(2) + chunk([record(24, 0, at=9)], LASTING, 0, 2), record(2))
