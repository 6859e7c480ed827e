template <class T>
void update(Target, const Update<T>& step, const T* gradient, T* parameters, T* first_moment,
            T* second_moment, Index count) {
  const Update<T> u = step;
  for (Index i = 0; i < count; i += lanes<T>) {
    const Pack<T> w = load(parameters + i), g = fma(w, u.decay, load(gradient + i));
    Pack<T> direction = g;
    if (u.rule == UpdateRule::adam) {
      const Pack<T> mean = fma(load(first_moment + i) - g, u.beta1, g);
      const Pack<T> square = fma(load(second_moment + i), u.beta2, g * g * (1 - u.beta2));
      store(first_moment + i, mean, count - i);
      store(second_moment + i, square, count - i);
      direction = mean / (sqrt(square) + u.epsilon);
    } else if (u.rule != UpdateRule::plain) {
      const Pack<T> velocity = fma(load(first_moment + i), u.beta1, g);
      store(first_moment + i, velocity, count - i);
      direction = u.rule == UpdateRule::nesterov ? fma(velocity, u.beta1, g) : velocity;
    }
    store(parameters + i, fma(direction, -u.rate, w * u.shrink), count - i);
  }
}
