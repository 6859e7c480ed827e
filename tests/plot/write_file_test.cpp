#include "ganglion/io/write_file.hpp"

#include <fstream>
#include <sstream>

#include "support/catch.hpp"

#ifdef __linux__
#include <sys/resource.h>

#include <csignal>
#endif

namespace {

namespace fs = std::filesystem;
using gn::detail::write_file;

/// An empty directory below the working directory, which exists for one test.
struct TemporaryDirectory {
  TemporaryDirectory() {
    fs::remove_all(path);
    fs::create_directory(path);
  }
  ~TemporaryDirectory() { fs::remove_all(path); }
  std::ptrdiff_t count_entries() const { return std::distance(fs::directory_iterator(path), {}); }

  fs::path path = "write_file_test", file = path / "file", link = path / "link";
};

std::string read_file(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

}  // namespace

TEST_CASE("A file is written, then replaced, and no temporary file remains") {
  const TemporaryDirectory directory;
  const std::string bytes("a\0b\r\n", 5);
  write_file(directory.file, "something longer");
  write_file(directory.file, bytes);
  CHECK(read_file(directory.file) == bytes);
  CHECK_ERROR("missing", write_file(directory.path / "missing" / "file", "x"));
  CHECK_ERROR("cannot write", write_file(directory.path, "x"));
  CHECK(directory.count_entries() == 1);
}

TEST_CASE("A stale temporary file is neither reused nor removed") {
  const TemporaryDirectory directory;
  std::ofstream(directory.path / ".ganglion-0.tmp") << "stale";
  write_file(directory.file, "new");
  CHECK(read_file(directory.file) == "new");
  CHECK(read_file(directory.path / ".ganglion-0.tmp") == "stale");
}

TEST_CASE("Neither require_writable nor an uncommitted write changes a file") {
  const TemporaryDirectory directory;
  gn::require_writable(directory.file);
  CHECK(directory.count_entries() == 0);
  write_file(directory.file, "old");
  gn::require_writable(directory.file);
  gn::detail::OutputFile(directory.file).write_bytes("new");
  CHECK(read_file(directory.file) == "old");
  for (const fs::path& path :
       {directory.path, directory.file / "below", directory.path / "missing/", fs::path()})
    CHECK_ERROR("cannot write", gn::require_writable(path));
  CHECK(directory.count_entries() == 1);
}

#ifdef __linux__
TEST_CASE("A symbolic link stays a link, even a dangling one, and a file keeps its permissions") {
  const TemporaryDirectory directory;
  fs::create_symlink("file", directory.link);
  write_file(directory.link, "old");
  const fs::perms permissions = fs::perms::owner_all | fs::perms::group_read;
  fs::permissions(directory.file, permissions);
  write_file(directory.link, "new");
  CHECK(fs::is_symlink(directory.link));
  CHECK(read_file(directory.file) == "new");
  CHECK(fs::status(directory.file).permissions() == permissions);

  fs::create_symlink("loop", directory.path / "loop");
  CHECK_ERROR("cannot write", write_file(directory.path / "loop", "x"));
  CHECK_ERROR("cannot write", gn::require_writable(directory.path / std::string(300, 'x')));
}

TEST_CASE("Another hard link keeps the old contents") {
  const TemporaryDirectory directory;
  write_file(directory.file, "old");
  fs::create_hard_link(directory.file, directory.link);
  write_file(directory.file, "new");
  CHECK(read_file(directory.file) == "new");
  CHECK(read_file(directory.link) == "old");
}

TEST_CASE("A read-only file is not replaced") {
  if (geteuid() == 0) return;  // Root may write any file.
  const TemporaryDirectory directory;
  write_file(directory.file, "old");
  fs::permissions(directory.file, fs::perms::owner_read);
  CHECK_ERROR("cannot write", write_file(directory.file, "new"));
  CHECK(read_file(directory.file) == "old");
}

TEST_CASE("A descriptor is written at its offset, and its file is not truncated") {
  const TemporaryDirectory directory;
  const int descriptor = open(directory.file.c_str(), O_WRONLY | O_CREAT | GENERATE(0, O_APPEND), 0600);
  const std::string number = std::to_string(descriptor);
  fs::create_symlink("/dev/fd/" + number, directory.link);
  REQUIRE(write(descriptor, "log ", 4) == 4);
  write_file("/dev/fd/" + number, "a");
  write_file("/proc/self/fd/" + number, "b");
  write_file(directory.link, "c");
  REQUIRE(write(descriptor, " end", 4) == 4);
  write_file("/proc/thread-self/fd/" + number, "d");
  close(descriptor);
  CHECK(read_file(directory.file) == "log abc endd");
  CHECK_ERROR("cannot write", gn::require_writable(directory.link));

  const int input_descriptor = open(directory.file.c_str(), O_RDONLY);
  CHECK_ERROR("cannot write", gn::require_writable("/dev/fd/" + std::to_string(input_descriptor)));
  close(input_descriptor);
}

TEST_CASE("A named pipe is checked without a reader, and is written in place") {
  const TemporaryDirectory directory;
  REQUIRE(mkfifo(directory.file.c_str(), 0600) == 0);
  gn::require_writable(directory.file);
  const int reader = open(directory.file.c_str(), O_RDONLY | O_NONBLOCK);
  write_file(directory.file, "abc");
  char bytes[8];
  CHECK(read(reader, bytes, sizeof bytes) == 3);
  close(reader);
}

TEST_CASE("A write that fails halfway leaves the old file unchanged") {
  const TemporaryDirectory directory;
  write_file(directory.file, "old");
  rlimit original_limit{};
  getrlimit(RLIMIT_FSIZE, &original_limit);
  const auto write_beyond_limit = [&] {
    const rlimit limit{100, original_limit.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
    write_file(directory.file, std::string(1000, 'x'));
  };
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  // The limit is restored first, since it also applies to the test's own output.
  struct LimitGuard {
    const rlimit& limit;
    ~LimitGuard() { setrlimit(RLIMIT_FSIZE, &limit); }
  };
  CHECK_ERROR("too large", const LimitGuard guard{original_limit}; write_beyond_limit());
  std::signal(SIGXFSZ, handler);
  CHECK(read_file(directory.file) == "old");
  CHECK(directory.count_entries() == 1);
}
#endif
