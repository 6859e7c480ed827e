#include "model_file/fixtures.hpp"

namespace {

/// CRC-32 by its definition, one bit at a time.
std::uint32_t compute_bitwise_crc32(std::string_view bytes) {
  std::uint32_t crc = 0xFFFFFFFF;
  for (const char byte : bytes) {
    crc ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = crc & 1 ? crc >> 1 ^ 0xEDB88320 : crc >> 1;
  }
  return ~crc;
}

}  // namespace

TEST_CASE("A binary file ends in the CRC-32 of all preceding bytes") {
  REQUIRE(compute_bitwise_crc32("123456789") == 0xCBF43926);  // The standard check value.
  const gn::Index input_count = GENERATE(1, 2, 20'000);
  const std::string bytes = test::save_to_string(gn::Mlp<float>({input_count, 1}), gn::Encoding::binary);
  const auto checksum = nlohmann::json::from_msgpack(bytes)["checksum"].get_binary();
  REQUIRE(checksum.size() == 4);
  CHECK(gn::detail::load_little_endian<std::uint32_t>(checksum.data()) ==
        compute_bitwise_crc32(bytes.substr(0, bytes.size() - 4)));
}

#if GANGLION_EXCEPTIONS
TEMPLATE_TEST_CASE("No binary file with one flipped bit loads", "", STORED_MODELS(float)) {
  const std::string original = test::save_to_string(test::load_fixture<TestType>(), gn::Encoding::binary);
  CHECK_NOTHROW(test::load_from_string<TestType>(original));
  std::size_t error_count = 0;
  for (std::size_t bit = 0; bit < 8 * original.size(); ++bit) {
    std::string bytes = original;
    bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ 1 << bit % 8);
    try {
      test::load_from_string<TestType>(bytes, {.convert = true});
    } catch (const gn::Error&) {
      ++error_count;
    }
  }
  CHECK(error_count == 8 * original.size());
}
#endif

TEST_CASE("Neither another version nor another key disables the checksum") {
  const std::string bytes = test::save_to_string(test::load_fixture<gn::Mlp<float>>(), gn::Encoding::binary);
  const auto load_edited = [&](const char* from, const char* to) {
    return test::load_from_string<gn::Mlp<float>>(test::replace_first(bytes, from, to));
  };
  CHECK_ERROR("checksum does not match", load_edited("version\2", "version\1"));
  CHECK_ERROR("expected a checksum", load_edited("checksum", "Checksum"));
}
