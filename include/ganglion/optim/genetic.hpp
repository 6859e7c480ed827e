// A real-valued genetic algorithm: tournaments, blend crossover, Gaussian mutation and an elite.
#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <vector>

#include "ganglion/core/check.hpp"
#include "ganglion/core/random.hpp"

namespace ganglion {

/// Searches with no gradient. An epoch is one generation.
struct Genetic {
  Index population = 100;
  Index elite = 2;         ///< The best members, which pass unchanged to the next generation.
  Index tournament = 3;    ///< A parent is the best of this many members, drawn at random.
  double crossover = 0.9;  ///< The probability that a child has two parents, not one.
  double mutation = 0.2;   ///< The probability that each of a child's values takes a random step.
  double spread = 1;       ///< The standard deviation of the first generation, and of the largest steps.
  Index renewal = 30;      ///< Restart after this many generations without progress; 0 for never.
};

namespace detail {

template <class T>
class Population {
 public:
  using Cost = std::function<double(const Vector<T>&)>;

  /// Stands for a cost that is not finite.
  static constexpr double worst_cost = std::numeric_limits<double>::max();

  struct Individual {
    Vector<T> genes;
    double cost = worst_cost;
  };

  Population(const Vector<T>& start, const Genetic& method, std::uint64_t seed)
      : method_(method), random_(seed), start_(start), best_{start} {
    require_at_least("parameters' size", start.size(), 1);
    require_finite_values("parameters", start.data(), start.size());
    require_between("population", method.population, 2,
                    std::max<Index>((Index{1} << 28) / (start.size() + 16), 2));
    require_between("elite", method.elite, 0, method.population - 1);
    require_between("tournament", method.tournament, 1, method.population);
    require_probability("crossover", method.crossover);
    require_probability("mutation", method.mutation);
    require_positive("spread", static_cast<T>(method.spread));
    require_at_least("renewal", method.renewal, 0);
    population_.assign(to_size(method.population), best_);
    children_ = population_;
  }

  /// The best member of all generations.
  const Individual& best() const { return best_; }

  void run_generation(const Cost& cost) {
    const bool is_restart =
        generation_ == 0 || (method_.renewal > 0 && stalled_generations_ >= method_.renewal);
    for (Index i = 0; i < method_.population; ++i) {
      Individual& child = children_[to_size(i)];
      // The elite come last, so that an equally good child outranks them and the search crosses plateaus.
      const Index rank = i - (method_.population - method_.elite);
      if (!is_restart && rank >= 0) {
        child = population_[to_size(rank)];
        continue;
      }
      if (is_restart) {
        sample_genes(child.genes, generation_ == 0 && i == 0 ? 0 : method_.spread);
      } else {
        create_offspring(child.genes);
      }
      child.cost = evaluate_cost(child.genes, cost);
    }
    population_.swap(children_);
    std::stable_sort(population_.begin(), population_.end(),
                     [](const Individual& a, const Individual& b) { return a.cost < b.cost; });

    const Individual& generation_best = population_.front();
    const bool has_improved =
        is_restart || generation_best.cost < reference_cost_ - min_improvement * std::abs(reference_cost_);
    if (has_improved) reference_cost_ = generation_best.cost;
    stalled_generations_ = has_improved ? 0 : stalled_generations_ + 1;
    if (generation_best.cost < best_.cost) best_ = generation_best;
    ++generation_;
  }

 private:
  static constexpr double min_improvement = 1e-3;

  static void require_probability(const char* name, double value) {
    require(is_finite(value) && value >= 0 && value <= 1, name, ": expected 0 to 1, got ", value);
  }

  static double evaluate_cost(const Vector<T>& genes, const Cost& cost) {
    for (const T gene : genes) {
      if (!is_finite(gene)) return worst_cost;
    }
    const double value = cost(genes);
    return is_finite(value) ? value : worst_cost;
  }

  void sample_genes(Vector<T>& genes, double spread) {
    for (Index i = 0; i < genes.size(); ++i) genes[i] = start_[i] + static_cast<T>(spread * random_.normal());
  }

  /// The members are in order of cost, so the lowest index wins.
  const Vector<T>& select_parent() {
    Index winner = method_.population;
    for (Index i = 0; i < method_.tournament; ++i)
      winner = std::min(winner, random_.below(method_.population));
    return population_[to_size(winner)].genes;
  }

  void create_offspring(Vector<T>& genes) {
    const Vector<T>& first_parent = select_parent();
    const Vector<T>& second_parent = random_.uniform() < method_.crossover ? select_parent() : first_parent;
    // Each child has its own size of step, over six decades: some explore and some refine, with no schedule.
    const double step = method_.spread * std::pow(10.0, random_.uniform(-6, 0));
    for (Index i = 0; i < genes.size(); ++i) {
      genes[i] =
          first_parent[i] + static_cast<T>(random_.uniform(-0.5, 1.5)) * (second_parent[i] - first_parent[i]);
      if (random_.uniform() < method_.mutation) genes[i] += static_cast<T>(step * random_.normal());
    }
  }

  Genetic method_;
  Random random_;
  Vector<T> start_;
  Individual best_;
  std::vector<Individual> population_, children_;
  std::int64_t generation_ = 0, stalled_generations_ = 0;
  double reference_cost_ = 0;  ///< The best cost at the last improvement.
};

}  // namespace detail
}  // namespace ganglion
