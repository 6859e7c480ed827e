// Streams values as JSON or MessagePack through a small buffer, so that a file is never in memory as a whole.
#pragma once

#include <functional>
#include <span>
#include <utility>

#include "ganglion/io/model_file/format.hpp"
#include "ganglion/io/text.hpp"

namespace ganglion::detail {

using ByteSink = std::function<void(std::string_view)>;

/// JSON has one line for each key. The root must be an object; in MessagePack it gets the checksum.
class Encoder {
 public:
  /// With an empty `sink` this is a dry run, which only checks ModelFileLimits.
  Encoder(bool is_binary, ByteSink sink) : is_binary_(is_binary), sink_(std::move(sink)) {
    buffer_.reserve(2 * block_size);
  }

  void begin_object(std::size_t key_count) {
    if (is_binary_ && depth_ == 0) ++key_count, ++value_count_;  // The checksum.
    begin_container(object_tags, '{', key_count);
    ++depth_;
  }

  void end_object() {
    --depth_;
    if (!is_binary_) append_newline();
    end_container('}');
    if (depth_ == 0) finish_file();
  }

  void begin_array(std::size_t size) { begin_container(array_tags, '[', size); }
  void end_array() { end_container(']'); }

  void write_key(std::string_view key) {
    if (!is_binary_) {
      if (std::exchange(needs_comma_, false)) buffer_ += ',';
      append_newline();
    }
    append_string(key);
    if (!is_binary_) buffer_ += ": ";
  }

  void write_null() {
    begin_value();
    buffer_ += is_binary_ ? "\xC0" : "null";
  }

  void write_bool(bool value) {
    begin_value();
    buffer_ += is_binary_ ? (value ? "\xC3" : "\xC2") : (value ? "true" : "false");
  }

  void write_string(std::string_view value) {
    begin_value();
    append_string(value);
  }

  template <std::integral Integer>
  void write_number(Integer value) {
    begin_value();
    is_binary_ ? append_header(integer_tags, static_cast<std::uint64_t>(value))
               : append_number(buffer_, value);
  }

  /// A float is widened: its own shortest digits could round differently when parsed through a double.
  void write_number(double value) {
    begin_value();
    if (is_binary_) return append_big_endian('\xCB', std::bit_cast<std::uint64_t>(value), 8);
    const std::size_t start = buffer_.size();
    append_number(buffer_, value);
    // "-0" would be parsed as an integer, and lose its sign.
    if (buffer_.find_first_of(".e", start) == std::string::npos) buffer_ += ".0";
  }

  /// A table's values: an array in JSON, and a little-endian byte string in MessagePack.
  template <class Number>
  void write_values(std::span<const Number> values) {
    if (!is_binary_) {
      begin_array(values.size());
      if (sink_) {
        for (const Number value : values) write_number(value);
      } else {
        value_count_ += values.size();
      }
      return end_array();
    }
    begin_value();
    append_big_endian('\xC6', values.size_bytes(), 4);
    if (!sink_) byte_count_ += values.size_bytes();
    for (std::size_t first = 0; sink_ && first < values.size(); first += block_size / sizeof(Number)) {
      const auto block = values.subspan(first, std::min(values.size() - first, block_size / sizeof(Number)));
      if (buffer_.size() >= block_size) flush_buffer();
      append_little_endian(buffer_, block);
    }
  }

 private:
  static constexpr std::size_t block_size = 1 << 15;

  /// A MessagePack header: `fixed + n` if n < fixed_limit, else `wide` and n in `wide_size` bytes.
  struct Tags {
    unsigned fixed, fixed_limit;
    char wide;
    int wide_size;
  };
  static constexpr Tags integer_tags{0x00, 128, '\xCF', 8}, object_tags{0x80, 16, '\xDF', 4},
      array_tags{0x90, 16, '\xDD', 4}, string_tags{0xA0, 32, '\xDB', 4};

  void append_big_endian(char tag, std::uint64_t value, int size) {
    buffer_ += tag;
    while (size-- > 0) buffer_ += static_cast<char>(value >> 8 * size);
  }

  void append_header(const Tags& tags, std::uint64_t value) {
    if (value >= tags.fixed_limit) return append_big_endian(tags.wide, value, tags.wide_size);
    buffer_ += static_cast<char>(tags.fixed + value);
  }

  void append_newline() { buffer_.append("\n").append(2 * depth_, ' '); }

  void append_string(std::string_view text) {
    if (is_binary_) {
      append_header(string_tags, text.size());
      buffer_ += text;
      return;
    }
    buffer_ += '"';
    for (const char c : text) {
      if (static_cast<unsigned char>(c) < 0x20) {
        buffer_.append("\\u00").append({"01"[c >> 4], "0123456789abcdef"[c & 15]});
      } else {
        buffer_.append(c == '"' || c == '\\' ? "\\" : "") += c;
      }
    }
    buffer_ += '"';
  }

  void begin_value() {
    if (buffer_.size() >= block_size) flush_buffer();
    ++value_count_;
    if (!is_binary_ && std::exchange(needs_comma_, true)) buffer_ += ',';
  }

  void begin_container(const Tags& tags, char bracket, std::size_t size) {
    begin_value();
    ++container_count_;
    needs_comma_ = false;
    is_binary_ ? append_header(tags, size) : buffer_.push_back(bracket);
  }

  void end_container(char bracket) {
    needs_comma_ = true;
    if (!is_binary_) buffer_ += bracket;
  }

  void finish_file() {
    buffer_ += is_binary_ ? checksum_prefix : "\n";
    if (is_binary_) {
      const std::uint32_t checksum = compute_crc32(buffer_, crc_);
      append_little_endian(buffer_, std::span(&checksum, 1));
    }
    flush_buffer();
  }

  void flush_buffer() {
    byte_count_ += buffer_.size();
    require(value_count_ <= ModelFileLimits::value_count, "model: expected at most ",
            ModelFileLimits::value_count, " values outside binary tables, got ", value_count_,
            is_binary_ ? "" : "; save it as a .msgpack file, or with Encoding::binary");
    require(container_count_ <= ModelFileLimits::container_count, "model: expected at most ",
            ModelFileLimits::container_count, " objects and arrays, got ", container_count_);
    require(byte_count_ <= ModelFileLimits::byte_count, "model: expected a file of at most ",
            ModelFileLimits::byte_count, " bytes, got ", byte_count_);
    if (is_binary_) crc_ = compute_crc32(buffer_, crc_);
    if (sink_) sink_(buffer_);
    buffer_.clear();
  }

  bool is_binary_, needs_comma_ = false;
  ByteSink sink_;
  std::string buffer_;
  std::size_t depth_ = 0, value_count_ = 0, container_count_ = 0;
  std::uint64_t byte_count_ = 0;
  std::uint32_t crc_ = 0;
};

}  // namespace ganglion::detail
