/// Looks up the active cells in a checked table, and returns how many are absent. If `impl` is not const,
/// inserts those first.
template <class T, class Impl>
GANGLION_NOINLINE Index look_up_cells(Impl& impl, detail::ActiveCells<T> active) {
  const Tiling<T>& tiling = impl.layout.tiling;
  const auto absent_slot = static_cast<std::uint32_t>(impl.layout.slot_count);
  constexpr Index group_size = detail::ActiveCells<T>::key_group_size;
  const Index word_count = tiling.key_word_count;
  std::uint32_t* const keys = active.keys(impl.layout);
  Index absent_count = 0;
  for (Index first = 0; first < tiling.layers; first += group_size) {
    const Index count = std::min(group_size, tiling.layers - first);
    std::uint32_t* const slots = active.slots + first;
    for (Index i = 0; i < count; i += word_lanes) {
      store_words(slots + i,
                  find_blocks<KeyKind::both>(tiling, active.input, first, i, keys + i * word_count));
    }
    // Most cells are in the first bucket probed. That probe has no branches, so the cache misses overlap.
    std::uint32_t candidates[group_size], any_absent = 0;
    for (Index i = 0; i < count; ++i) any_absent |= candidates[i] = impl.keys.find_candidate(slots[i]);
    if (word_count == 1 && any_absent != KeyTable::no_index) {
      for (Index i = 0; i < count; ++i) slots[i] = candidates[i];
      continue;
    }
    for (Index i = 0; i < count; ++i) {
      const std::uint32_t hash = slots[i];
      const std::uint32_t* const key = keys + (i & -word_lanes) * word_count + (i & (word_lanes - 1));
      std::uint32_t slot = candidates[i];
      if (slot == KeyTable::no_index || !impl.keys.has_key(slot, key, word_lanes))
        slot = impl.keys.find(hash, key, word_lanes);
      if constexpr (!std::is_const_v<Impl>) {
        if (slot == absent_slot) slot = impl.keys.insert(hash, key, word_lanes);
      }
      slots[i] = slot;
      absent_count += slot == absent_slot ? 1 : 0;
    }
  }
  return absent_count;
}

/// Writes the slots of a plain or hashed table.
template <KeyKind Kind, class T>
GANGLION_INLINE void compute_slots(const detail::CmacLayout<T>& layout,
                                   const detail::ActiveCells<T>& active) {
  const Tiling<T>& tiling = layout.tiling;
  const Index layers = tiling.layers;
  for (Index group = 0;; group += layer_group_size) {
    GANGLION_UNROLL
    for (Index lane = 0; lane < layer_group_size; lane += word_lanes) {
      const Index first = group + lane;
      Words slots = find_blocks<Kind>(tiling, active.input, group, lane);
      if constexpr (Kind == KeyKind::hashed) {
        slots = load_words(layout.partition_starts.data() + first) +
                multiply_high(slots, load_words(layout.partition_sizes.data() + first));
      }
      store_words(active.slots + first, slots);
      if (first + word_lanes >= layers) return;
    }
  }
}

/// Finds the slots that an input activates, and their strengths. Returns false if a value is not finite.
template <bool Splines, bool MayBeChecked = true, class T>
GANGLION_INLINE bool find_cells(const detail::CmacImpl<T>& impl, const T* x, detail::ActiveCells<T>& active) {
  const detail::CmacLayout<T>& layout = impl.layout;
  const Tiling<T>& tiling = layout.tiling;
  const Index layers = tiling.layers;
  GANGLION_ASSUME(layers > 0);
  if (!quantize_input<Splines>(tiling, x, active.input)) return false;
  if (layout.storage == Storage::hashed) {
    compute_slots<KeyKind::hashed>(layout, active);
  } else if (!MayBeChecked || layout.storage == Storage::plain) {
    compute_slots<KeyKind::plain>(layout, active);
  } else {
    active.absent_count = look_up_cells(impl, active);
  }
  if constexpr (Splines) {
    active.squared_norm = compute_spline_strengths(
        tiling, active.input, layout.options.field == Field::quadratic, active.strengths);
  } else {
    active.squared_norm = static_cast<T>(layers);
  }
  return true;
}

template <class T>
GANGLION_INLINE ScatteredRows<T> get_active_rows(const detail::CmacImpl<T>& impl,
                                                 const detail::ActiveCells<T>& active) {
  const Index layers = impl.layout.tiling.layers;
  GANGLION_ASSUME(layers > 0);
  return {.indices = active.slots,
          .factors = active.strengths,
          .count = layers,
          .column_count = impl.layout.options.outputs};
}

/// Writes the outputs for one input. Returns false if a value is not finite.
template <bool Splines, class T>
GANGLION_NOINLINE bool recall_outputs(const detail::CmacImpl<T>& impl, const T* x, T* y) {
  detail::ActiveCells<T> active(impl.layout, GANGLION_ALLOCA(impl.workspace_bytes));
  if (!find_cells<Splines>(impl, x, active)) return false;
  sum_rows<Splines>(impl.weights.data(), get_active_rows(impl, active), impl.intercept.data(), y);
  return true;
}

template <class T>
bool cmac_recall(Target, const detail::CmacImpl<T>& impl, const T* x, T* y) {
  return impl.layout.options.field == Field::binary ? recall_outputs<false>(impl, x, y)
                                                    : recall_outputs<true>(impl, x, y);
}

template <class T>
GANGLION_NOINLINE bool cmac_find(Target, const detail::CmacImpl<T>& impl, const T* x,
                                 detail::ActiveCells<T>& active) {
  return impl.layout.options.field == Field::binary ? find_cells<false>(impl, x, active)
                                                    : find_cells<true>(impl, x, active);
}

/// Writes the outputs, less the intercept, for the active cells of a spline field.
template <class T>
void cmac_sum_weights(Target, const detail::CmacImpl<T>& impl, const detail::ActiveCells<T>& active, T* y) {
  sum_rows<true>(impl.weights.data(), get_active_rows(impl, active), impl.get_zero_row(), y);
}

/// Writes one row of outputs for each row of X, which must be finite.
template <class T>
void cmac_predict(Target, const detail::CmacImpl<T>& impl, const detail::View<T>& X, T* Y) {
  T* const copy = static_cast<T*>(GANGLION_ALLOCA(detail::to_size(X.columns) * sizeof(T)));
  for (Index row = 0; row < X.rows; ++row) {
    for (Index i = 0; X.column_stride != 1 && i < X.columns; ++i) copy[i] = X(row, i);
    cmac_recall(Target{}, impl, X.column_stride == 1 ? X.row(row) : copy,
                Y + row * impl.layout.options.outputs);
  }
}

/// The derivatives by each input of one output, whose weights sum to y, under a spline field. `scales` holds
/// each axis's levels for one unit of its input.
template <class T>
void cmac_differentiate(Target, const detail::CmacImpl<T>& impl, const detail::ActiveCells<T>& active,
                        Index output, T y, const T* scales, detail::Padded<T> workspace, T* derivatives) {
  const Tiling<T>& tiling = impl.layout.tiling;
  const Index layers = tiling.layers, outputs = impl.layout.options.outputs;
  const T mean = y / static_cast<T>(layers);
  T* const factors = workspace.get();
  store(factors + (layers - 1) / lanes<T> * lanes<T>, Pack<T>(T(0)));
  for (Index k = 0; k < layers; ++k) {
    factors[k] = active.strengths[k] * (impl.weights[active.slots[k] * outputs + output] - mean);
  }
  const bool is_quadratic = impl.layout.options.field == Field::quadratic;
  for (Index axis = 0; axis < tiling.inputs; ++axis) {
    derivatives[axis] =
        sum_relative_derivatives(tiling, active.input, axis, is_quadratic, factors) * scales[axis];
  }
}
