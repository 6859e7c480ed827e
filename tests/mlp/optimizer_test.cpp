#include "mlp/oracle.hpp"
#include "support/allocations.hpp"

TEST_CASE("a workspace gives the gradients of a custom loss in the user's units") {
  auto [X, Y] = oracle::make_wave<double>(7, 3, 2);
  X = 4 * X.array() + 10;
  Y = 3 * Y.array() - 1;
  for (const std::vector<Index>& sizes : {std::vector<Index>{3, 5, 4, 2}, {3, 1, 2}, {3, 2}}) {
    gn::Mlp<double> net(sizes, {.hidden = Activation::gelu, .gains = true});
    if (GENERATE(false, true)) gn::train(net, X, Y, gn::Adam{}, {.epochs = 2});
    // E is the sum of sin(y).
    const auto compute_loss = [](const gn::Mlp<double>& model, const MatrixD& inputs) {
      return oracle::predict(model, inputs).array().sin().sum();
    };
    gn::BackpropWorkspace workspace(net, 9);
    const auto& outputs = workspace.run_forward(net, Eigen::MatrixXd(X));
    CHECK(test::distance(outputs, oracle::predict(net, X)) < 1e-12);
    workspace.run_backward(net, outputs.array().cos());

    constexpr double step = 1e-6;
    Eigen::VectorXd parameter_gradient = Eigen::VectorXd::Zero(net.parameter_count());
    MatrixD input_gradient = MatrixD::Zero(7, 3);
    for (const double sign : {1, -1}) {
      for (Index i = 0; i < net.parameter_count(); ++i) {
        gn::Mlp<double> perturbed = net;
        perturbed.set_parameters(net.parameters() +
                                 sign * step * Eigen::VectorXd::Unit(net.parameter_count(), i));
        parameter_gradient[i] += sign * compute_loss(perturbed, X) / (2 * step);
      }
      for (Index k = 0; k < X.size(); ++k) {
        MatrixD perturbed = X;
        perturbed.data()[k] += sign * step;
        input_gradient.data()[k] += sign * compute_loss(net, perturbed) / (2 * step);
      }
    }
    CHECK(test::distance(workspace.parameter_gradient(), parameter_gradient) < 1e-5);
    CHECK(test::distance(workspace.input_gradient(), input_gradient) < 1e-7);
    CHECK(test::distance(workspace.layer_deltas(net.layers() - 1), outputs.array().cos()) < 1e-15);
    const MatrixD weight_gradient = X.transpose().lazyProduct(workspace.layer_deltas(0));
    CHECK(test::distance(weight_gradient.reshaped<Eigen::RowMajor>(),
                         parameter_gradient.head(weight_gradient.size())) < 1e-5);
  }
}

TEST_CASE("Adam written by hand through the workspace matches apply_gradient, learn_batch and train") {
  // More rows than the method's batch of 32 take the path that accumulates the gradient.
  const Index row_count = GENERATE(20, 75);
  const auto [X, Y] = oracle::make_wave<double>(row_count, 3, 2);
  gn::Mlp<double> by_hand({3, 9, 2}), applied = by_hand, learned = by_hand, trained = by_hand;
  gn::BackpropWorkspace workspace(by_hand, row_count);
  gn::Optimizer applying(applied, gn::Adam{.rate = 0.01}), learning = applying;
  Eigen::ArrayXd m = Eigen::ArrayXd::Zero(by_hand.parameter_count()), v = m;
  for (int step = 1; step <= 10; ++step) {
    workspace.run_backward(by_hand, (workspace.run_forward(by_hand, X) - Y) / row_count);
    const Eigen::ArrayXd g = workspace.parameter_gradient();
    m = 0.9 * m + 0.1 * g;
    v = 0.999 * v + 0.001 * g * g;
    by_hand.set_parameters(by_hand.parameters().array() -
                           0.01 * m / (1 - std::pow(0.9, step)) /
                               ((v / (1 - std::pow(0.999, step))).sqrt() + 1e-8));

    workspace.run_backward(applied, (workspace.run_forward(applied, X) - Y) / row_count);
    applying.apply_gradient(applied, workspace);
    const double expected_loss = gn::loss(learned, X, Y);
    CHECK(learning.learn_batch(learned, Eigen::MatrixXd(X), Y) == Approx(expected_loss).epsilon(1e-12));
  }
  gn::train(trained, X, Y, gn::Adam{.rate = 0.01, .batch = row_count}, {.epochs = 10, .scale = false});
  for (const gn::Mlp<double>* net : {&applied, &learned, &trained})
    CHECK(test::distance(net->parameters(), by_hand.parameters()) < 1e-12);
  CHECK(learning.step_count() == 10);
  CHECK(!learned.has_scaling());
}

TEST_CASE("an optimizer's step on one sample equals Mlp::learn, within a stored scaling too") {
  auto [X, Y] = oracle::make_wave<double>(20, 2, 3);
  X = 50 * X.array() + 100;
  const Eigen::VectorXi labels = oracle::make_three_classes<double>(Y);
  const bool is_classifier = GENERATE(false, true);
  gn::Mlp<double> net({2, 4, 3}, {.output = is_classifier ? Activation::softmax : Activation::linear});
  is_classifier ? gn::train(net, X, labels, gn::Adam{}, {.epochs = 1})
                : gn::train(net, X, Y, gn::Adam{}, {.epochs = 1});
  gn::Mlp<double> expected = net;
  gn::Optimizer descent(net, gn::GradientDescent{.rate = 1});
  descent.set_rate(0.1);
  is_classifier ? descent.learn_sample(net, X.row(3), labels[3])
                : descent.learn_sample(net, X.row(3), Y.row(3));
  is_classifier ? expected.learn(X.row(3), labels[3], 0.1) : expected.learn(X.row(3), Y.row(3), 0.1);
  CHECK(test::distance(net.predict(X), expected.predict(X)) < 1e-13);
}

TEST_CASE("a workspace and an optimizer do not allocate after construction") {
  const auto [X, Y] = oracle::make_wave<float>(100, 5, 3);
  const Eigen::MatrixXf column_major = X;
  const std::vector<std::int64_t> labels(8, 2);
  gn::Mlp<float> net({5, 300, 7, 3}, {.hidden = Activation::silu, .gains = true});
  gn::train(net, X, Y, gn::Adam{}, {.epochs = 1});
  gn::BackpropWorkspace workspace(net, 8);
  gn::Optimizer adam(net, gn::AdamW{});
  CHECK(test::count_allocations([&] {
          const auto& outputs = workspace.run_forward(net, 2 * column_major.topRows(8));
          workspace.run_backward(net, outputs - Y.topRows(8));
          workspace.input_gradient();
          adam.apply_gradient(net, workspace);
          adam.learn_batch(net, column_major, Y);
          adam.learn_batch(net, X.topRows(8).array() + 1, labels);
          adam.learn_sample(net, column_major.row(0), 1);
        }) == 0);
}

TEST_CASE("misuse of a workspace or an optimizer is an error that changes nothing") {
  const auto [X, Y] = oracle::make_wave<float>(4, 2, 1);
  gn::Mlp<float> net({2, 3, 1}), other({2, 3, 1}, {.hidden = Activation::relu});
  gn::BackpropWorkspace workspace(net, 3);
  gn::Optimizer adam(net, gn::Adam{});
  CHECK_ERROR("max_batch_size", gn::BackpropWorkspace(net, 0));
  CHECK_ERROR("set_rate", gn::Optimizer(net, gn::Adam{.schedule = gn::Schedule::cosine()}));
  CHECK_ERROR("beta2", gn::Optimizer(net, gn::Adam{.beta2 = 1}));
  CHECK_ERROR("run_forward", workspace.run_backward(net, Y));
  CHECK_ERROR("1 to 3, got 4", workspace.run_forward(net, X));
  CHECK_ERROR("constructed for", workspace.run_forward(other, X.topRows(3)));
  workspace.run_forward(net, X.topRows(3));
  CHECK_ERROR("run_backward", workspace.parameter_gradient());
  CHECK_ERROR("run_backward", adam.apply_gradient(net, workspace));
  CHECK_ERROR("3 x 1", workspace.run_backward(net, Y));
  CHECK_ERROR("output_gradient", workspace.run_backward(net, Eigen::Vector3f(0, test::nan<float>(), 0)));
  CHECK_ERROR("layer", workspace.layer_outputs(2));
  CHECK_ERROR("constructed for", adam.learn_batch(other, X, Y));
  CHECK_ERROR("Y: expected finite", adam.learn_batch(net, X, Eigen::Vector4f::Constant(test::nan<float>())));
  CHECK_ERROR("finite loss", adam.learn_batch(net, X, Eigen::Vector4f::Constant(1e30F)));
  CHECK(net.is_untrained());
  CHECK(adam.step_count() == 0);
}
