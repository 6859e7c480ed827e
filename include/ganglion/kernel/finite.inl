template <class T>
bool all_finite(Target, const T* values, Index count) {
  FiniteCheck<T> check;
  for (Index i = 0; i < count; i += lanes<T>) check.add(load(values + i, count - i));
  return check.all_finite();
}
