template <class T>
GANGLION_INLINE T get_level_offset(const QuantizedAxes<T>& group, Index lane) {
  return static_cast<T>(static_cast<std::int32_t>(group.offsets[lane]));
}

template <class T>
GANGLION_INLINE Pack<T> compute_knot_distance(const QuantizedAxes<T>& group, Index lane, Pack<T> knots) {
  return abs(knots - (get_level_offset(group, lane) + group.fractions[lane]));
}

/// The normalized distance from a point to the nearer edge of a block `width` levels wide: 0 at either edge
/// and 1 at the center.
template <class T>
GANGLION_INLINE Pack<T> compute_depth(Pack<T> distance, T width) {
  return max(min(distance, Pack<T>(width) - distance) * (2 / width), min_depth<T>);
}

/// The part of `depth` that is in the middle piece of a quadratic spline.
template <class T>
GANGLION_INLINE Pack<T> compute_inner_depth(Pack<T> depth) {
  return max(depth - T(2) / 3, T(0));
}

/// The spline, scaled to be 1 at the center.
template <class T>
GANGLION_INLINE Pack<T> evaluate_spline(Pack<T> depth, bool is_quadratic) {
  if (!is_quadratic) return depth;
  const Pack<T> inner = compute_inner_depth(depth);
  return fma(inner * inner, T(-4.5), depth * depth * T(1.5));
}

/// Each layer's product of splines, scaled so that they sum to the number of layers, and 0 in the rest of
/// the last Pack. Returns the sum of their squares.
template <class T>
GANGLION_INLINE T compute_spline_strengths(const Tiling<T>& tiling, const QuantizedAxes<T>* input,
                                           bool is_quadratic, T* strengths) {
  const Index layers = tiling.layers, layer_stride = tiling.layer_stride, axis_count = tiling.inputs;
  GANGLION_ASSUME(layers > 0 && axis_count > 0);
  const T width = static_cast<T>(layers);
  Pack<T> total = T(0), squares = T(0);
  for (Index first = 0; first < layers; first += lanes<T>) {
    const T* knots = tiling.knots.data() + first;
    Pack<T> product = T(1);
    const QuantizedAxes<T>* group = input;
    for (Index remaining_count = axis_count; remaining_count > 0; remaining_count -= 4, ++group) {
      GANGLION_UNROLL
      for (Index lane = 0; lane < 4; ++lane, knots += layer_stride) {
        const Pack<T> distance = compute_knot_distance(*group, lane, load(knots));
        product = product * evaluate_spline(compute_depth(distance, width), is_quadratic);
        if (lane + 1 == remaining_count) break;
      }
    }
    product = product + min_strength<T>;
    if (first + lanes<T> > layers) product = first_lanes(product, layers - first, T(0));
    store(strengths + first, product);
    total = total + product;
  }
  const T scale = width / sum(total);
  for (Index first = 0; first < layers; first += lanes<T>) {
    const Pack<T> strength = load(strengths + first) * scale;
    store(strengths + first, strength);
    squares = fma(strength, strength, squares);
  }
  return sum(squares);
}

/// The sum over the layers of factor * (the spline's derivative along one axis, per level) / (its value).
template <class T>
GANGLION_INLINE T sum_relative_derivatives(const Tiling<T>& tiling, const QuantizedAxes<T>* input, Index axis,
                                           bool is_quadratic, const T* factors) {
  const T width = static_cast<T>(tiling.layers);
  Pack<T> total = T(0);
  for (Index first = 0; first < tiling.layers; first += lanes<T>) {
    const Pack<T> knots = load(tiling.knots.data() + axis * tiling.layer_stride + first);
    const Pack<T> distance = compute_knot_distance(input[axis / 4], axis % 4, knots),
                  depth = compute_depth(distance, width);
    Pack<T> derivative = is_quadratic ? fma(compute_inner_depth(depth), T(-9), depth * T(3)) : Pack<T>(T(1));
    derivative =
        if_less(Pack<T>(get_level_offset(input[axis / 4], axis % 4)), knots, -derivative, derivative);
    derivative = if_less(distance, width / 2, derivative, -derivative);
    total = fma(load(factors + first), derivative / evaluate_spline(depth, is_quadratic), total);
  }
  return sum(total) * (2 / width);
}
