"""Generates the files in fixtures/: ONNX models, each with a CSV of inputs and reference outputs.

The exports of PyTorch and scikit-learn have the outputs of those libraries. The graphs of graphs.py have those of
onnxruntime. The only argument is the output directory.
"""

import logging
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import torch
from graphs import ACCEPTED_GRAPHS, REFUSED_GRAPHS, run_graph
from numpy.typing import NDArray
from skl2onnx import to_onnx
from sklearn.decomposition import PCA
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from torch import Tensor, nn


class Lambda(nn.Module):
    def __init__(self, function: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.function = function

    def forward(self, x: Tensor) -> Tensor:
        return self.function(x)


def write_cases(model_path: Path, inputs: NDArray[np.floating], outputs: NDArray[np.floating]) -> None:
    inputs, outputs = inputs.reshape(len(inputs), -1), outputs.reshape(len(inputs), -1)
    header = ",".join([f"x{i}" for i in range(inputs.shape[1])] + [f"y{i}" for i in range(outputs.shape[1])])
    np.savetxt(model_path.with_suffix(".csv"), np.hstack([inputs, outputs]), "%.9g", ",", header=header, comments="")


def export_torch_network(
    stem: Path, layers: list[nn.Module], shape: tuple[int, ...], dynamic_batch: bool = False, opset: int | None = None
) -> None:
    """Exports the sequence of `layers` with both of PyTorch's exporters."""
    network = nn.Sequential(*layers)
    x = 3 * torch.randn(shape, dtype=next(network.parameters()).dtype)
    network(x)  # Updates the running statistics of batch normalization.
    network.eval()
    for exporter in ("dynamo", "script"):
        path = Path(f"{stem}_{exporter}.onnx")
        torch.onnx.export(
            network,
            (x,),
            path,
            input_names=["x"],
            dynamic_axes={"x": {0: "batch"}} if dynamic_batch else None,
            opset_version=opset,
            dynamo=exporter == "dynamo",
            verbose=False,
        )
        write_cases(path, torch.atleast_2d(x).numpy(), network(x).detach().numpy())
        # The metadata holds stack traces, with the paths of the exporting machine.
        model = onnx.load(path, load_external_data=False)
        for node in model.graph.node:
            node.ClearField("metadata_props")
        path.write_bytes(model.SerializeToString())


def export_torch(output_directory: Path) -> None:
    torch.manual_seed(0)
    mean, deviation = torch.randn(2, 1, 1), torch.rand(2, 1, 1) + 0.5

    def export_network(
        name: str, *layers: nn.Module, shape: tuple[int, ...] = (4, 3), opset: int | None = None
    ) -> None:
        export_torch_network(output_directory / f"torch_{name}", list(layers), shape, len(shape) > 2, opset)

    def interleave_layers(*activations: nn.Module) -> list[nn.Module]:
        return [*(layer for activation in activations for layer in (nn.Linear(3, 3), activation)), nn.Linear(3, 2)]

    export_network("regression", nn.Linear(3, 20), nn.Tanh(), nn.Linear(20, 20), nn.ReLU(), nn.Linear(20, 2))
    export_network(
        "softmax",
        *(nn.Flatten(), nn.Linear(4, 5), nn.BatchNorm1d(5), nn.SiLU(), nn.Dropout(), nn.Linear(5, 3), nn.Softmax(1)),
        shape=(4, 2, 2),
    )
    export_network(
        "activations",
        *(nn.Linear(3, 4, bias=False), nn.LeakyReLU(), nn.Linear(4, 4), nn.Softplus()),
        *(nn.Linear(4, 4), nn.Hardtanh(), nn.BatchNorm1d(4), nn.Linear(4, 1), nn.Sigmoid()),
    )
    export_network("vector", nn.Linear(3, 4).double(), nn.Tanh(), nn.Linear(4, 2).double(), shape=(3,))
    export_network("alphas", *interleave_layers(nn.ELU(0.7), nn.LeakyReLU(0.2), nn.PReLU()), nn.LogSoftmax(1))
    export_network("scaled_activations", *interleave_layers(nn.SELU(), nn.CELU(2), nn.Softplus(2), nn.ReLU6()))
    export_network("gelu", *interleave_layers(nn.GELU(), nn.GELU("tanh")), opset=20)
    export_network("gelu_decomposed", *interleave_layers(nn.GELU(), nn.GELU("tanh")), opset=18)
    export_network(
        "view",
        Lambda(lambda x: ((x - mean) / deviation).view(x.size(0), -1)),
        nn.Linear(12, 1),
        Lambda(lambda y: y.squeeze(-1)),
        shape=(4, 2, 2, 3),
    )
    export_network(
        "permute",
        Lambda(lambda x: x.permute(0, 2, 1).reshape(-1, x.size(1) * x.size(2))),
        nn.Linear(6, 2),
        shape=(4, 2, 3),
    )
    for path in output_directory.glob("*.data"):
        if path.stat().st_size == 0:
            path.unlink()


def export_sklearn(output_directory: Path) -> None:
    x = np.random.default_rng(0).normal(5, 3, (60, 3)).astype(np.float32)
    labels = np.array(["ash", "elm", "oak"])[x.argmax(axis=1)]
    models = {
        "regression": MLPRegressor(hidden_layer_sizes=(5, 4), random_state=0).fit(x, x[:, 0] * x[:, 1] / 9),
        "outputs": make_pipeline(
            MinMaxScaler(), MLPRegressor(hidden_layer_sizes=4, activation="logistic", random_state=0)
        ).fit(x, x[:, :2]),
        "classes": make_pipeline(StandardScaler(), MLPClassifier(5, "tanh", random_state=0)).fit(x, labels),
        "binary": MLPClassifier(5, random_state=0).fit(x, (x[:, 0] > 5) * 7),
        "multilabel": MLPClassifier(5, random_state=0).fit(x, (x > 5) * 1),
        "whitened": make_pipeline(PCA(2, whiten=True), MLPClassifier(5, random_state=0)).fit(x, labels),
    }
    for name, model in models.items():
        path = output_directory / f"sklearn_{name}.onnx"
        path.write_bytes(to_onnx(model, x[:1]).SerializeToString())
        write_cases(path, x[:4], getattr(model, "predict_proba", model.predict)(x[:4]))


def export_graphs(output_directory: Path) -> None:
    for name, graph in ACCEPTED_GRAPHS.items():
        path = output_directory / f"graph_{name}.onnx"
        onnx.save(graph.build_model(), path)
        write_cases(path, *run_graph(graph))
    for name, (expected_message, graph) in REFUSED_GRAPHS.items():
        model = graph.build_model()
        model.doc_string = expected_message
        onnx.save(model, output_directory / f"refused_{name}.onnx")


def export_all(output_directory: Path) -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    export_graphs(output_directory)
    export_torch(output_directory)
    export_sklearn(output_directory)


if __name__ == "__main__":
    export_all(Path(sys.argv[1]))
