// train(), for every model.
#pragma once

#include "ganglion/train/loop.hpp"
#include "ganglion/train/training_data.hpp"

namespace ganglion {
namespace detail {

/// Each model specializes this with `is_supervised`, its `DefaultMethod`, and for each of its methods
/// `static Report train(Model&, const Dataset<T>&, const Method&, const TrainOptions&)`.
template <class Model>
struct Trainer;

/// A supervised model that also trains on X alone says so with `is_unsupervised`.
template <class Model>
concept TrainsWithoutTargets = !Trainer<Model>::is_supervised || Trainer<Model>::is_unsupervised;

template <class Model, class Method>
concept TrainsWith =
    requires(Model& model, const Dataset<typename Model::Scalar>& data, const Method& method) {
      Trainer<Model>::train(model, data, method, TrainOptions());
    };

/// What can stand for a method among train()'s arguments.
template <class Method>
concept MethodArgument = !DenseData<Method> && !std::same_as<Method, TrainOptions>;

/// Calls run(), and restores `impl` if that throws. A model whose accessors return views of its memory
/// defines `restore(const Impl&)`, which keeps that memory where it is.
auto run_or_restore([[maybe_unused]] auto& impl, const auto& run) {
#if GANGLION_EXCEPTIONS
  auto backup = impl;
  try {
    return run();
  } catch (...) {
    if constexpr (requires { impl.restore(backup); }) {
      impl.restore(backup);
    } else {
      impl = std::move(backup);
    }
    throw;
  }
#else
  return run();
#endif
}

/// The data, copied if they are the model's own memory. A model whose accessors expose its memory defines
/// `exposes(const T* address)`.
template <class Model, class T>
Dataset<T> detach_from_model(const Model& model, const Dataset<T>& data) {
  if constexpr (const auto& impl = get_impl(model); requires { impl.exposes(data.tables().inputs.data); }) {
    if (impl.exposes(data.tables().inputs.data) ||
        (data.has_targets() && impl.exposes(data.tables().targets.values->data)))
      return Dataset<T>(data.copy_tables());
  }
  return data;
}

template <class Model, class Method>
GANGLION_NOINLINE Report train_model(Model& model, const Dataset<typename Model::Scalar>& data,
                                     const Method& method, const TrainOptions& options) {
  const kernel::InstructionSetScope scope(agree_on_instruction_set(options.cluster));
  return run_or_restore(get_impl(model), [&] {
    return Trainer<Model>::train(model, detach_from_model(model, data), method, options);
  });
}

/// A Dataset that reads a call's arguments in place.
template <class T>
Dataset<T> borrow_data(const DenseData auto& X, const DenseData auto&... Y) {
  return Dataset<T>(DataTables<T>{SharedView<T>(X), TargetTable<T>(Y...)});
}

}  // namespace detail

/// Trains a model on a Dataset with the given method. If an exception leaves the call, the model is as it
/// was.
template <NeuralModel Model, detail::MethodArgument Method>
Report train(Model& model, const Dataset<typename Model::Scalar>& data, const Method& method,
             const TrainOptions& options = {}) {
  if constexpr (detail::TrainsWith<Model, Method>) {
    return detail::train_model(model, data, method, options);
  } else {
    static_assert(detail::TrainsWith<Model, Method>, "ganglion: this model does not train with this method");
    return {};
  }
}

/// The same with the model's default method, which the report names.
template <NeuralModel Model>
Report train(Model& model, const Dataset<typename Model::Scalar>& data, const TrainOptions& options = {}) {
  return train(model, data, typename detail::Trainer<Model>::DefaultMethod{}, options);
}

/// Trains on the rows of X, which are read in place. Y holds one row of targets for each, or integer labels
/// from 0.
template <NeuralModel Model, detail::MethodArgument Method>
Report train(Model& model, const DenseData auto& X, const DenseData auto& Y, const Method& method,
             const TrainOptions& options = {}) {
  static_assert(detail::Trainer<Model>::is_supervised,
                "ganglion: this model trains on X alone, without targets");
  return train(model, detail::borrow_data<typename Model::Scalar>(X, Y), method, options);
}

template <NeuralModel Model>
Report train(Model& model, const DenseData auto& X, const DenseData auto& Y,
             const TrainOptions& options = {}) {
  return train(model, X, Y, typename detail::Trainer<Model>::DefaultMethod{}, options);
}

/// Trains a model that needs no targets on the rows of X.
template <NeuralModel Model, detail::MethodArgument Method>
Report train(Model& model, const DenseData auto& X, const Method& method, const TrainOptions& options = {}) {
  static_assert(detail::TrainsWithoutTargets<Model>, "ganglion: this model needs targets or labels after X");
  return train(model, detail::borrow_data<typename Model::Scalar>(X), method, options);
}

template <NeuralModel Model>
Report train(Model& model, const DenseData auto& X, const TrainOptions& options = {}) {
  return train(model, X, typename detail::Trainer<Model>::DefaultMethod{}, options);
}

}  // namespace ganglion

/// An entry of a GANGLION_INSTANTIATE list, in namespace ganglion::detail.
#define GANGLION_TRAINING(PREFIX, T, Model, Method) \
  PREFIX Report train_model(Model<T>&, const Dataset<T>&, const Method&, const TrainOptions&);
