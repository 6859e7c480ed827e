// Protocol Buffers over protozero, with the wire types checked, and ONNX's field numbers.
#pragma once

#include "ganglion/core/names.hpp"
#include "ganglion/io/little_endian.hpp"
#include "ganglion/io/source.hpp"

#if !GANGLION_EXCEPTIONS
#error "ganglion: ONNX needs exceptions, because protozero does"
#endif

#include <map>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <vector>

namespace ganglion::detail::onnx {

using Tag = protozero::pbf_tag_type;

// clang-format off
namespace model { enum : Tag { ir_version = 1, producer = 2, graph = 7, opset = 8, metadata = 14 }; }
namespace opset { enum : Tag { domain = 1, version = 2 }; }
namespace entry { enum : Tag { key = 1, value = 2 }; }
namespace graph { enum : Tag { node = 1, name = 2, initializer = 5, input = 11, output = 12, sparse_initializer = 15 }; }
namespace node { enum : Tag { input = 1, output = 2, op = 4, attribute = 5, domain = 7 }; }
namespace attribute {
enum : Tag { name = 1, real = 2, integer = 3, string = 4, tensor = 5, reals = 7, integers = 8, strings = 9, type = 20,
             sparse_tensor = 22 };
}
namespace attribute_type {
enum : int { real = 1, integer = 2, string = 3, tensor = 4, reals = 6, integers = 7, strings = 8, sparse_tensor = 11 };
}
namespace tensor {
enum : Tag { dims = 1, type = 2, floats = 4, int32s = 5, strings = 6, int64s = 7, name = 8, raw = 9, doubles = 10,
             uint64s = 11, external = 13, location = 14 };
}
namespace sparse { enum : Tag { values = 1, indices = 2, dims = 3 }; }
namespace value { enum : Tag { name = 1, type = 2, tensor_type = 1, element = 1, shape = 2, dim = 1, size = 1, symbol = 2 }; }
namespace element {
enum : int { float32 = 1, uint8 = 2, int8 = 3, uint16 = 4, int16 = 5, int32 = 6, int64 = 7, string = 8, boolean = 9,
             float16 = 10, float64 = 11, uint32 = 12, uint64 = 13, bfloat16 = 16 };
}
// clang-format on

/// The maximum size of a Protocol Buffers message.
inline constexpr std::uint64_t max_file_bytes = (std::uint64_t{2} << 30) - 1;

/// The metadata key prefix of each list of names. The keys are "ganglion.inputs.0" and so on.
inline constexpr std::pair<const char*, std::vector<std::string> Names::*> name_lists[] = {
    {"ganglion.inputs.", &Names::inputs},
    {"ganglion.outputs.", &Names::outputs},
    {"ganglion.classes.", &Names::classes}};

/// The maximum length of a repeated string or message field.
inline constexpr std::size_t max_entries = 1'000'000;

/// A non-owning view of a serialized message. If a singular field repeats, its last value is used.
class Message {
 public:
  explicit Message(std::string_view bytes = "") : bytes_(bytes) {}

  std::vector<std::string_view> strings(Tag tag) const {
    std::vector<std::string_view> values;
    for (protozero::pbf_reader reader(bytes_.data(), bytes_.size()); reader.next(tag);) {
      require(values.size() < max_entries, "expected at most ", max_entries, " entries in a list");
      values.push_back(read_bytes(reader));
    }
    return values;
  }

  std::string_view string(Tag tag) const {
    const std::vector<std::string_view> values = strings(tag);
    return values.empty() ? "" : values.back();
  }

  bool has_field(Tag tag) const { return !strings(tag).empty(); }
  Message message(Tag tag) const { return Message(string(tag)); }

  /// A list of int64, float or double, packed or not.
  template <class Number>
  std::vector<Number> numbers(Tag tag) const {
    using Wire = protozero::pbf_wire_type;
    constexpr Wire unpacked = std::is_integral_v<Number> ? Wire::varint
                              : sizeof(Number) == 4      ? Wire::fixed32
                                                         : Wire::fixed64;
    std::vector<Number> values;
    for (protozero::pbf_reader reader(bytes_.data(), bytes_.size()); reader.next(tag);) {
      if (reader.wire_type() == unpacked) {
        if constexpr (unpacked == Wire::varint) values.push_back(reader.get_int64());
        if constexpr (unpacked == Wire::fixed32) values.push_back(reader.get_float());
        if constexpr (unpacked == Wire::fixed64) values.push_back(reader.get_double());
      } else if constexpr (unpacked == Wire::varint) {
        require_length_delimited(reader);
        for (const std::int64_t number : reader.get_packed_int64()) values.push_back(number);
      } else {
        const std::string_view packed = read_bytes(reader);
        require(packed.size() % sizeof(Number) == 0, "corrupt: a packed list of numbers is truncated");
        for (std::size_t i = 0; i < packed.size(); i += sizeof(Number))
          values.push_back(load_little_endian<Number>(&packed[i]));
      }
    }
    return values;
  }

  template <class Number>
  Number number(Tag tag, Number fallback) const {
    const std::vector<Number> values = numbers<Number>(tag);
    return values.empty() ? fallback : values.back();
  }

  std::int64_t integer(Tag tag, std::int64_t fallback = 0) const { return number(tag, fallback); }

  /// A repeated StringStringEntryProto field.
  std::map<std::string_view, std::string_view> entries(Tag tag) const {
    std::map<std::string_view, std::string_view> values;
    for (const std::string_view bytes : strings(tag))
      values[Message(bytes).string(entry::key)] = Message(bytes).string(entry::value);
    return values;
  }

 private:
  static void require_length_delimited(const protozero::pbf_reader& reader) {
    require(reader.wire_type() == protozero::pbf_wire_type::length_delimited,
            "corrupt, or not an ONNX file: field ", reader.tag(), " has the wrong wire type");
  }

  static std::string_view read_bytes(protozero::pbf_reader& reader) {
    require_length_delimited(reader);
    const protozero::data_view bytes = reader.get_view();
    return {bytes.data(), bytes.size()};
  }

  std::string_view bytes_;
};

/// Serializes a message, one field at a time.
struct MessageWriter {
  MessageWriter& add(Tag tag, std::string_view field) {
    protozero::pbf_writer(bytes).add_bytes(tag, field.data(), field.size());
    return *this;
  }

  MessageWriter& add(Tag tag, std::int64_t number) {
    protozero::pbf_writer(bytes).add_int64(tag, number);
    return *this;
  }

  MessageWriter& add(Tag tag, const MessageWriter& inner) { return add(tag, inner.bytes); }

  std::string bytes;
};

}  // namespace ganglion::detail::onnx
