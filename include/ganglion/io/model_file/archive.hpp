// How a type describes its part of a model file. It lists its fields once, for both Reader and Writer:
//
//   template <class Archive>
//   void visit_fields(Archive& archive, Axis& axis) {
//     archive("min", axis.min)("max", axis.max);
//     archive.visit_since(2, "discrete", axis.discrete, false);  // false in a version 1 file.
//   }
//
// A field is a bool, a number (an integer must not be negative), a string, an Eigen matrix, an enumeration,
// a struct with visit_fields(), or a std::vector or std::optional of these.
#pragma once

#include <optional>
#include <vector>

#include "ganglion/core/check.hpp"
#include "ganglion/core/enumeration.hpp"
#include "ganglion/core/names.hpp"

namespace ganglion::detail {

/// A model's state as plain fields. To make a type with a `Scalar` saveable, specialize this with a `kind`, a
/// default constructor, a constructor from the model, visit_fields(archive) and build_model(). The last must
/// check all sizes against the stored tables before it allocates a model of those sizes.
/// If the type has names(), they are saved too.
template <class Model>
struct Stored;

/// visit_fields() may be a member.
template <class Archive, class Value>
  requires requires(Archive& archive, Value& value) { value.visit_fields(archive); }
void visit_fields(Archive& archive, Value& value) {
  value.visit_fields(archive);
}

template <class Archive>
void visit_fields(Archive& archive, Names& names) {
  archive("inputs", names.inputs)("outputs", names.outputs)("classes", names.classes);
}

template <class Value>
concept ListField = std::is_same_v<Value, std::vector<typename Value::value_type>>;

template <class Value>
concept OptionalField = std::is_same_v<Value, std::optional<typename Value::value_type>>;

template <class Value>
concept TableField = std::is_base_of_v<Eigen::EigenBase<Value>, Value>;

}  // namespace ganglion::detail
