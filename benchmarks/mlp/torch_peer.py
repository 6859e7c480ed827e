"""PyTorch, with its fused Adam."""

from collections.abc import Callable

import torch
from support.problems import make_smooth_data
from support.timing import format_peak_memory, load_fashion_mnist, measure_seconds, print_result
from torch import Tensor, nn


def time_epoch(
    net: nn.Module, loss: Callable[[Tensor, Tensor], Tensor], x: Tensor, y: Tensor, batch_size: int
) -> float:
    adam = torch.optim.Adam(net.parameters(), 1e-3, fused=True)

    def train_epoch() -> None:
        for row_indices in torch.split(torch.randperm(len(x)), batch_size):
            adam.zero_grad()
            torch.autograd.backward(loss(net(x[row_indices]), y[row_indices]))
            adam.step()

    return measure_seconds(5, train_epoch)


def main() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    regressor = nn.Sequential(nn.Linear(16, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 1))
    x, y = map(torch.from_numpy, make_smooth_data(100000, 16))
    print_result(
        "Train 16-64-64-1, a sample",
        "PyTorch",
        time_epoch(regressor, nn.MSELoss(), x, y, 32) * 1e4,
        "ns",
        format_peak_memory(),
    )

    classifier = nn.Sequential(nn.Linear(784, 128), nn.ReLU(), nn.Linear(128, 10))
    x, y = map(torch.from_numpy, load_fashion_mnist("train"))
    epoch_seconds = time_epoch(classifier, nn.CrossEntropyLoss(), x, y.long(), 64)
    x, y = map(torch.from_numpy, load_fashion_mnist("t10k"))
    accuracy = (classifier(x).argmax(1) == y).float().mean()
    print_result(
        "Train 784-128-10, an epoch", "PyTorch", epoch_seconds, "s", f"{accuracy:.2%} after 5; {format_peak_memory()}"
    )


main()
