// Numbers of 4 or 8 bytes, as the binary formats store them.
#pragma once

#include <bit>
#include <span>

#include "ganglion/core/check.hpp"

namespace ganglion::detail {

/// Converts between native and little-endian byte order, in either direction.
template <class Unsigned>
Unsigned convert_little_endian(Unsigned bits) {
  return std::endian::native == std::endian::little ? bits : std::byteswap(bits);
}

template <class Number>
Number load_little_endian(const void* bytes) {
  Bits<Number> bits;
  std::memcpy(&bits, bytes, sizeof bits);
  return std::bit_cast<Number>(convert_little_endian(bits));
}

/// Appends the bytes of `numbers` to a string or a vector.
template <class Bytes, class Number>
void append_little_endian(Bytes& bytes, std::span<const Number> numbers) {
  bytes.resize(bytes.size() + numbers.size_bytes());
  auto* out = bytes.data() + (bytes.size() - numbers.size_bytes());
  for (const Number& number : numbers) {
    const auto bits = convert_little_endian(std::bit_cast<Bits<Number>>(number));
    std::memcpy(out, &bits, sizeof bits);
    out += sizeof bits;
  }
}

template <class Bytes, class Number>
Bytes little_endian_bytes(const Number* numbers, Index count) {
  Bytes bytes;
  append_little_endian(bytes, std::span(numbers, to_size(count)));
  return bytes;
}

}  // namespace ganglion::detail
