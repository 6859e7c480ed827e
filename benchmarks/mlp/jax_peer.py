"""JAX, with each epoch compiled into one lax.scan. Compilation is not timed."""

import os
from collections.abc import Callable
from typing import Any

os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402
from support.problems import make_smooth_data  # noqa: E402
from support.timing import format_peak_memory, load_fashion_mnist, measure_seconds, print_result  # noqa: E402

Array = Any
Layers = list[tuple[Array, Array]]


class Trainer:
    def __init__(
        self,
        sizes: list[int],
        activation: Callable[[Array], Array],
        loss: Callable[[Array, Array], Array],
        batch_size: int,
    ) -> None:
        self.activation, self.loss, self.batch_size = activation, loss, batch_size
        self.random = np.random.default_rng(0)
        layers = [
            (jnp.asarray(self.random.normal(0, n**-0.5, (n, m)), jnp.float32), jnp.zeros(m))
            for n, m in zip(sizes, sizes[1:], strict=False)
        ]
        zeros = jax.tree.map(jnp.zeros_like, layers)
        self.state = (layers, zeros, zeros, jnp.float32(0))
        self.compiled = jax.jit(self.scan_batches)

    def forward(self, layers: Layers, x: Array) -> Array:
        for weights, bias in layers[:-1]:
            x = self.activation(x @ weights + bias)
        return x @ layers[-1][0] + layers[-1][1]

    def scan_batches(self, initial_state: Array, x: Array, y: Array, order: Array) -> Array:
        def apply_adam_step(state: Array, row_indices: Array) -> tuple[Array, None]:
            layers, first_moment, second_moment, step_count = state
            gradient = jax.grad(lambda p: self.loss(self.forward(p, x[row_indices]), y[row_indices]))(layers)
            first_moment = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, first_moment, gradient)
            second_moment = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, second_moment, gradient)
            rate = 1e-3 * jnp.sqrt(1 - 0.999 ** (step_count + 1)) / (1 - 0.9 ** (step_count + 1))
            layers = jax.tree.map(
                lambda w, m, v: w - rate * m / (jnp.sqrt(v) + 1e-8), layers, first_moment, second_moment
            )
            return (layers, first_moment, second_moment, step_count + 1), None

        return jax.lax.scan(apply_adam_step, initial_state, order)[0]

    def train_epoch(self, x: Array, y: Array) -> None:
        order = self.random.permutation(len(x))[: len(x) // self.batch_size * self.batch_size].reshape(
            -1, self.batch_size
        )
        self.state = jax.block_until_ready(self.compiled(self.state, x, y, order))

    def time_epoch(self, x: Array, y: Array) -> float:
        x, y = jnp.asarray(x), jnp.asarray(y)
        self.train_epoch(x, y)
        return measure_seconds(4, lambda: self.train_epoch(x, y))


def compute_cross_entropy(logits: Array, labels: Array) -> Array:
    return -jnp.mean(jnp.take_along_axis(jax.nn.log_softmax(logits), labels[:, None], axis=1))


def main() -> None:
    regressor = Trainer([16, 64, 64, 1], jnp.tanh, lambda p, y: jnp.mean((p - y) ** 2), 32)
    print_result(
        "Train 16-64-64-1, a sample",
        "JAX",
        regressor.time_epoch(*make_smooth_data(100000, 16)) * 1e4,
        "ns",
        format_peak_memory(),
    )

    classifier = Trainer([784, 128, 10], jax.nn.relu, compute_cross_entropy, 64)
    epoch_seconds = classifier.time_epoch(*load_fashion_mnist("train"))
    images, labels = load_fashion_mnist("t10k")
    accuracy = np.mean(np.argmax(classifier.forward(classifier.state[0], images), axis=1) == labels)
    print_result(
        "Train 784-128-10, an epoch", "JAX", epoch_seconds, "s", f"{accuracy:.2%} after 5; {format_peak_memory()}"
    )


main()
