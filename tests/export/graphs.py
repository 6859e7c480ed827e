"""Graphs in ONNX's text syntax, for the forms that PyTorch and scikit-learn do not write.

Each maps x to y. A name such as R3x2 is a random float initializer of that shape, and P3 is a positive one.
"""

import re
from dataclasses import dataclass

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray

BATCH_SIZE = 4


@dataclass
class Graph:
    nodes: str  # Separated by semicolons.
    constants: str = ""
    input_type: str = "float[N,3]"
    opset: int = 17
    sample_shape: tuple[int, ...] | None = None  # Required if `input_type` does not give it.
    is_sparse: bool = False  # Stores the value of each Constant node as a sparse tensor.

    def build_model(self) -> onnx.ModelProto:
        model = onnx.parser.parse_model(
            f'<ir_version: 10, opset_import: ["" : {self.opset}, "ai.onnx.ml" : 1]>'
            f"graph ({self.input_type} x) => (float[] y) <{self.constants}> {{ {self.nodes.replace(';', ' ')} }}"
        )
        random = np.random.default_rng(0)
        for name in sorted(set(re.findall(r"\b[RP]\d[\dx]*\b", self.nodes))):
            values = random.uniform(0.5 if name[0] == "P" else -1, 1, [int(size) for size in name[1:].split("x")])
            model.graph.initializer.append(onnx.numpy_helper.from_array(values.astype(np.float32), name))
        for node in model.graph.node:
            if self.is_sparse and node.op_type == "Constant":
                dense = onnx.numpy_helper.to_array(node.attribute.pop().t)
                parts = [onnx.numpy_helper.from_array(part, "s") for part in (dense[dense != 0], np.argwhere(dense))]
                sparse = onnx.helper.make_sparse_tensor(parts[0], parts[1], dense.shape)
                node.attribute.append(onnx.helper.make_attribute("sparse_value", sparse))
        return model


def run_graph(graph: Graph) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
    """Returns a random batch, and onnxruntime's outputs for it."""
    model = graph.build_model()
    tensor_type = model.graph.input[0].type.tensor_type
    sample_shape = graph.sample_shape or [dim.dim_value for dim in tensor_type.shape.dim[1:]]
    x = np.random.default_rng(1).normal(0, 3, [BATCH_SIZE, *sample_shape])
    x = x.astype(onnx.helper.tensor_dtype_to_np_dtype(tensor_type.elem_type))
    return x, onnxruntime.InferenceSession(model.SerializeToString()).run(["y"], {"x": x})[0]


def embed_nodes(nodes: str, constants: str = "", opset: int = 17) -> Graph:
    """Puts `nodes`, which map z to a, between two dense layers."""
    return Graph(f"z = Gemm(x, R3x4, R4); {nodes}; y = Gemm(a, R4x2, R2)", constants, opset=opset)


IMAGE = "float[N,2,2,3]"

ACCEPTED_GRAPHS = {
    # Shapes.
    "shape_slice": Graph(
        "s = Shape(x); n = Slice(s, zero, one); t = Concat<axis=0>(n, rest); f = Reshape(x, t); y = MatMul(f, R12x2)",
        "int64[1] zero = {0}, int64[1] one = {1}, int64[1] rest = {-1}",
        IMAGE,
    ),
    "shape_attributes": Graph(
        "s = Shape(x); n = Slice<starts=[0], ends=[-3]>(s); d = Slice<starts=[1], ends=[9223372036854775807]>(s);"
        "p = ReduceProd<keepdims=0>(d); w = Unsqueeze<axes=[0]>(p); t = Concat<axis=0>(n, w); f = Reshape(x, t);"
        "u = Unsqueeze<axes=[1]>(f); m = MatMul(u, R12x2); y = Squeeze<axes=[1]>(m)",
        input_type=IMAGE,
        opset=9,
    ),
    "shape_arithmetic": Graph(
        "n = Shape<end=1>(x); s = Size(x); w = Div(s, n); t = Concat<axis=-1>(n, w); f = Reshape(x, t);"
        "y = MatMul(f, R12x2)",
        input_type=IMAGE,
    ),
    "symbolic_width": Graph("c = Sub(x, R3); y = Gemm<transB=1>(c, R2x3)", "", "float[N,W]", sample_shape=(3,)),
    "symbolic_image": Graph(
        "c = Div(x, P2x1x1); f = Flatten(c); y = MatMul(f, R12x2)", "", "float[N,2,H,W]", sample_shape=(2, 2, 3)
    ),
    "unknown_rank": Graph("y = MatMul(x, R3x2)", "", "float[]", sample_shape=(3,)),
    "column_samples": Graph(
        "h = Gemm<transB=1, alpha=0.5, beta=2.0>(R4x3, x, R4x1); a = Tanh(h); m = MatMul(R2x4, a);"
        "s = Softmax<axis=0>(m); y = Transpose(s)"
    ),
    "permuted_outputs": Graph(
        "h = MatMul(x, R3x6); r = Reshape(h, s); t = Transpose<perm=[0,2,1]>(r); a = Tanh(t); y = Mul(a, R3x2)",
        "int64[3] s = {0, 2, 3}",
    ),
    "selected_units": embed_nodes(
        "t = Tanh(z); s = Slice(t, start, end, axis); m = Mul(s, R3); a = Gather<axis=1>(m, order)",
        "int64[1] start = {1}, int64[1] end = {9}, int64[1] axis = {-1}, int64[4] order = {2, 0, 1, 0}",
    ),
    "vector_weights": Graph("h = MatMul(x, R3); y = Sigmoid(h)"),
    # The forms that MATLAB's exporter uses.
    "matlab_gemm": Graph(
        "c = Sub(x, R1x2x2x3); d = Div(c, R1x2x1x1); t = Transpose<perm=[0,3,2,1]>(d); f = Flatten<axis=1>(t);"
        "h = Gemm<transB=1>(f, R3x12, R3); y = Softmax(h)",
        input_type=IMAGE,
        opset=9,
    ),
    "matlab_conv": Graph(
        "c = Sub(x, R1x2x1x1); h = Conv<kernel_shape=[2,3], pads=[0,0,0,0], strides=[1,1]>(c, R4x2x2x3, R4);"
        "b = BatchNormalization<spatial=1>(h, R4, R4, R4, P4); a = Relu(b); d = Dropout<ratio=0.3>(a);"
        "o = Conv(d, R3x4x1x1); y = Softmax(o)",
        input_type=IMAGE,
        opset=8,
    ),
    "logarithm_of_softmax": Graph("h = MatMul(x, R3x4); s = Softmax(h); y = Log(s)"),
    "channel_softmax": Graph("h = Conv(x, R3x2x2x3); y = LogSoftmax<axis=1>(h)", input_type=IMAGE),
    "channel_normalization": Graph(
        "b = BatchNormalization(x, R2, R2, R2, P2); f = Flatten(b); y = MatMul(f, R12x2)", input_type=IMAGE
    ),
    # Constants.
    "constant_attributes": embed_nodes(
        "f = Constant<value_float=1.5>(); v = Constant<value_floats=[1.0, -2.0, 0.0, 4.0]>();"
        "i = Constant<value_int=3>(); k = CastLike(i, z); s = Constant<value_ints=[-1, 4]>();"
        "b = Mul(z, v); c = Sub(f, b); d = Div(c, k); a = Reshape(d, s)"
    ),
    "constant_sparse": Graph("w = Constant<value=float[3,2] {0,1,0,0,-2,3}>(); y = MatMul(x, w)", is_sparse=True),
    "constant_of_shape": embed_nodes(
        "s = Shape(z); zeros = ConstantOfShape(s); m = Max(z, zeros); t = Shape(R4);"
        "twos = ConstantOfShape<value=float[1] {2}>(t); b = Mul(m, twos); e = Expand(R4, s); a = Add(b, e)"
    ),
    "expanded_bias": embed_nodes(
        "n = Shape<end=1>(z); s = Concat<axis=0>(n, one); e = Expand(R4, s); a = Add(z, e)", "int64[1] one = {1}"
    ),
    "weight_operators": Graph(
        "h = Cast<to=1>(half); q = Cast<to=1>(bytes); i = Cast<to=6>(wide); d = Cast<to=1>(i);"
        "c = Concat<axis=1>(h, q, d); t = Transpose(c); r = Slice(t, start, end, axis, step);"
        "w = Gather<axis=1>(r, order); y = MatMul(x, w)",
        "float16[2,1] half = {15872, 47104}, int8[2,1] bytes = {-3, 2}, double[2,1] wide = {-1.7, 2.9},"
        "int64[1] start = {-1}, int64[1] end = {-9}, int64[1] axis = {0}, int64[1] step = {-1},"
        "int64[3] order = {1, -2, 1}",
    ),
    # Elementwise operators.
    "integer_input": Graph("f = Cast<to=1>(x); y = MatMul(f, R3x2)", input_type="int64[N,3]"),
    "dropout_inputs": embed_nodes("a, mask = Dropout(z, ratio, training)", "float ratio = {0.5}, bool training = {0}"),
    "scaler": Graph(
        "s = ai.onnx.ml.Scaler<offset=[2.0], scale=[-0.5]>(x);"
        "t = ai.onnx.ml.Scaler<offset=[1.0, 2.0, 3.0], scale=[0.0, 1.0, -2.0]>(s); y = MatMul(t, R3x2)"
    ),
    "clip_attributes": embed_nodes("b = Clip<min=-0.5, max=2.0>(z); a = Clip<min=0.0>(b)", opset=9),
    "clip_inputs": embed_nodes(
        'b = Clip(z, "", high); a = Clip(b, low, largest)',
        "float low = {-1.5}, float high = {0.5}, float largest = {3.4028234e38}",
    ),
    "clip_reversed_bounds": embed_nodes("a = Clip(z, high, low)", "float low = {-1.5}, float high = {0.5}"),
    "hard_sigmoid": embed_nodes("a = HardSigmoid(z)"),
    "negative_slope": embed_nodes("b = LeakyRelu<alpha=-0.5>(z); a = LeakyRelu(b)"),
    "leaky_maximum": embed_nodes("s = Mul(slope, z); a = Max(z, s)", "float slope = {0.3}"),
    "scaled_silu": embed_nodes("u = Mul(z, k); s = Sigmoid(u); a = Mul(s, z)", "float k = {1.702}"),
    "sigmoid_decomposed": embed_nodes("n = Neg(z); e = Exp(n); d = Add(one, e); a = Div(one, d)", "float one = {1}"),
}

# Each with a part of the expected error message.
REFUSED_GRAPHS = {
    "old_opset": ("opset: expected 7 to 26, got 6", embed_nodes("a = Relu(z)", opset=6)),
    "new_opset": ("opset: expected 7 to 26, got 27", embed_nodes("a = Relu(z)", opset=27)),
    "operator": ('"Mish" is not supported', embed_nodes("a = Mish(z)", opset=18)),
    "operator_before_its_opset": ('"Gelu" is not supported in opset 17', embed_nodes("a = Gelu(z)")),
    "domain": ('of the domain "com.example"', embed_nodes("a = com.example.Relu(z)")),
    "attribute": ('the attribute "min"', embed_nodes("a = Clip<min=0.0>(z)")),
    "attribute_type": ("the attribute alpha to have the type 1", embed_nodes("a = Elu<alpha=2>(z)")),
    "cycle": ("depends on itself", embed_nodes("b = Relu(a); a = Add(z, b)")),
    "skip_connection": ('ends at the operator "Add"', embed_nodes("h = MatMul(z, R4x4); a = Add(h, z)")),
    "training_outputs": (
        '"BatchNormalization": training mode',
        embed_nodes("a, b, c, d, e = BatchNormalization(z, R4, R4, R4, P4)", opset=9),
    ),
    "training_attribute": (
        '"BatchNormalization": training mode',
        embed_nodes("a = BatchNormalization<training_mode=1>(z, R4, R4, R4, P4)"),
    ),
    "training_dropout": ('"Dropout": training mode', embed_nodes('a = Dropout(z, "", t)', "bool t = {1}")),
    "dropout_mask": ('first output of the operator "Dropout"', embed_nodes("d, m = Dropout(z); a = Cast<to=1>(m)")),
    "integer_division": (
        '"Div": expected float or double',
        Graph("q = Div(x, k); f = Cast<to=1>(q); y = MatMul(f, R3x2)", "int64 k = {10}", "int64[N,3]"),
    ),
    "integer_cast": ('"Cast": expected float or double', embed_nodes("i = Cast<to=7>(z); a = Cast<to=1>(i)")),
    "float16_cast": ('"Cast": expected float or double', embed_nodes("h = Cast<to=10>(z); a = Cast<to=1>(h)")),
    "batch_size_factor": (
        "depends on the batch size",
        embed_nodes("n = Shape<end=1>(z); f = Cast<to=1>(n); a = Div(z, f)"),
    ),
    "batch_softmax": ('"Softmax": expected axis 0', Graph("h = MatMul(x, R3x4); y = Softmax<axis=0>(h)")),
    "spatial_softmax": ('"Softmax": expected axis 3', Graph("h = Conv(x, R3x2x2x3); y = Softmax(h)", "", IMAGE)),
    "sequence_softmax": (
        '"Softmax": expected axis 1',
        Graph("h = MatMul(x, R3x4); y = Softmax(h)", input_type="float[N,2,3]", opset=11),
    ),
    "hidden_softmax": ("only at the output", embed_nodes("a = Softmax(z)")),
    "selected_probability": (
        "without Softmax",
        Graph("h = MatMul(x, R3x4); s = Softmax(h); y = Gather<axis=1>(s, k)", "int64 k = {1}"),
    ),
    "batch_gather": ("got the batch axis 0", embed_nodes("a = Gather(z, order)", "int64[2] order = {1, 0}")),
    "ambiguous_dimensions": (
        "expected symbolic dimensions that the first layer's weights determine",
        Graph("t = Transpose<perm=[0,2,1]>(x); f = Flatten(t); y = MatMul(f, R6x2)", input_type="float[N,H,W]"),
    ),
    "batch_product": ('"Gemm": expected axis', Graph("y = Gemm<transA=1>(x, R3x2)", input_type="float[3,3]")),
    "batch_constant": ("same for each sample", Graph("c = Add(x, R4x3); y = MatMul(c, R3x2)", "", "float[4,3]")),
    "split_sample": (
        "trailing axes with one sample of 3 values",
        Graph("r = Reshape(x, s); y = MatMul(r, R3x2)", "int64[2] s = {-1, 3}", "float[N,6]"),
    ),
    "small_kernel": ("covers the whole input", Graph("y = Conv(x, R3x2x2x2)", input_type=IMAGE)),
    "padded_kernel": ("no padding", Graph("y = Conv<pads=[1,1,1,1]>(x, R3x2x2x3)", input_type=IMAGE)),
    "slope_per_unit": ('"PRelu": expected one value for all units', embed_nodes("a = PRelu(z, R4)")),
    "wide_clip": ("lose the precision", embed_nodes("a = Clip<min=0.0, max=1e20>(z)", opset=9)),
    "approximate_gelu": (
        '"Erf", "Add", "Mul", which is not a supported activation',
        embed_nodes("u = Div(z, k); e = Erf(u); s = Add(e, one); a = Mul(z, s)", "float k = {1.414}, float one = {1}"),
    ),
    "early_softplus_cutoff": (
        '"Where", which is not a supported activation',
        embed_nodes("c = Greater(z, k); s = Softplus(z); a = Where(c, z, s)", "float k = {5}"),
    ),
    "huge_constant": (
        "in proportion to its file",
        Graph("w = ConstantOfShape(s); y = MatMul(x, w)", "int64[2] s = {3, 100000000}"),
    ),
}
