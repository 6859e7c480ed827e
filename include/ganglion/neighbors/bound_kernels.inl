template <class T>
inline constexpr Index panel_size = Index{tile_packs} * lanes<T>;

template <class T>
Index get_panel_size(Target, T) {
  return panel_size<T>;
}

/// Stores one Pack of features, and returns `squares` plus their squares.
template <class T>
GANGLION_INLINE Pack<T> center_pack(Pack<T> values, Pack<T> scale, const T* center, T* features,
                                    Pack<T> squares) {
  const Pack<T> centered = zero_where_nan(values, fma(values, scale, -load(center)));
  store(features, centered);
  return fma(centered, centered, squares);
}

template <class T>
GANGLION_NOINLINE void center_rows(Target, const CenterArguments<T>& arguments) {
  const CenterArguments<T> c = arguments;
  const Index column_count = c.rows.columns;
  for (Index i = 0; i < c.rows.rows; ++i) {
    const T* x = c.rows.row(i);
    const Pack<T> scale = c.normalizes ? compute_inverse_norm(Target{}, x, column_count) : T(1);
    T* const features = c.features.get() + i * c.stride;
    Pack<T> squares = T(0), odd_squares = T(0);
    Index j = 0;
    for (; !c.masks && j + 2 * lanes<T> <= column_count; j += 2 * lanes<T>) {
      squares = center_pack(load(x + j), scale, c.center.get() + j, features + j, squares);
      odd_squares = center_pack(load(x + j + lanes<T>), scale, c.center.get() + j + lanes<T>,
                                features + j + lanes<T>, odd_squares);
    }
    for (; j < column_count; j += lanes<T>) {
      const Pack<T> values = load(x + j, column_count - j);
      squares = center_pack(values, scale, c.center.get() + j, features + j, squares);
      if (c.masks) store(c.masks.get() + i * c.stride + j, zero_where_nan(values, T(-1)));
    }
    c.squares[i] = sum(squares + odd_squares);
  }
}

template <class T>
GANGLION_NOINLINE void project_rows(Target, const ProjectArguments<T>& arguments) {
  const ProjectArguments<T> p = arguments;
  constexpr int rows = registers == 32 ? 12 : 6;
  constexpr Index slice = 2 * detail::cache_line_size<T>;
  for (Index first = 0; first < p.rows.rows; first += rows) {
    for (Index column = 0; column < projected_depth; column += 2 * lanes<T>) {
      Pack<T> sums[rows][2];
      GANGLION_UNROLL
      for (auto& row : sums) row[0] = row[1] = T(0);
      for (Index k = 0; k < p.rows.columns; k += slice) {
        if (p.prefetch_queue)
          p.prefetch_queue->prefetch_lines(detail::ceil_div(4 * rows * lanes<T>, projected_depth));
        const T* a[rows];
        GANGLION_UNROLL
        for (int i = 0; i < rows; ++i) a[i] = p.rows.row(first + i) + k;
        accumulate_tile(sums, a, 1, p.axes + k * projected_depth + column, projected_depth,
                        std::min(slice, p.rows.columns - k));
      }
      GANGLION_UNROLL
      for (int i = 0; i < rows; ++i)
        store_row(p.features + (first + i) * projected_depth + column, sums[i], projected_depth);
    }
  }
  for (Index i = 0; i < p.rows.rows; ++i) {
    T* features = p.features + i * projected_depth;
    Pack<T> projected_squares = T(0);
    for (Index j = 0; j < projected_depth; j += lanes<T>)
      projected_squares = fma(load(features + j), load(features + j), projected_squares);
    features[projected_depth - 1] =
        std::sqrt(std::max<T>(p.squares[i] - sum(projected_squares), 0) + p.tolerance * p.squares[i]);
  }
}

/// Like accumulate_tile, on the differences a + mask * b.
template <Score Kind, int Rows, int Packs, class T>
GANGLION_INLINE void accumulate_differences(Pack<T> (&sums)[Rows][Packs], const T* const (&a)[Rows],
                                            Index mask_offset, const T* b, Index depth) {
  for (Index k = 0; k < depth; ++k, b += panel_size<T>) {
    GANGLION_UNROLL
    for (int i = 0; i < Rows; ++i) {
      const Pack<T> value = a[i][k], mask = a[i][k + mask_offset];
      GANGLION_UNROLL
      for (int j = 0; j < Packs; ++j) {
        const Pack<T> difference = fma(mask, load(b + j * lanes<T>), value);
        sums[i][j] =
            Kind == Score::squares ? fma(difference, difference, sums[i][j]) : sums[i][j] + abs(difference);
      }
    }
  }
}

/// Scores all rows against Packs Packs of the panel panel_indices[panel_slot], from its Pack `pack` on.
template <Score Kind, int Packs, class T>
GANGLION_INLINE void score_panel(const ScoreArguments<T>& s, Index panel_slot, Index pack,
                                 Index prefetch_count) {
  const Index index = s.panel_indices[panel_slot];
  constexpr int rows = (registers == 32 ? 6 : 4) / (Kind == Score::products || Packs == 1 ? 1 : 2);
  const T* initial_scores = s.panels + index * (s.depth + 1) * panel_size<T> + pack * lanes<T>;
  for (Index first = 0; first < s.rows; first += rows) {
    if (s.prefetch_queue) s.prefetch_queue->prefetch_lines(prefetch_count * rows);
    const T* a[rows];
    Pack<T> sums[rows][Packs];
    GANGLION_UNROLL
    for (int i = 0; i < rows; ++i) {
      a[i] = s.features + (first + i) * s.stride;
      GANGLION_UNROLL
      for (int j = 0; j < Packs; ++j) sums[i][j] = load(initial_scores + j * lanes<T>);
    }
    if constexpr (Kind == Score::products) {
      accumulate_tile(sums, a, 1, initial_scores + panel_size<T>, panel_size<T>, s.depth);
    } else {
      accumulate_differences<Kind>(sums, a, s.masks - s.features, initial_scores + panel_size<T>, s.depth);
    }
    T* minima = s.minima + first * s.score_stride + panel_slot * lanes<T>;
    GANGLION_UNROLL
    for (int i = 0; i < rows; ++i, minima += s.score_stride) {
      Pack<T> minimum = Packs == 1 && pack > 0 ? min(sums[i][0], load(minima)) : sums[i][0];
      GANGLION_UNROLL
      for (int j = 1; j < Packs; ++j) minimum = min(minimum, sums[i][j]);
      store(minima, minimum);
    }
    if (Kind != Score::products || !s.scores) continue;
    T* scores = s.scores + first * s.score_stride + index * panel_size<T> + pack * lanes<T>;
    GANGLION_UNROLL
    for (int n = 0; n < rows * Packs; ++n)
      store(scores + n / Packs * s.score_stride + n % Packs * lanes<T>, sums[n / Packs][n % Packs]);
  }
}

template <Score Kind, class T>
GANGLION_NOINLINE void score_rows(const ScoreArguments<T>& scoring) {
  const ScoreArguments<T> s = scoring;
  const Index packs = detail::ceil_div(s.point_count, lanes<T>), full_panel_count = packs / tile_packs;
  const Index prefetch_count =
      s.prefetch_queue ? s.prefetch_queue->range_bytes / Index{detail::cache_line_bytes} / s.panel_count + 1
                       : 0;
  for (Index panel_slot = 0; panel_slot < s.panel_count; ++panel_slot) {
    if (s.panel_indices[panel_slot] < full_panel_count) {
      score_panel<Kind, tile_packs>(s, panel_slot, 0, prefetch_count);
    } else {
      for (Index pack = 0; pack < packs % tile_packs; ++pack)
        score_panel<Kind, 1>(s, panel_slot, pack, prefetch_count);
    }
  }
}

template <class T>
GANGLION_INLINE void score_rows(const ScoreArguments<T>& s) {
  if (s.score == Score::products) score_rows<Score::products>(s);
  if (s.score == Score::squares) score_rows<Score::squares>(s);
  if (s.score == Score::absolutes) score_rows<Score::absolutes>(s);
}

/// An upper bound on the true value of any reduced distance that rounds to the given one.
template <class T>
GANGLION_INLINE T add_rounding_margin(T reduced_distance, const RefineArguments<T>& r) {
  if (r.codebook.distance == Distance::cosine) {
    constexpr T rounding = 16 * std::numeric_limits<T>::epsilon();  // Of the unit vectors.
    reduced_distance += rounding * (std::sqrt(reduced_distance) + rounding);
  }
  return reduced_distance + reduced_distance * r.tolerance +
         static_cast<T>(4 * r.codebook.column_count) * std::numeric_limits<T>::min();
}

template <class T>
GANGLION_NOINLINE void compute_panel_bounds(Target, const ScoreArguments<T>& s, const RefineArguments<T>& r,
                                            T* bounds, Index stride) {
  score_rows(s);
  for (Index row = 0; row < s.rows; ++row) {
    for (Index i = 0; i < s.panel_count; ++i) {
      const T minimum = reduce_min(load(s.minima + row * s.score_stride + i * lanes<T>));
      bounds[row * stride + i] = (minimum + r.offsets[row]) * (1 - r.tolerance);
    }
  }
}

template <class T>
GANGLION_NOINLINE Index select_panels(Target, const RefineArguments<T>& refinement,
                                      const int* previous_matches, const T* bounds, Index stride,
                                      int* panel_indices) {
  const RefineArguments<T> r = refinement;
  const T triangle_factor = r.codebook.distance == Distance::manhattan ? 2 : 4;
  GANGLION_UNINITIALIZED T limits[max_bound_rows];
  for (Index row = 0; row < r.rows.rows; ++row) {
    limits[row] =
        r.present_counts[row] < r.codebook.column_count
            ? distance_sentinel<T>
            : triangle_factor *
                  add_rounding_margin(
                      compute_reduced_distance(r.codebook, previous_matches[row], r.rows.row(row), true), r);
  }
  const Index panels = detail::ceil_div(r.codebook.point_count, panel_size<T>);
  Index count = 0;
  for (Index first = 0; first < panels; first += lanes<T>) {
    unsigned bits = 0;
    for (Index row = 0; row < r.rows.rows; ++row)
      bits |= less_bits(load(bounds + previous_matches[row] * stride + first), limits[row]);
    for (Index i = first; i < std::min(first + lanes<T>, panels); ++i, bits /= 2) {
      panel_indices[count] = static_cast<int>(i);
      count += bits & 1;
    }
  }
  return count;
}

template <class T>
GANGLION_INLINE std::uint64_t mask_in_range(const T* values, T lower_limit, T limit) {
  return less_bits(load(values), limit) & ~less_bits(load(values), lower_limit);
}

/// Computes the candidates' exact distances, and clears the list.
template <class T>
GANGLION_NOINLINE void evaluate_candidates(const RefineArguments<T>& refinement, CandidateList& candidates) {
  const RefineArguments<T> r = refinement;
  const Index count = std::exchange(candidates.count, 0);
  candidates.evaluated_count += count;
  for (Index i = 0; i < count; ++i) {
    const int row = candidates.rows[i], point = candidates.point_indices[i];
    if (r.codebook.column_count >= min_long_row_size<T> && i + 1 < count) {
      GANGLION_UNROLL
      for (int line = 0; line < 8; ++line)
        __builtin_prefetch(r.codebook.row(candidates.point_indices[i + 1]) + line * lanes<T>);
    }
    const T reduced_distance = compute_reduced_distance(r.codebook, point, r.rows.row(row),
                                                        r.present_counts[row] == r.codebook.column_count);
    r.finds_second ? r.matches[row].insert(point, reduced_distance)
                   : r.matches[row].insert_first(point, reduced_distance);
  }
}

/// Appends the points whose scores, or minima if there are no scores, are in [lower_limit, limit).
template <class T>
GANGLION_INLINE void collect_candidates(const ScoreArguments<T>& s, const RefineArguments<T>& r, Index row,
                                        T lower_limit, T limit, CandidateList& candidates) {
  const T* minima = s.minima + row * s.score_stride;
  Index count = candidates.count;
  for (Index first = 0; first < s.panel_count; first += 64) {
    std::uint64_t slot_mask = 0;
    for (Index i = std::min<Index>(first + 64, s.panel_count); i-- > first;) {
      slot_mask = slot_mask * 2 + (less_bits(load(minima + i * lanes<T>), limit) != 0);
    }
    for (; slot_mask != 0; slot_mask &= slot_mask - 1) {
      const Index panel_slot = first + std::countr_zero(slot_mask),
                  start = s.panel_indices[panel_slot] * panel_size<T>;
      std::uint64_t bits = s.scores ? 0 : mask_in_range(minima + panel_slot * lanes<T>, lower_limit, limit);
      GANGLION_UNROLL
      for (int j = 0; j < tile_packs; ++j) {
        bits |=
            s.scores
                ? mask_in_range(s.scores + row * s.score_stride + start + j * lanes<T>, lower_limit, limit)
                      << (j * lanes<T>)
            : j > 0 ? bits << lanes<T>
                    : 0;
      }
      for (; bits != 0; bits &= bits - 1) {
        const Index point = start + std::countr_zero(bits);
        candidates.rows[count] = static_cast<int>(row);
        candidates.point_indices[count] = static_cast<int>(point);
        count += point < s.point_count;
      }
      if (count + panel_size<T> < CandidateList::capacity) continue;
      candidates.count = std::exchange(count, 0);
      evaluate_candidates(r, candidates);
    }
  }
  candidates.count = count;
}

/// The minimum score, or with `second` an upper bound on the second smallest.
template <class T>
GANGLION_INLINE T find_min_score(const ScoreArguments<T>& s, Index row, bool second) {
  const T* minima = s.minima + row * s.score_stride;
  Pack<T> minimum = load(minima);
  for (Index i = 1; i < s.panel_count; ++i) minimum = min(minimum, load(minima + i * lanes<T>));
  const T score = reduce_min(minimum);
  return second ? reduce_min(if_less(Pack<T>(score), minimum, minimum, distance_sentinel<T>)) : score;
}

template <class T>
GANGLION_NOINLINE void search_exhaustively(const RefineArguments<T>& r, Index row) {
  const bool is_complete = r.present_counts[row] == r.codebook.column_count;
  r.matches[row] =
      r.finds_second ? Nearest<T>() : find_nearest(Target{}, r.codebook, r.rows.row(row), is_complete);
  for (Index point = 0; r.finds_second && point < r.codebook.point_count; ++point) {
    r.matches[row].insert(static_cast<int>(point),
                          compute_point_distance(Target{}, r.codebook, point, r.rows.row(row), is_complete));
  }
}

template <class T>
GANGLION_NOINLINE Index search_rows(Target, const ScoreArguments<T>& scoring,
                                    const RefineArguments<T>& refinement) {
  const ScoreArguments<T> s = scoring;
  const RefineArguments<T> r = refinement;
  if (s.panels) score_rows(scoring);
  GANGLION_UNINITIALIZED T limits[max_bound_rows];
  GANGLION_UNINITIALIZED CandidateList candidates;
  for (Index row = 0; row < s.rows; ++row) {
    if (s.panels && (r.scores_skip_nan || r.present_counts[row] == r.codebook.column_count)) {
      const T min_score = find_min_score(s, row, r.finds_second), offset = r.offsets[row];
      limits[row] = std::min(min_score + 4 * r.tolerance * (offset + std::abs(min_score + offset)) +
                                 2 * add_rounding_margin(T(0), r),
                             distance_sentinel<T>);
      r.matches[row] = {};
    } else {
      search_exhaustively(refinement, row);
      candidates.evaluated_count += r.codebook.point_count / 2;
      limits[row] = -distance_sentinel<T>;
    }
  }
  // Round 0 evaluates the points with the lowest scores. Their distances set the limit of round 1.
  for (int round = 0; round < 2; ++round) {
    for (Index row = 0; row < s.rows; ++row) {
      if (limits[row] == -distance_sentinel<T>) continue;
      T lower_limit = -distance_sentinel<T>, limit = limits[row];
      if (round == 1) {
        lower_limit = limit;
        limit = std::min(add_rounding_margin(r.finds_second ? r.matches[row].second_reduced_distance
                                                            : r.matches[row].reduced_distance,
                                             r) -
                             r.offsets[row],
                         distance_sentinel<T>);
      }
      if (lower_limit < limit) collect_candidates(s, refinement, row, lower_limit, limit, candidates);
    }
    evaluate_candidates(refinement, candidates);
  }
  return candidates.evaluated_count;
}
