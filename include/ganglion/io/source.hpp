// Reads a whole file or stream, up to a size limit, and names it in error messages.
#pragma once

#include <fstream>
#include <istream>

#include "ganglion/io/text.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace ganglion::detail {

/// Requests huge pages for a large new block, since its page faults would cost more than parsing it.
inline void advise_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] std::size_t size) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t page_size = 4096, min_size = 4 << 20;
  const auto address = reinterpret_cast<std::uintptr_t>(block);
  const std::size_t page_offset = address % page_size;
  if (size >= min_size)
    madvise(reinterpret_cast<void*>(address - page_offset), size + page_offset, MADV_HUGEPAGE);
#endif
}

/// The bytes of an input, and its name in error messages.
struct Source {
  std::string name, bytes;

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    detail::fail(name, ": ", parts...);
  }

  template <class... Parts>
  void require(bool condition, const Parts&... parts) const {
    if (!condition) fail(parts...);
  }
};

inline Source read_source(std::istream& stream, std::uint64_t max_bytes, std::string name = "stream",
                          std::uint64_t expected_size = 0) {
  Source source{std::move(name), {}};
  const auto require_within_limit = [&](std::uint64_t size) {
    source.require(size <= max_bytes, "too large: expected at most ", max_bytes, " bytes (max_bytes)");
  };
  require_within_limit(expected_size);
  source.require(!stream.fail(), "cannot be opened for reading");
  source.bytes.reserve(static_cast<std::size_t>(expected_size));
  advise_huge_pages(source.bytes.data(), source.bytes.capacity());
  std::string block(1 << 16, '\0');
  // Reading through rdbuf() keeps a stream with an exception mask from throwing at end of file.
  while (const std::streamsize count = stream.rdbuf()->sgetn(block.data(), std::ssize(block))) {
    require_within_limit(source.bytes.size() + static_cast<std::size_t>(count));
    source.bytes.append(block, 0, static_cast<std::size_t>(count));
  }
  source.require(!source.bytes.empty(), "is empty");
  return source;
}

inline Source read_source(const std::filesystem::path& path, std::uint64_t max_bytes) {
  std::error_code error;
  require(std::filesystem::exists(path, error), path_text(path), ": no such file");
  require(!std::filesystem::is_directory(path, error), path_text(path), ": expected a file, got a directory");
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  std::ifstream stream(path, std::ios::binary);
  return read_source(stream, max_bytes, path_text(path), error ? 0 : size);
}

}  // namespace ganglion::detail
