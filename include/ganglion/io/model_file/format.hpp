// What the encoder and the parser agree on: the size limits, and the checksum of a binary file.
#pragma once

#include <array>
#include <string_view>

#include "ganglion/io/little_endian.hpp"

namespace ganglion::detail {

struct ModelFileLimits {
  static constexpr std::uint64_t byte_count = std::uint64_t{4} << 30;
  static constexpr std::size_t value_count = 1 << 25;  ///< A binary table counts as one value.
  static constexpr std::size_t container_count = 1 << 15;
  static constexpr std::size_t key_count = 64;  ///< In one object.
  static constexpr std::size_t depth = 16;
};

/// A binary file ends with these bytes (the key "checksum" and the header of a 4-byte string in MessagePack),
/// and then the little-endian CRC-32 of all preceding bytes.
inline constexpr std::string_view checksum_prefix =
    "\xA8"
    "checksum"
    "\xC4\x04";
inline constexpr std::size_t checksum_size = 4;

/// Entry [k][b] is the CRC remainder of the byte b followed by k zero bytes.
inline constexpr auto crc32_tables = [] {
  constexpr std::uint32_t polynomial = 0xEDB88320;
  std::array<std::array<std::uint32_t, 256>, 8> tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t remainder = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) remainder = remainder >> 1 ^ (remainder & 1) * polynomial;
      table[byte] = remainder;
    }
  }
  return tables;
}();

/// Extends `crc`, the CRC-32 (as in zlib) of the preceding bytes, by `bytes`. It takes 8 bytes a step.
inline std::uint32_t compute_crc32(std::string_view bytes, std::uint32_t crc = 0) {
  const auto& t = crc32_tables;
  crc = ~crc;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    const std::uint32_t low = load_little_endian<std::uint32_t>(bytes.data()) ^ crc;
    const auto high = load_little_endian<std::uint32_t>(bytes.data() + 4);
    crc = t[3][high & 255] ^ t[2][high >> 8 & 255] ^ t[1][high >> 16 & 255] ^ t[0][high >> 24] ^
          t[7][low & 255] ^ t[6][low >> 8 & 255] ^ t[5][low >> 16 & 255] ^ t[4][low >> 24];
  }
  for (const char byte : bytes) crc = crc >> 8 ^ t[0][(crc ^ static_cast<unsigned char>(byte)) & 255];
  return ~crc;
}

inline bool has_checksum(std::string_view bytes) {
  return bytes.size() > checksum_size &&
         bytes.substr(0, bytes.size() - checksum_size).ends_with(checksum_prefix);
}

}  // namespace ganglion::detail
