/// Assigns slots to the active cells that a checked table lacks, and counts those that get none. Returns
/// whether every cell has a slot.
template <class T>
bool cmac_claim(Target, detail::CmacImpl<T>& impl, detail::ActiveCells<T> active) {
  if (!impl.keys.is_full()) active.absent_count = look_up_cells(impl, active);
  impl.used_slot_count = impl.keys.size();
  impl.dropped += active.absent_count;
  return active.absent_count == 0;
}

/// Merges cells that share a slot into one of their summed strength, and returns how many remain.
template <class T>
Index merge_shared_slots(std::uint32_t* slots, T* strengths, Index layers) {
  Index last = 0;
  for (Index k = 1; k < layers; ++k) {
    if (slots[k] == slots[last]) {
      strengths[last] += strengths[k];
    } else {
      slots[++last] = slots[k];
      strengths[last] = strengths[k];
    }
  }
  return last + 1;
}

/// Prepares the general rule, with credit, with leakage, or with cells that share a slot. It replaces the
/// strengths by credits, applies the leakage, and returns the factor of error * credit in a weight's step.
template <class T>
GANGLION_INLINE T assign_credits(detail::CmacImpl<T>& impl, detail::ActiveCells<T>& active,
                                 ScatteredRows<T>& rows, T rate) {
  const CmacOptions& options = impl.layout.options;
  T* const credits = active.strengths;
  if (options.field == Field::binary) {
    for (Index k = 0; k < rows.count; k += lanes<T>) store(credits + k, Pack<T>(T(1)));
  }
  if (impl.layout.slot_count < rows.count) rows.count = merge_shared_slots(active.slots, credits, rows.count);

  T* const visits = impl.visits.data();
  T gain = 0, credit_sum = 0;
  for (Index k = 0; k < rows.count; ++k) {
    const T strength = credits[k];
    T credit = strength;
    if (visits) {
      const T visit_count = visits[rows.indices[k]];
      visits[rows.indices[k]] = visit_count + strength;
      credits[k] = credit = strength / (1 + visit_count);
    }
    gain += credit * strength;
    credit_sum += credit;
  }
  // Dividing by `gain` alone would give a new cell of very low strength an unbounded step.
  const T scale = 1 / std::max(gain, credit_sum);

  if (options.leakage > 0) {
    const T leak = rate * static_cast<T>(options.leakage) * static_cast<T>(options.layers) * scale;
    for (Index k = 0; k < rows.count; ++k) {
      T* const row = impl.weights.data() + rows.indices[k] * rows.column_count;
      const T factor = 1 - std::min<T>(leak * credits[k], 1);
      Index j = 0;
      do row[j] *= factor;
      while (++j < rows.column_count);
    }
  }
  return rate * scale;
}

template <bool Splines, class T>
GANGLION_NOINLINE bool learn_any_sample(detail::CmacImpl<T>& impl, const T* x, const T* target, T rate,
                                        T* y) {
  detail::ActiveCells<T> active(impl.layout, GANGLION_ALLOCA(impl.workspace_bytes));
  if (!find_cells<Splines>(impl, x, active)) return false;
  ScatteredRows<T> rows = get_active_rows(impl, active);
  T *const weights = impl.weights.data(), *const errors = active.errors(impl.layout);
  const T* const intercept = impl.intercept.data();
  sum_rows<Splines>(weights, rows, intercept, y);
  bool has_small_step = false;
  Index j = 0;
  do {
    const T error = target[j] - y[j], sum = y[j] - intercept[j];
    errors[j] = error;
    if (!detail::is_safe_step(rate * error)) return false;
    if (detail::is_small_step(rate * error, error, sum)) [[unlikely]]
      has_small_step = true;
  } while (++j < rows.column_count);

  // Without all of its cells, the error would go into weights that other inputs have learned.
  if (active.absent_count > 0 && !cmac_claim(Target{}, impl, active)) return true;
  const bool has_factors = Splines || !impl.has_simple_rule;
  const T scale =
      impl.has_simple_rule ? rate / active.squared_norm : assign_credits(impl, active, rows, rate);
  if (has_small_step) {
    for (j = 0; j < rows.column_count; ++j) {
      add_small_step(weights + j, rows.column_count, rows.indices, has_factors ? rows.factors : nullptr,
                     rows.count, errors[j] * scale);
    }
  } else if (has_factors) {
    add_to_rows<true>(weights, rows, errors, scale);
  } else {
    add_to_rows<false>(weights, rows, errors, scale);
  }
  return true;
}

/// The same for the common case, has_scalar_rule, which keeps its weights in registers.
template <bool Splines, class T>
GANGLION_NOINLINE bool learn_scalar_sample(detail::CmacImpl<T>& impl, const T* x, const T* target, T rate,
                                           T* y) {
  detail::ActiveCells<T> active(impl.layout, GANGLION_ALLOCA(impl.workspace_bytes));
  if (!find_cells<Splines, false>(impl, x, active)) return false;
  const ScatteredRows<T> rows = get_active_rows(impl, active);
  T* const weights = impl.weights.data();
  RegisterCache<T> cache{};
  const T sum = sum_column<Splines>(weights, rows, cache), output = sum + impl.intercept[0],
          error = *target - output, step = rate / active.squared_norm * error;
  *y = output;
  if (!detail::is_safe_step(rate * error)) return false;
  if (detail::is_small_step(rate * error, error, sum)) [[unlikely]] {
    add_small_step(weights, 1, rows.indices, Splines ? rows.factors : nullptr, rows.count, step);
  } else {
    add_to_cached_rows<Splines>(weights, rows, cache, step);
  }
  return true;
}

/// One learning step, which writes to y the outputs from before it. Returns false, with the table unchanged,
/// if the input is not finite or the step could overflow.
template <class T>
bool cmac_learn(Target, detail::CmacImpl<T>& impl, const T* x, const T* target, T rate, T* y) {
  const bool is_binary = impl.layout.options.field == Field::binary;
  if (impl.has_scalar_rule) {
    return is_binary ? learn_scalar_sample<false>(impl, x, target, rate, y)
                     : learn_scalar_sample<true>(impl, x, target, rate, y);
  }
  return is_binary ? learn_any_sample<false>(impl, x, target, rate, y)
                   : learn_any_sample<true>(impl, x, target, rate, y);
}
