"""Usage: stream_races.py racy|fixed|half|prefetch|ranks. See stream_races.cu for the labels."""

import os
import sys
import time

import torch
import torch.distributed as dist

if "RANK" in os.environ:  # Ranks can share one GPU if NCCL takes them for different hosts.
    os.environ.update(NCCL_HOSTID="host" + os.environ["RANK"], NCCL_NET="Socket")
    os.environ.update(NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")

torch.manual_seed(0)
main, side = torch.cuda.current_stream(), torch.cuda.Stream()
IS_FIXED = sys.argv[1] == "fixed"


def upload():
    source, target = torch.ones(1 << 20).pin_memory(), torch.zeros(1 << 20, device="cuda")
    side.wait_stream(main)
    with torch.cuda.stream(side):
        target.copy_(source, non_blocking=True)  # line: upload first
    if IS_FIXED:
        main.wait_stream(side)
    return target * 2  # line: upload second


def product():
    inputs = torch.ones(512, 512, device="cuda")
    side.wait_stream(main)
    with torch.cuda.stream(side):
        output = inputs @ inputs  # line: product first
    if IS_FIXED:
        main.wait_stream(side)
    return output + inputs  # line: product second


def reused_block():
    early = torch.ones(3 << 20, device="cuda")
    side.wait_stream(main)
    with torch.cuda.stream(side):
        doubled = early * 2  # line: reused_block first
    if IS_FIXED:
        early.record_stream(side)
    del early
    late = torch.zeros(3 << 20, device="cuda")  # line: reused_block second
    main.wait_stream(side)
    return doubled + late


def tensor_list():
    weights = [torch.ones(5000, device="cuda") for _ in range(4)]
    side.wait_stream(main)
    with torch.cuda.stream(side):
        copy = weights[2].cpu() if IS_FIXED else weights[2] + 1  # line: tensor_list first
    torch._foreach_mul_(weights, 3)  # line: tensor_list second
    torch.cuda.synchronize()
    return weights[2] + copy.cuda()


def graph():
    inputs, replayed = torch.zeros(5000, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(replayed):
        output = inputs + 1
    with torch.cuda.stream(side):
        inputs.fill_(4)  # line: graph first
    if IS_FIXED:
        main.wait_stream(side)
    replayed.replay()  # line: graph second
    torch.cuda.synchronize()
    return output


def branches():
    inputs, replayed = torch.ones(6000, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(replayed):
        capturing = torch.cuda.current_stream()
        side.wait_stream(capturing)
        with torch.cuda.stream(side):
            other = inputs * 3
            doubled = inputs * 2  # line: branches first
        halved = inputs * 0.5
        if IS_FIXED:
            capturing.wait_stream(side)
        output = doubled + halved  # line: branches second
        capturing.wait_stream(side)
    replayed.replay()
    return output + other


def half_precision():
    """From Hopper on, these kernels move their data through tensor maps."""
    inputs = torch.randn(2048, 2048, device="cuda", dtype=torch.bfloat16)
    side.wait_stream(main)
    with torch.cuda.stream(side):
        output = inputs @ inputs  # line: half_precision product
    other = inputs @ inputs
    if IS_FIXED:
        main.wait_stream(side)
    return output + other  # line: half_precision sum


def batches(count):
    """Uploads the next batch on a side stream while the last one is used."""
    stored, ready = torch.randn(8, 64, 256).pin_memory(), None
    for _ in range(count + 1):
        main.wait_stream(side)
        current = ready
        with torch.cuda.stream(side):
            ready = stored.to("cuda", non_blocking=True) * 0.5
        if current is not None:
            current.record_stream(main)
            yield current


def train(wrap, steps):
    layer = torch.nn.TransformerEncoderLayer(256, 8, 1024, batch_first=True)
    model = wrap(torch.nn.TransformerEncoder(layer, 6).cuda())
    optimizer, ends = torch.optim.AdamW(model.parameters()), []
    for batch in batches(steps):
        optimizer.zero_grad()
        loss = model(batch).square().mean()
        loss.backward()
        optimizer.step()
        value = loss.item()
        ends.append(time.perf_counter())
    print(f"{value:.5f}")
    print(f"{(ends[-1] - ends[3]) / (steps - 4) * 1e3:.1f} ms a step", file=sys.stderr)


if sys.argv[1] == "prefetch":
    train(lambda model: model, 40)
elif sys.argv[1] == "ranks":
    dist.init_process_group("nccl", device_id=torch.device("cuda:0"))
    train(torch.nn.parallel.DistributedDataParallel, 8)
    dist.destroy_process_group()
elif sys.argv[1] == "half":
    half_precision()
else:
    cases = (upload, product, reused_block, tensor_list, graph, branches)
    for case in cases + (half_precision,) * IS_FIXED:
        result = case()
        torch.cuda.synchronize()
        print(result.sum().item())
