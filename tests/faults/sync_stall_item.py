"""loss.item() in a PyTorch training loop. With the argument "fixed", the loss stays on the GPU."""

import sys
import time

import torch


def prepare_batch(seconds):
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        pass


def train(model, optimizer, batch, steps, fixed):
    total = 0
    for _ in range(steps):
        prepare_batch(0.004)
        loss = model(batch).square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        total += loss.detach() if fixed else loss.item()  # fault
    torch.cuda.synchronize()


def main():
    with torch.device("cuda"):
        model = torch.nn.Sequential(*(torch.nn.Linear(4096, 4096) for _ in range(3)))
        batch = torch.randn(2048, 4096)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)
    fixed = sys.argv[1:] == ["fixed"]
    train(model, optimizer, batch, 3, fixed)
    with torch.cuda.nvtx.range("warm"):
        train(model, optimizer, batch, 40, fixed)


main()
