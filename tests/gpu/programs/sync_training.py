"""A correct training loop with a pinned DataLoader. Prints its loss and its time for a step."""

import json
import time

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

BATCH = 128
WARM_UP = 20
STEPS = 200

torch.manual_seed(0)
torch.backends.cudnn.deterministic = True
samples = BATCH * (WARM_UP + STEPS)
data = TensorDataset(torch.randn(samples, 3, 32, 32), torch.randint(10, (samples,)))
loader = DataLoader(data, BATCH, num_workers=4, pin_memory=True)
layers = [nn.Conv2d(3, 64, 3, padding=1)]
for _ in range(6):
    layers += [nn.BatchNorm2d(64), nn.ReLU(), nn.Conv2d(64, 64, 3, padding=1)]
model = nn.Sequential(*layers, nn.Flatten(), nn.Linear(64 * 32 * 32, 10)).cuda()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)

for step, (images, labels) in enumerate(loader):
    if step == WARM_UP:
        torch.cuda.synchronize()
        start = time.perf_counter()
    images = images.cuda(non_blocking=True)
    labels = labels.cuda(non_blocking=True)
    loss = nn.functional.cross_entropy(model(images), labels)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    if step % 10 == 9:
        last_loss = loss.item()
        end = time.perf_counter()
print(json.dumps({"loss": last_loss, "ms_per_step": (end - start) * 1000 / STEPS}))
