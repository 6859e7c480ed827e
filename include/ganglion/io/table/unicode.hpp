// Unicode normalization and white space, from utf8proc.
#pragma once

#include <utf8proc.h>

#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>

#include "ganglion/core/types.hpp"

namespace ganglion::detail {

inline const utf8proc_uint8_t* get_utf8_bytes(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

/// The normal form NFC, with further utf8proc `options`. Text that is not UTF-8 is returned unchanged.
inline std::string normalize_text(std::string_view text, int options = 0) {
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(get_utf8_bytes(text), std::ssize(text), &bytes,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | options));
  const std::unique_ptr<void, void (*)(void*)> owner(bytes, [](void* block) { std::free(block); });
  return size < 0 ? std::string(text) : std::string(bytes, bytes + size);
}

/// The key that equivalent names share: the normal form NFKC, case-folded unless `keeps_case`, with one space
/// for each run of white space and underscores.
inline std::string normalize_name(std::string_view text, bool keeps_case = false) {
  std::string key;
  for (const char c :
       normalize_text(text, UTF8PROC_COMPAT | UTF8PROC_IGNORE | (keeps_case ? 0 : UTF8PROC_CASEFOLD))) {
    const bool is_separator = c == ' ' || c == '\t' || c == '_' || c == '\n' || c == '\r';
    if (!is_separator || !key.ends_with(' ')) key += is_separator ? ' ' : c;
  }
  return key;
}

/// The byte count of the tab or space character that starts `text`, which is not empty; 0 if there is none.
inline std::size_t measure_space(std::string_view text) {
  if ((text[0] & 0x80) == 0) return text[0] == ' ' || text[0] == '\t' ? 1 : 0;
  utf8proc_int32_t code_point = 0;
  const utf8proc_ssize_t size = utf8proc_iterate(get_utf8_bytes(text), std::ssize(text), &code_point);
  return size > 0 && utf8proc_category(code_point) == UTF8PROC_CATEGORY_ZS ? to_size(size) : 0;
}

GANGLION_NOINLINE inline std::string_view trim_unicode_spaces(std::string_view text) {
  for (std::size_t size = 0; !text.empty() && (size = measure_space(text)) > 0;) text.remove_prefix(size);
  while (!text.empty()) {
    std::size_t last = text.size() - 1;
    while (last > 0 && (text[last] & 0xC0) == 0x80) --last;
    if (measure_space(text.substr(last)) != text.size() - last) break;
    text = text.substr(0, last);
  }
  return text;
}

GANGLION_INLINE std::string_view trim_whitespace(std::string_view text) {
  const auto is_visible = [](char c) { return c > ' ' && c < 127; };
  return text.empty() || (is_visible(text.front()) && is_visible(text.back())) ? text
                                                                               : trim_unicode_spaces(text);
}

}  // namespace ganglion::detail
