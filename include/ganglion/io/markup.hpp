// Text and numbers for SVG and HTML.
#pragma once

#include <initializer_list>
#include <iomanip>
#include <string>
#include <string_view>

#include "ganglion/io/text.hpp"

namespace ganglion {

/// A number to `digits` significant digits, the same in every locale.
inline std::string format_number(double value, int digits = 6) {
  return detail::text(std::setprecision(digits), value);
}

namespace detail {

/// The code point of one valid UTF-8 character.
inline char32_t decode_utf8(std::string_view character) {
  const unsigned lead_mask = character.size() == 1 ? 0x7F : 0x7Fu >> character.size();
  char32_t code_point = static_cast<unsigned char>(character[0]) & lead_mask;
  for (const char byte : character.substr(1)) code_point = code_point << 6 | (byte & 0x3F);
  return code_point;
}

/// Any bytes as valid text for an element or a quoted attribute, in XML and in HTML. A control character
/// becomes a space. A byte that is not UTF-8, or a Unicode noncharacter, becomes U+FFFD.
inline std::string escape_markup(std::string_view text) {
  constexpr char32_t noncharacter = 0xFFFF;
  std::string escaped;
  while (!text.empty()) {
    const std::size_t length = measure_utf8_character(text);
    const char32_t c = length > 0 ? decode_utf8(text.substr(0, length)) : noncharacter;
    const bool is_control = (c < 0x20 && c != '\n' && c != '\t') || (c >= 0x7F && c < 0xA0);
    const bool is_noncharacter = (c & 0xFFFE) == 0xFFFE || (c >= 0xFDD0 && c <= 0xFDEF);
    switch (c) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      case '\'': escaped += "&#39;"; break;
      default: escaped += is_control ? " " : is_noncharacter ? "\xEF\xBF\xBD" : text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return escaped;
}

/// A file's path as a URL path: each byte is percent-encoded, except '/' and the unreserved ones of RFC 3986.
inline std::string percent_encode_path(std::string_view path) {
  constexpr const char* hex_digits = "0123456789ABCDEF";
  std::string encoded;
  for (const char c : path) {
    const bool is_alphanumeric = (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z');
    if (is_alphanumeric || std::string_view("/-._~").contains(c)) {
      encoded += c;
    } else {
      encoded += {'%', hex_digits[c >> 4 & 15], hex_digits[c & 15]};
    }
  }
  return encoded;
}

/// Out of line, because chains of string additions are slow to compile.
GANGLION_COLD inline void append(std::string& out, std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) out += part;
}

}  // namespace detail
}  // namespace ganglion
