// Parses numbers with either decimal mark and with thousands separators.
#pragma once

#include <fast_float/fast_float.h>

#include <optional>

#include "ganglion/core/check.hpp"
#include "ganglion/io/table/cells.hpp"

namespace ganglion {
namespace detail {

/// Reads a plain finite number at `first`, correctly rounded. Returns its end, or null.
template <class T>
GANGLION_NOINLINE const char* scan_number(const char* first, const char* end, char decimal, T& value) {
  if (first == end || !(is_digit(*first) || *first == '-' || *first == decimal)) return nullptr;
  const auto result = fast_float::from_chars_advanced(
      first, end, value, fast_float::parse_options(fast_float::chars_format::general, decimal));
  // Newer versions call an underflow out of range, and still store the zero.
  return result.ec != std::errc::invalid_argument && is_finite(value) ? result.ptr : nullptr;
}

#if defined(__SIZEOF_INT128__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__

/// Reads up to 8 digits at once, with no branch on their count.
GANGLION_INLINE std::int64_t scan_digits(const char* first, unsigned& count) {
  std::uint64_t word;
  std::memcpy(&word, first, sizeof word);
  word ^= 0x3030303030303030;
  const std::uint64_t non_digits = ((word + 0x7676767676767676) | word) & 0x8080808080808080;
  count = static_cast<unsigned>(std::countr_zero(non_digits)) / 8;
  word = word << (32 - 4 * count) << (32 - 4 * count);
  word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
  word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
  return static_cast<std::int64_t>((word * 10000 + (word >> 32)) & 0xFFFFFFFF);
}

/// Reads a short number such as -12.345, where one division rounds correctly. Returns where it stopped,
/// which for a longer number is not the end, or null.
template <class T>
GANGLION_INLINE const char* scan_short_number(const char* p, const char* end, char decimal, T& value) {
  static constexpr std::int64_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
  if (end - p < 24) return nullptr;
  const bool negative = *p == '-';
  p += negative;
  unsigned count;
  const std::int64_t integer_part = scan_digits(p, count);
  auto number = static_cast<double>(integer_part);
  if (count == 0 || count == 8) return nullptr;
  p += count;
  if (*p == decimal) {
    const std::int64_t fraction = scan_digits(p + 1, count);
    p += count + 1;
    number =
        static_cast<double>(integer_part * powers[count] + fraction) / static_cast<double>(powers[count]);
  }
  const auto bits = std::bit_cast<std::uint64_t>(number);
  // A double that lies halfway between two floats might be rounded twice.
  if (sizeof(T) == 4 && (bits & 0x1FFFFFFF) == 0x10000000) return nullptr;
  value = static_cast<T>(std::bit_cast<double>(bits | std::uint64_t{negative} << 63));
  return p;
}

#else

template <class T>
const char* scan_short_number(const char*, const char*, char, T&) {
  return nullptr;
}

#endif

/// The number in a cell. It may have a plus or a typographic minus, and thousands separators.
template <class T>
std::optional<T> parse_number(std::string_view cell, char decimal) {
  const bool negative = consume_prefix(cell, "-") || consume_prefix(cell, "\xE2\x88\x92");
  if (!negative) consume_prefix(cell, "+");
  if (cell.empty() || !(is_digit(cell[0]) || cell[0] == decimal)) return {};

  const auto count_digits = [](std::string_view text) {
    return to_size(std::ranges::find_if_not(text, is_digit) - text.begin());
  };
  std::string ungrouped;
  if (const std::size_t leading_digit_count = count_digits(cell);
      leading_digit_count >= 1 && leading_digit_count <= 3 && cell[0] != '0') {
    for (const char* group_separator : {decimal == '.' ? "," : ".", " ", "'", "\xC2\xA0", "\xE2\x80\xAF"}) {
      std::string_view rest = cell.substr(leading_digit_count);
      for (std::string_view group = rest; consume_prefix(group, group_separator) && count_digits(group) == 3;
           group = rest) {
        ungrouped += group.substr(0, 3);
        rest = group.substr(3);
      }
      if (ungrouped.empty()) continue;
      cell = ungrouped.insert(0, cell.substr(0, leading_digit_count)).append(rest);
      break;
    }
  }
  T value = 0;
  const char* end = cell.data() + cell.size();
  if (scan_number(&cell.front(), end, decimal, value) != end) return {};
  return negative ? -value : value;
}

}  // namespace detail

/// Whether read_table() takes the text for a finite number, with either decimal mark.
inline bool is_number(std::string_view cell) {
  // Most numbers are a few digits with at most one mark, which needs no parsing.
  constexpr std::size_t max_plain_length = 30;
  std::size_t digit_count = 0, mark_count = 0;
  for (const char c : cell) {
    digit_count += detail::is_digit(c);
    mark_count += c == '.' || c == ',';
  }
  if (digit_count > 0 && digit_count <= max_plain_length && mark_count <= 1 &&
      digit_count + mark_count + cell.starts_with('-') == cell.size())
    return true;
  return detail::parse_number<double>(cell, '.') || detail::parse_number<double>(cell, ',');
}

}  // namespace ganglion
