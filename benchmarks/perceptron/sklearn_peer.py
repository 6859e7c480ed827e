"""scikit-learn's perceptron on the same workloads as ganglion.cpp."""

import numpy as np
import sklearn
from numpy.typing import NDArray
from sklearn.linear_model import Perceptron, SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support.timing import load_fashion_mnist, measure_seconds, print_result


def time_perceptron(data_name: str, rows: NDArray[np.float32], labels: NDArray[np.int32]) -> None:
    model = Perceptron(max_iter=5, tol=None, shuffle=False)
    print_result(
        f"Five passes, {data_name}", "scikit-learn", 1e3 * measure_seconds(1, lambda: model.fit(rows, labels)), "ms"
    )
    with sklearn.config_context(assume_finite=True):
        print_result(
            f"Classify, {data_name}", "scikit-learn", 1e3 * measure_seconds(5, lambda: model.predict(rows)), "ms"
        )
    averaged = make_pipeline(
        StandardScaler(), SGDClassifier(loss="perceptron", penalty=None, learning_rate="constant", eta0=1, average=True)
    )
    seconds = measure_seconds(1, lambda: averaged.fit(rows, labels))
    note = f"standardized and averaged; accuracy {averaged.score(rows, labels):.4f}"
    print_result(f"Default training, {data_name}", "scikit-learn", 1e3 * seconds, "ms", note)


def main() -> None:
    time_perceptron("Fashion-MNIST, 10 classes", *load_fashion_mnist("train"))
    rows = np.random.default_rng(1).uniform(-1, 1, (1_000_000, 20)).astype(np.float32)
    labels = (rows.sum(axis=1) > 0).astype(np.int32)
    labels[::50] = 1 - labels[::50]
    time_perceptron("1,000,000 x 20, 2 classes", rows, labels)


if __name__ == "__main__":
    main()
