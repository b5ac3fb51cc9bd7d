"""Usage: long_job.py train|decode|ranks|ranks_stuck|slow_steps [STEPS]

It prints "ready", and runs until its input ends or it has done its steps. Its work repeats, and a
round that gives another result than the first ends it with an error.
"""

import gc
import os
import select
import sys
import tempfile
import time

if "RANK" in os.environ:  # Ranks can share one GPU if NCCL takes them for different hosts.
    os.environ.update(NCCL_HOSTID="host" + os.environ["RANK"], NCCL_NET="Socket")
    os.environ.update(NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")

import torch
import torch.distributed as dist

ROUND = 10


def make_model(layers):
    torch.manual_seed(0)
    blocks = [
        torch.nn.Sequential(torch.nn.Linear(256, 256), torch.nn.LayerNorm(256), torch.nn.GELU())
        for _ in range(layers)
    ]
    return torch.nn.Sequential(*blocks).cuda()


def training(wrap=lambda model: model):
    model, inputs = make_model(8), torch.randn(64, 256, device="cuda")
    first = [parameter.detach().clone() for parameter in model.parameters()]
    wrapped, optimizer = wrap(model), torch.optim.SGD(model.parameters(), 0.01)

    def step(number):
        if number % ROUND == 0:
            with torch.no_grad():
                torch._foreach_copy_(list(model.parameters()), first)
        optimizer.zero_grad()
        loss = wrapped(inputs).square().mean()
        loss.backward()
        optimizer.step()
        return loss.item()  # line: item

    return step


def decoding():
    model, state = make_model(24).eval(), torch.ones(1, 256, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.no_grad():
        model(state)
        with torch.cuda.graph(graph):
            state.copy_(model(state))

    def step(number):
        if number % ROUND == 0:
            state.fill_(1)
        graph.replay()
        return state.sum().item()

    return step


def ranks():
    dist.init_process_group("nccl", device_id=torch.device("cuda:0"))
    return training(torch.nn.parallel.DistributedDataParallel)


def ranks_stuck():
    train = ranks()

    def step(number):
        if number == 2 * ROUND and dist.get_rank() == 1:
            time.sleep(3600)  # line: lost rank
        return train(number)

    return step


def slow_steps():
    train, litter = training(), [[number] for number in range(2_000_000)]
    weights, big = torch.ones(50_000_000), torch.ones(8192, 8192, device="cuda")
    (big @ big).sum().item()
    judge, sample = make_model(8), torch.ones(64, 256, device="cuda")

    def step(number):
        if number == 1000:
            gc.collect()  # line: collect
        if number == 1800:
            with tempfile.TemporaryFile() as file:
                torch.save(weights, file)  # line: save
        if number == 2600:
            torch.linalg.matrix_power(big, 255)
        if number == 3100:
            for _ in range(400):
                judge(sample)  # line: evaluate
        return train(number) + len(litter)

    return step


def is_to_end(number, scene):
    if len(sys.argv) > 2:
        return number >= int(sys.argv[2])
    has_ended = bool(select.select([0], [], [], 0)[0])
    if scene.startswith("ranks"):
        flag = torch.tensor([float(has_ended)], device="cuda")
        dist.all_reduce(flag)
        return flag.item() > 0
    return has_ended


def main(scene):
    step = {"train": training, "decode": decoding}.get(scene, globals().get(scene))()
    expected = [step(number) for number in range(ROUND)]
    print("ready", flush=True)
    number = ROUND
    while number % ROUND or not is_to_end(number, scene):
        assert step(number) == expected[number % ROUND]
        number += 1
    if dist.is_initialized():
        dist.destroy_process_group()


if __name__ == "__main__":
    main(sys.argv[1])
