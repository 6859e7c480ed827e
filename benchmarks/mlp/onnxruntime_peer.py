"""onnxruntime, with the best of several chunk sizes."""

from functools import partial

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from support.problems import FloatArray, make_smooth_data
from support.timing import format_peak_memory, load_fashion_mnist, measure_seconds, print_result


def make_session(sizes: list[int], activations: list[str]) -> onnxruntime.InferenceSession:
    random = np.random.default_rng(0)
    nodes, initializers, name = [], [], "x"
    for i, activation in enumerate(activations):
        for prefix, shape in (("w", sizes[i : i + 2]), ("b", [sizes[i + 1]])):
            initializers.append(
                numpy_helper.from_array(random.normal(0, 0.1, shape).astype(np.float32), f"{prefix}{i}")
            )
        nodes.append(helper.make_node("Gemm", [name, f"w{i}", f"b{i}"], [f"z{i}"]))
        name = f"y{i}"
        nodes.append(helper.make_node(activation, [f"z{i}"], [name]))
    value_infos = [
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, [None, s])]
        for n, s in (("x", sizes[0]), (name, sizes[-1]))
    ]
    graph = helper.make_graph(nodes, "mlp", value_infos[0], value_infos[1], initializers)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def time_row(session: onnxruntime.InferenceSession, x: FloatArray) -> float:
    def predict(chunk_size: int) -> object:
        return [session.run(None, {"x": x[i : i + chunk_size]}) for i in range(0, len(x), chunk_size)]

    return (
        min(measure_seconds(11, partial(predict, chunk_size)) for chunk_size in (128, 256, 512, 1024, 4096))
        / len(x)
        * 1e9
    )


def main() -> None:
    row_nanoseconds = time_row(
        make_session([16, 64, 64, 1], ["Tanh", "Tanh", "Identity"]), make_smooth_data(100000, 16)[0]
    )
    print_result("Predict 16-64-64-1, a row", "onnxruntime", row_nanoseconds, "ns", format_peak_memory())
    row_nanoseconds = time_row(make_session([784, 128, 10], ["Relu", "Softmax"]), load_fashion_mnist("t10k")[0])
    print_result("Predict 784-128-10, a row", "onnxruntime", row_nanoseconds, "ns", format_peak_memory())


main()
