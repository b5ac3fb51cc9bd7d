"""Trains a small convolutional network, whose compilation runs XLA's own loop of trials."""

import time

import jax
import numpy as np

STEPS, SAVED_STEP = 3000, 2500
images = np.random.default_rng(0).random((20000, 32, 32, 3), "f")


def loss(filters, batch):
    for each in filters:
        layout = "NHWC", "HWIO", "NHWC"
        batch = jax.nn.relu(
            jax.lax.conv_general_dilated(batch, each, (2, 2), "SAME", dimension_numbers=layout)
        )
    return batch.mean()


@jax.jit
def step(filters, batch):
    value, gradients = jax.value_and_grad(loss)(filters, batch)
    return jax.tree.map(lambda old, gradient: old - 1e-6 * gradient, filters, gradients), value


filters = [np.full((3, 3, *widths), 0.01, "f") for widths in ((3, 64), (64, 128), (128, 256))]
for number in range(STEPS):
    filters, value = step(filters, images[np.random.randint(0, 20000, 512)])  # line: batch
    float(value)
    if number == SAVED_STEP:
        time.sleep(0.3)  # line: save
