"""Racy PyTorch programs and their fixed twins: sync_races.py racy|fixed.

The tests find the lines that a report must name by the comments "copy" and "race".
"""

import faulthandler
import sys
import tempfile
import threading

import torch

FIXED = sys.argv[1] == "fixed"


def slow_ones(count: int) -> torch.Tensor:
    ones = torch.ones(count, device="cuda")
    torch.cuda._sleep(20_000_000)
    return ones


def early_sum() -> None:
    result = slow_ones(1 << 20).to("cpu", non_blocking=True)  # copy
    if FIXED:
        torch.cuda.synchronize()
    total = result[:1000].sum()  # race
    assert not FIXED or total == 1000


def early_parallel_sum() -> None:
    result = slow_ones(1 << 22).to("cpu", non_blocking=True)  # copy
    if FIXED:
        torch.cuda.synchronize()
    total = result.sum()  # race
    assert not FIXED or total == 1 << 22


def early_item() -> None:
    loss = slow_ones(1).to("cpu", non_blocking=True)  # copy
    if FIXED:
        torch.cuda.current_stream().synchronize()
    value = loss.item()  # race
    assert not FIXED or value == 1


def early_refill() -> None:
    staging = torch.empty(1 << 20, pin_memory=True)
    uploaded = torch.cuda.Event()
    for batch in range(3):
        if FIXED:
            uploaded.synchronize()
        staging.fill_(batch)  # race
        slow_ones(1 << 20).copy_(staging, non_blocking=True)  # copy
        uploaded.record()
    torch.cuda.synchronize()


def wrong_stream() -> None:
    side = torch.cuda.Stream()
    with torch.cuda.stream(side):
        result = slow_ones(1000).to("cpu", non_blocking=True)  # copy
    if FIXED:
        torch.cuda.current_stream().wait_stream(side)
    torch.cuda.current_stream().synchronize()
    values = result.tolist()  # race
    assert not FIXED or sum(values) == 1000


def event_before_copy() -> None:
    ones = slow_ones(1000)
    done = torch.cuda.Event()
    done.record()
    result = ones.to("cpu", non_blocking=True)  # copy
    if FIXED:
        done.record()
    done.synchronize()
    total = result.numpy().sum()  # race
    assert not FIXED or total == 1000


def two_threads_writer(result: torch.Tensor) -> None:
    with tempfile.TemporaryFile() as file:
        file.write(result.numpy().data)  # race


def two_threads() -> None:
    result = slow_ones(1 << 20).to("cpu", non_blocking=True)  # copy
    if FIXED:
        torch.ones(1, device="cuda").item()
    writer = threading.Thread(target=two_threads_writer, args=[result])
    writer.start()
    writer.join()


torch.cuda.init()
faulthandler.enable()
for scenario in (
    early_sum,
    early_parallel_sum,
    early_item,
    early_refill,
    wrong_stream,
    event_before_copy,
    two_threads,
):
    scenario()
    torch.cuda.synchronize()
    print(scenario.__name__)
