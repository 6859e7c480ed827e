#pragma once

#include <utility>
#include <vector>

#include "ganglion/models/mlp/train.hpp"

namespace ganglion {

/// What search_hidden_size() found.
struct SizeSearch {
  Index size = 0;                           ///< The chosen number of units in each hidden layer.
  Report report{};                          ///< Of the chosen network.
  std::vector<Index> sizes{};               ///< Those that were tried, in order.
  std::vector<double> validation_losses{};  ///< One for each.
};

/// Replaces `net` by a trained network of the same structure whose hidden layers have the best of the
/// ascending `sizes`. A larger size must lower the validation loss by 2% to be chosen,
/// and the search ends after three that do not. By default a fifth of the rows are for validation. If the
/// search is cancelled, a trained `net` stays as it is.
template <class T>
SizeSearch search_hidden_size(Mlp<T>& net, const DenseData auto& X, const DenseData auto& Y,
                              TrainOptions options = {},
                              const std::vector<Index>& sizes = {1, 2, 4, 8, 16, 32, 64, 128}) {
  detail::require(net.layers() > 1, "net: expected a hidden layer, got none");
  detail::require(!sizes.empty() && std::ranges::is_sorted(sizes),
                  "sizes: expected an ascending list of at least one");
  if (!options.validation.has_rows() && !options.validation.fraction()) options.validation = 0.2;
  detail::require(options.validation.fraction().value_or(1) != 0,
                  "validation: expected some rows to compare sizes on, got 0");

  constexpr double min_improvement = 0.02;
  constexpr int max_rejected = 3;
  const auto make_network = [&](Index size) {
    std::vector<Index> shape = net.sizes();
    std::fill(shape.begin() + 1, shape.end() - 1, size);
    Mlp<T> network(shape, net.options());
    network.set_names(net.names());
    return network;
  };
  detail::require_at_least("sizes", sizes.front(), 1);
  detail::WidthSearch search{.widths = sizes,
                             .min_improvement = min_improvement,
                             .max_rejected = max_rejected,
                             .prefers_wider = false};
  Mlp<T> widest = make_network(sizes.back());
  SizeSearch result{.size = net.sizes()[1],
                    .report = train(widest, X, Y, detail::AutomaticMethod{&search}, options)};
  result.sizes.assign(sizes.begin(), sizes.begin() + std::ssize(search.losses));
  result.validation_losses = search.losses;
  if (search.best_width == 0 || (result.report.stop == Stop::cancelled && !net.is_untrained())) return result;

  result.size = search.best_width;
  Mlp<T> best = make_network(result.size);
  const detail::Network<T>& source = get_impl(widest);
  get_impl(best) = detail::make_subnetwork(source, result.size);
  detail::embed_parameters(source, source.parameters, get_impl(best));
  get_impl(best).prior = source.prior;
  net = std::move(best);
  return result;
}

}  // namespace ganglion
