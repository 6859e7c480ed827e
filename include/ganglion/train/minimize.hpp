// The genetic algorithm under the training loop, for any cost.
#pragma once

#include "ganglion/optim/genetic.hpp"
#include "ganglion/train/train.hpp"

namespace ganglion {
namespace detail {

inline void check_minimize_arguments(const TrainOptions& options, bool has_cost) {
  check_options(options, "minimize", {});
  require(has_cost, "cost: expected a function, got an empty one");
}

template <class T>
class GeneticLearner final : public Learner {
 public:
  using Cost = typename Population<T>::Cost;
  using Store = std::function<void(const Vector<T>&)>;

  /// `store_best` is given the best parameters so far after each generation.
  static Report run(const Vector<T>& start, Cost cost, Store store_best, const Genetic& method,
                    const TrainOptions& options) {
    GeneticLearner learner(Population<T>(start, method, options.seed), std::move(cost),
                           std::move(store_best));
    return run_loop(learner, {text("genetic algorithm, population ", method.population), 500}, options);
  }

  EpochResult run_epoch(std::int64_t, std::int64_t) override {
    population_.run_generation(cost_);
    const auto& best = population_.best();
    if (best.cost == Population<T>::worst_cost) return {best.cost, {}, Stop::diverged};
    store_best_(best.genes);
    return {best.cost};
  }

 private:
  GeneticLearner(Population<T> population, Cost cost, Store store_best)
      : population_(std::move(population)), cost_(std::move(cost)), store_best_(std::move(store_best)) {}

  Population<T> population_;
  Cost cost_;
  Store store_best_;
};

}  // namespace detail

/// Searches around `parameters` for those of the lowest cost, and leaves them there. The cost is called on
/// this thread alone; a cost that is not finite ranks last. To maximize a fitness, return its negative.
template <class T>
Report minimize(Vector<T>& parameters, std::type_identity_t<std::function<double(const Vector<T>&)>> cost,
                const Genetic& method = {}, const TrainOptions& options = {}) {
  detail::check_minimize_arguments(options, static_cast<bool>(cost));
  return detail::run_or_restore(parameters, [&] {
    return detail::GeneticLearner<T>::run(
        parameters, std::move(cost), [&](const Vector<T>& best) { parameters = best; }, method, options);
  });
}

}  // namespace ganglion
