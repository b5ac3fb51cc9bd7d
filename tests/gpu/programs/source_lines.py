"""A training loop that waits for the GPU at lines that the test finds by their `at:` marks."""

import time

import torch


def tokenize() -> None:
    end = time.perf_counter() + 0.1
    while time.perf_counter() < end:
        sum(range(2000))


def step(model: torch.nn.Module, batch: torch.Tensor) -> None:
    tokenize()
    output = model(batch)  # at: forward
    loss = output.square().mean()
    loss.backward()  # at: backward
    loss.item()  # at: item
    output.detach().cpu()  # at: cpu


layers = torch.nn.Sequential(torch.nn.Linear(64, 64), torch.nn.ReLU(), torch.nn.Linear(64, 8))
layers.cuda()
inputs = torch.ones(16, 64, device="cuda")
for _ in range(5):
    step(layers, inputs)
