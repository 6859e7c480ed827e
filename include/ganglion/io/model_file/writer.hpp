// The archive that passes fields to an Encoder.
#pragma once

#include "ganglion/io/model_file/archive.hpp"
#include "ganglion/io/model_file/encoder.hpp"

namespace ganglion::detail {

/// Rejects each value that Reader would reject.
class Writer {
 public:
  /// With a null `encoder` it only counts keys, since MessagePack puts that count before an object.
  explicit Writer(Encoder* encoder) : encoder_(encoder) {}

  template <class Value>
  Writer& operator()(const char* key, Value& value) {
    ++key_count_;
    if (encoder_ != nullptr) {
      encoder_->write_key(key);
      write_value(key, value);
    }
    return *this;
  }

  template <class Value>
  Writer& visit_since(int /*version*/, const char* key, Value& value, const Value& /*default_value*/) {
    return (*this)(key, value);
  }

  template <class Value>
  void write_value(const char* key, Value& value) {
    if constexpr (std::is_enum_v<Value>) {
      constexpr auto names = enumerator_names(Value{});
      require_between(key, static_cast<int>(value), 0, std::ssize(names) - 1);
      encoder_->write_string(names[static_cast<std::size_t>(value)]);
    } else if constexpr (std::is_same_v<Value, bool>) {
      encoder_->write_bool(value);
    } else if constexpr (std::is_arithmetic_v<Value>) {
      if constexpr (std::is_floating_point_v<Value>) require_finite_number(key, value);
      if constexpr (std::signed_integral<Value>) require_at_least(key, value, 0);
      encoder_->write_number(value);
    } else if constexpr (std::is_same_v<Value, std::string>) {
      if (!is_utf8(value)) fail(key, ": expected UTF-8, got ", excerpt(value));
      encoder_->write_string(value);
    } else if constexpr (OptionalField<Value>) {
      value ? write_value(key, *value) : encoder_->write_null();
    } else if constexpr (ListField<Value>) {
      encoder_->begin_array(value.size());
      for (auto& item : value) write_value(key, item);
      encoder_->end_array();
    } else if constexpr (TableField<Value>) {
      write_table(key, value);
    } else {
      Writer counter(nullptr);
      visit_fields(counter, value);
      encoder_->begin_object(counter.key_count_);
      visit_fields(*this, value);
      encoder_->end_object();
    }
  }

 private:
  template <class Table>
  void write_table(const char* key, const Table& table) {
    using Number = Table::Scalar;
    if constexpr (!Table::IsRowMajor && !Table::IsVectorAtCompileTime) {
      write_table(key, Matrix<Number>(table));
    } else {
      if constexpr (std::is_floating_point_v<Number>) require_finite_values(key, table.data(), table.size());
      std::vector<Index> shape{table.rows(), table.cols()};
      encoder_->begin_object(2);
      (*this)("shape", shape);
      encoder_->write_key("values");
      encoder_->write_values(std::span(table.data(), to_size(table.size())));
      encoder_->end_object();
    }
  }

  Encoder* encoder_;
  std::size_t key_count_ = 0;
};

}  // namespace ganglion::detail
