// Decodes TensorProto and SparseTensorProto messages, with their external data.
#pragma once

#include <bit>

#include "ganglion/io/onnx/tensor.hpp"

namespace ganglion::detail::onnx {

class TensorReader {
 public:
  /// `model_path` is empty for a stream. `max_external_bytes` limits all external data files together.
  TensorReader(std::filesystem::path model_path, std::uint64_t max_external_bytes, ValueBudget& budget)
      : model_path_(std::move(model_path)), remaining_bytes_(max_external_bytes), budget_(budget) {}

  Tensor read_dense(const Message& message) {
    constexpr std::int64_t external_location = 1;
    Tensor result{static_cast<int>(message.integer(tensor::type)), read_dims(message, tensor::dims)};
    const std::string_view raw = message.integer(tensor::location) == external_location
                                     ? read_external_data(message)
                                     : message.string(tensor::raw);
    if (result.type == element::string) {
      result.strings = message.strings(tensor::strings);
    } else {
      decode_numbers(message, raw, result);
    }
    const Index expected = count_elements(to_shape(result.dims)).factor;
    const Index actual = result.size() + std::ssize(result.strings);
    require(actual == expected, "corrupt: the tensor ", excerpt(message.string(tensor::name)),
            " has a shape of ", expected, " values, and holds ", actual);
    budget_.consume(actual);
    return result;
  }

  Tensor read_sparse(const Message& message) {
    const Tensor values = read_dense(message.message(sparse::values));
    const Indices indices = read_dense(message.message(sparse::indices)).indices();
    Tensor result{values.type, read_dims(message, sparse::dims)};
    const Index size = count_elements(to_shape(result.dims)).factor;
    budget_.consume(size);
    result.values.resize(to_size(size));
    result.batch_exponents.resize(to_size(size));
    // Each value has either one linear index or one index for each axis.
    const Indices limits = indices.size() == values.values.size() ? Indices{size} : result.dims;
    require(values.type != element::string && indices.size() == values.values.size() * limits.size(),
            "corrupt: a sparse tensor has ", values.size(), " numbers and ", indices.size(), " indices");
    for (auto index = indices.begin(); const double value : values.values) {
      Index linear_index = 0;
      for (const Index limit : limits) {
        require_between("sparse tensor index", *index, 0, limit - 1);
        linear_index = linear_index * limit + *index++;
      }
      result.values[to_size(linear_index)] = value;
    }
    return result;
  }

 private:
  static Indices read_dims(const Message& message, Tag tag) {
    return make_tensor(element::int64, message.numbers<std::int64_t>(tag)).indices();
  }

  static double decode_float16(std::uint64_t bits) {
    const auto exponent = static_cast<int>(bits >> 10 & 31), mantissa = static_cast<int>(bits & 1023);
    require(exponent < 31, "expected finite float16 values");
    const double magnitude =
        exponent == 0 ? std::ldexp(mantissa, -24) : std::ldexp(mantissa + 1024, exponent - 25);
    return (bits >> 15 & 1) != 0 ? -magnitude : magnitude;
  }

  /// The value of an element from its bit pattern.
  static double decode_element(int type, std::uint64_t bits) {
    switch (type) {
      case element::float32:
        return static_cast<double>(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
      case element::float64: return std::bit_cast<double>(bits);
      case element::float16: return decode_float16(bits);
      case element::bfloat16: return decode_element(element::float32, bits << 16);
      case element::boolean: return bits != 0 ? 1 : 0;
      default: break;
    }
    const int bit_count = get_integer_bits(type), unused_bits = 64 - std::abs(bit_count);
    if (bit_count > 0) return static_cast<double>(bits << unused_bits >> unused_bits);
    return static_cast<double>(static_cast<std::int64_t>(bits << unused_bits) >> unused_bits);
  }

  static void decode_numbers(const Message& message, std::string_view raw, Tensor& result) {
    const int type = result.type;
    const auto element_bytes = to_size(type == element::float32   ? 4
                                       : type == element::float64 ? 8
                                       : type == element::float16 || type == element::bfloat16
                                           ? 2
                                           : (std::abs(get_integer_bits(type)) + 7) / 8);
    require(element_bytes > 0, "the ONNX data type ", type, " of the tensor ",
            excerpt(message.string(tensor::name)), " is not supported");
    require(raw.size() % element_bytes == 0, "corrupt: a tensor has ", raw.size(), " bytes for elements of ",
            element_bytes, " bytes");
    result.values.reserve(raw.size() / element_bytes);
    for (; !raw.empty(); raw.remove_prefix(element_bytes)) {
      char padded[8] = {};
      raw.copy(padded, element_bytes);
      result.push_back(decode_element(type, load_little_endian<std::uint64_t>(padded)));
    }
    if (type == element::float32) {
      for (const float value : message.numbers<float>(tensor::floats))
        result.push_back(static_cast<double>(value));
    } else if (type == element::float64) {
      for (const double value : message.numbers<double>(tensor::doubles)) result.push_back(value);
    } else {
      const Tag tag = type == element::int64                               ? tensor::int64s
                      : type == element::uint32 || type == element::uint64 ? tensor::uint64s
                                                                           : tensor::int32s;
      for (const std::int64_t bits : message.numbers<std::int64_t>(tag))
        result.push_back(decode_element(type, static_cast<std::uint64_t>(bits)));
    }
  }

  /// The file must be in the model's directory or below it, after symbolic links are resolved.
  const std::string& load_external_file(std::string_view location) {
    namespace fs = std::filesystem;
    const std::string subject = "the external data file " + excerpt(location);
    require(!model_path_.empty(), "the weights are in ", subject, "; load the model by its path");
    require(is_utf8(location), "corrupt: the name of ", subject, " is not UTF-8");
    std::error_code error;
    const fs::path directory = fs::absolute(model_path_, error).parent_path();
    const fs::path file =
        fs::weakly_canonical(directory / std::u8string(location.begin(), location.end()), error);
    const auto is_inside = [&](const fs::path& base) {
      return !base.empty() && std::ranges::mismatch(base, file).in1 == base.end();
    };
    require(is_inside(fs::canonical(directory, error)) ||
                is_inside(fs::canonical(model_path_, error).parent_path()),
            subject, " is outside the model's directory");
    require(fs::is_regular_file(file, error), subject, " is missing from the model's directory");
    const auto [entry, is_new] = external_files_.try_emplace(file);
    if (is_new) {
      entry->second = read_source(file, remaining_bytes_).bytes;
      remaining_bytes_ -= entry->second.size();
      budget_.add_file_bytes(entry->second.size());
    }
    return entry->second;
  }

  std::string_view read_external_data(const Message& message) {
    auto entries = message.entries(tensor::external);
    std::string_view bytes = load_external_file(entries["location"]);
    const auto parse_size = [&](const char* key, std::size_t size) {
      const std::string_view digits = entries[key];
      const char* end = std::to_address(digits.end());
      const auto parsed = std::from_chars(std::to_address(digits.begin()), end, size);
      require((digits.empty() || (parsed.ec == std::errc() && parsed.ptr == end)) && size <= bytes.size(),
              "the external data file ", excerpt(entries["location"]),
              " is truncated, or belongs to another model");
      return size;
    };
    bytes.remove_prefix(parse_size("offset", 0));
    return bytes.substr(0, parse_size("length", bytes.size()));
  }

  std::filesystem::path model_path_;
  std::uint64_t remaining_bytes_;
  ValueBudget& budget_;
  std::map<std::filesystem::path, std::string> external_files_;
};

}  // namespace ganglion::detail::onnx
