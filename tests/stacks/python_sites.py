"""Calls CUDA from many kinds of Python code, and prints the stack that Python sees at each call.

ctypes releases the GIL around a call, as PyTorch does.
"""

from __future__ import annotations

import asyncio
import ctypes
import json
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

cuda = ctypes.CDLL(sys.argv[1])
expected: list[list[tuple[str, str, int]]] = []


def sync() -> Callable[[], int]:
    """Call the result on the same line."""
    stack = []
    frame: Any = sys._getframe(1)
    while frame:
        code = frame.f_code
        stack.append((getattr(code, "co_qualname", code.co_name), code.co_filename, frame.f_lineno))
        frame = frame.f_back
    expected.append(stack)
    return cuda.cudaDeviceSynchronize


def batches() -> Iterator[int]:
    for _ in range(3):
        yield sync()()


async def serve() -> None:
    await asyncio.sleep(0)
    sync()()


class Model:
    def __init__(self) -> None:
        sync()()

    @property
    def größe(self) -> int:
        return sync()()

    def 前向(self) -> None:
        try:
            raise ValueError
        except ValueError:
            sync()()
        finally:
            sync()()


def varied() -> None:
    list(batches())
    asyncio.run(serve())
    for _ in range(100):  # enough for the interpreter to specialise the calls
        model = Model()
    model.前向()
    sorted([model.größe, sync()()], key=lambda _: sync()())
    for lines in range(0, 900, 100):  # each takes the memory of the one before
        source = "x = 1\n" * lines + "\n" * lines + "sync()()"
        exec(compile(source, f"/generated/🐍{lines}.py", "exec"))
    thread = threading.Thread(target=lambda: list(batches()))
    thread.start()
    thread.join()


def tokenize() -> None:
    end = time.thread_time() + 0.15
    while time.thread_time() < end:
        sum(range(2000))


def next_batch() -> None:
    time.sleep(0.15)


def pauses() -> None:
    cuda.cudaDeviceSynchronize()
    tokenize()
    cuda.cudaDeviceSynchronize()
    next_batch()
    cuda.cudaDeviceSynchronize()


def daemons() -> None:
    """Python frees these threads' frames at exit, while they are inside calls."""
    started = threading.Semaphore(0)

    def call_for_ever() -> None:
        cuda.cudaDeviceSynchronize()
        started.release()
        while True:
            cuda.cudaDeviceSynchronize()

    for _ in range(3):
        threading.Thread(target=call_for_ever, daemon=True).start()
        started.acquire()


globals()[sys.argv[2]]()
print(json.dumps(expected))
