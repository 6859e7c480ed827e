// Names for the library's enumerations. Each declares `enumerator_names`, and gets to_string(), operator<<
// and a formatter from here.
#pragma once

#include "ganglion/core/error.hpp"

#include <array>
#include <ostream>
#include <utility>
#if __has_include(<format>)
#include <format>
#endif

namespace ganglion {

/// An enumeration of this library whose enumerators count from 0.
template <class Enum>
concept NamedEnum = std::is_enum_v<Enum> && requires(Enum value) { enumerator_names(value); };

/// The number of enumerators.
template <NamedEnum Enum>
inline constexpr int enumerator_count = static_cast<int>(enumerator_names(Enum{}).size());

/// The enumerator's name, as it is spelled in code.
template <NamedEnum Enum>
constexpr const char* to_string(Enum value) {
  const auto index = static_cast<std::size_t>(value);
  return index < enumerator_names(value).size() ? enumerator_names(value)[index] : "invalid";
}

template <NamedEnum Enum>
std::ostream& operator<<(std::ostream& stream, Enum value) {
  return stream << to_string(value);
}

namespace detail {

template <NamedEnum Enum>
void require_enumerator(const char* name, Enum value) {
  const int index = static_cast<int>(value);
  require(index >= 0 && index < enumerator_count<Enum>, name, ": expected an enumerator from 0 to ",
          enumerator_count<Enum> - 1, ", got ", index);
}

}  // namespace detail
}  // namespace ganglion

#if __has_include(<format>)
template <ganglion::NamedEnum Enum>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): the constraint admits only this library's types.
struct std::formatter<Enum> : std::formatter<std::string_view> {
  auto format(Enum value, auto& context) const {
    return std::formatter<std::string_view>::format(ganglion::to_string(value), context);
  }
};
#endif
