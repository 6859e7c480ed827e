// The archive that fills fields from a parsed model file.
#pragma once

#include <limits>

#include "ganglion/io/model_file/archive.hpp"
#include "ganglion/io/model_file/document.hpp"

namespace ganglion::detail {

/// What the start of a file says about how to read the rest.
struct FileHeader {
  std::int64_t version = 0;
  bool has_doubles = false;  ///< Whether binary tables hold doubles instead of floats.
};

/// Its errors give the path of the field, as in "model.layers[1].weights".
class Reader {
 public:
  Reader(const Source& source, const Node& node, FileHeader header, std::string path = "")
      : source_(source), node_(node), header_(header), path_(std::move(path)) {}

  template <class Value>
  Reader& operator()(const char* key, Value& value) {
    open_member(key).read_value(value);
    return *this;
  }

  /// A key that files have from `version` on. An older file gives `default_value`.
  template <class Value>
  Reader& visit_since(int version, const char* key, Value& value, const Value& default_value) {
    if (header_.version >= version) return (*this)(key, value);
    value = default_value;
    return *this;
  }

 private:
  template <class... Parts>
  void expect(bool condition, const Parts&... expected) const {
    source_.require(condition, "corrupted: ", path_, path_.empty() ? "" : ": ", "expected ", expected...);
  }

  Reader open_member(const char* key) const {
    const Node* member = node_.find_member(key);
    expect(member != nullptr, "an object with the key \"", key, '"');
    return {source_, *member, header_, path_.empty() ? key : path_ + '.' + key};
  }

  /// A value of the same type is not converted, which keeps a subnormal in any floating-point mode.
  template <class Number, class FileNumber>
  Number convert_real(FileNumber value) const {
    constexpr auto max_value = static_cast<double>(std::numeric_limits<Number>::max());
    expect(is_finite(value) && std::abs(static_cast<double>(value)) <= max_value, "finite numbers, got ",
           value);
    return static_cast<Number>(value);
  }

  template <class Number>
  Number read_number(const Node& node) const {
    const auto* integer = std::get_if<std::uint64_t>(&node.value);
    if constexpr (std::is_floating_point_v<Number>) {
      const auto* real = std::get_if<double>(&node.value);
      expect(real != nullptr || integer != nullptr, "a number");
      return convert_real<Number>(real ? *real : static_cast<double>(*integer));
    } else {
      constexpr auto max_value = static_cast<std::uint64_t>(std::numeric_limits<Number>::max());
      expect(integer != nullptr && *integer <= max_value, "an integer from 0 to ", max_value);
      return static_cast<Number>(*integer);
    }
  }

  template <class Value>
  void read_value(Value& value) {
    if constexpr (std::is_enum_v<Value>) {
      std::string name;
      read_value(name);
      constexpr auto names = enumerator_names(Value{});
      const auto match = std::find(names.begin(), names.end(), name);
      expect(match != names.end(), "a name such as \"", names[0], "\", got ", excerpt(name));
      value = static_cast<Value>(match - names.begin());
    } else if constexpr (std::is_same_v<Value, bool>) {
      expect(std::holds_alternative<bool>(node_.value), "true or false");
      value = std::get<bool>(node_.value);
    } else if constexpr (std::is_arithmetic_v<Value>) {
      value = read_number<Value>(node_);
    } else if constexpr (std::is_same_v<Value, std::string>) {
      const auto* string = node_.get_if<std::string>();
      expect(string != nullptr && is_utf8(*string), "a UTF-8 string");
      value = *string;
    } else if constexpr (OptionalField<Value>) {
      std::holds_alternative<std::monostate>(node_.value) ? value.reset() : read_value(value.emplace());
    } else if constexpr (ListField<Value>) {
      const auto* array = node_.get_if<Node::Array>();
      expect(array != nullptr, "an array");
      value.clear();
      for (const Node& item : *array) {
        Reader item_reader(source_, item, header_, path_ + '[' + std::to_string(value.size()) + ']');
        item_reader.read_value(value.emplace_back());
      }
    } else if constexpr (TableField<Value>) {
      Matrix<typename Value::Scalar> table = read_table<typename Value::Scalar>();
      expect(Value::ColsAtCompileTime != 1 || table.cols() == 1, "one column, got ", table.cols());
      value = std::move(table);
    } else {
      visit_fields(*this, value);
    }
  }

  template <class Number>
  Matrix<Number> read_table() {
    std::vector<std::int32_t> shape;
    (*this)("shape", shape);
    const Node& values = open_member("values").node_;
    const auto* array = values.get_if<Node::Array>();
    const auto* bytes = values.get_if<Node::Bytes>();
    expect(shape.size() == 2 && (array != nullptr || bytes != nullptr),
           "a shape of two sizes, and an array of values");
    const std::size_t real_size = header_.has_doubles ? sizeof(double) : sizeof(float);
    const std::size_t value_size = std::is_floating_point_v<Number> ? real_size : sizeof(Number);
    const std::size_t count = array ? array->size() : bytes->size() / value_size;
    expect(std::cmp_equal(std::int64_t{shape[0]} * shape[1], count) &&
               (array || bytes->size() % value_size == 0),
           shape[0], " x ", shape[1], " values, got ", count);

    Matrix<Number> table(shape[0], shape[1]);
    for (std::size_t i = 0; i < count; ++i)
      table.data()[i] =
          array ? read_number<Number>((*array)[i]) : load_number<Number>(&(*bytes)[i * value_size]);
    return table;
  }

  template <class Number>
  Number load_number(const std::uint8_t* bytes) const {
    if constexpr (std::is_floating_point_v<Number>) {
      return header_.has_doubles ? convert_real<Number>(load_little_endian<double>(bytes))
                                 : convert_real<Number>(load_little_endian<float>(bytes));
    } else {
      return load_little_endian<Number>(bytes);
    }
  }

  const Source& source_;
  const Node& node_;
  FileHeader header_;
  std::string path_;
};

}  // namespace ganglion::detail
