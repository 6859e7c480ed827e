// Text conversions that the readers and writers share: numbers, UTF-8, and excerpts for error messages.
#pragma once

#include <charconv>
#include <filesystem>
#include <string>
#include <string_view>

#include "ganglion/core/error.hpp"

namespace ganglion::detail {

/// The path in UTF-8, which unlike string() works for every name on Windows.
inline std::string path_text(const std::filesystem::path& path) {
  const auto text = path.u8string();
  return {text.begin(), text.end()};
}

/// Appends the shortest text that parses back to `value`.
template <class T>
void append_number(std::string& out, T value) {
  char digits[40];
  out.append(digits, std::to_chars(digits, digits + sizeof digits, value).ptr);
}

/// The same for a label below 2^53, where 100000 must not become 1e+05.
inline void append_plain_number(std::string& out, double value) {
  const auto integer = static_cast<std::int64_t>(value);
  static_cast<double>(integer) == value ? append_number(out, integer) : append_number(out, value);
}

/// The byte count of the first character of `text`, which is not empty; 0 if that is not valid UTF-8.
inline std::size_t measure_utf8_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return 1;
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;
  // The second byte's range excludes overlong forms, surrogates, and code points above U+10FFFF.
  const auto second = static_cast<unsigned char>(text[1]);
  if (second < (lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80)) return 0;
  if (second > (lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF)) return 0;
  for (std::size_t i = 2; i < length; ++i) {
    if ((text[i] & 0xC0) != 0x80) return 0;
  }
  return length;
}

inline bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const std::size_t length = measure_utf8_character(text);
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

/// Input text for an error message: quoted, truncated, and without terminal control characters.
inline std::string excerpt(std::string_view text) {
  constexpr std::size_t max_length = 60;
  std::size_t length = std::min(text.size(), max_length);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  const bool is_valid = is_utf8(text.substr(0, length));
  std::string quoted = "\"";
  for (const char c : text.substr(0, length)) {
    const auto byte = static_cast<unsigned char>(c);
    quoted += byte < 0x20 || byte == 0x7F || (byte > 0x7F && !is_valid) ? '?' : c;
  }
  return quoted + (length < text.size() ? "...\"" : "\"");
}

}  // namespace ganglion::detail
