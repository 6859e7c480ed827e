// All file output of the library. A regular file is replaced atomically; any other output is appended to.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <ostream>
#include <system_error>
#include <utility>

#include "ganglion/io/text.hpp"

namespace ganglion {
namespace detail {

/// The system calls that differ between POSIX and Windows. Each returns -1 and sets errno on failure.
namespace system_calls {
#ifdef _WIN32
inline int open_file(const wchar_t* path, int flags, bool /*is_private*/ = false) {
  return _wopen(path, flags | O_WRONLY | _O_BINARY | _O_NOINHERIT, _S_IREAD | _S_IWRITE);
}
inline int check_write_access(const wchar_t* path) { return _waccess(path, W_OK); }
inline int sync_file(int descriptor) { return _commit(descriptor); }
inline int duplicate_output(int descriptor) { return _dup(descriptor); }
inline int copy_permissions(const wchar_t*, int) { return 0; }
#else
inline int open_file(const char* path, int flags, bool is_private = false) {
  return ::open(path, flags | O_WRONLY | O_CLOEXEC, is_private ? 0600 : 0666);
}
inline int check_write_access(const char* path) { return ::access(path, W_OK); }
inline int sync_file(int descriptor) { return ::fsync(descriptor); }
inline int duplicate_output(int descriptor) {
  errno = EBADF;
  return (::fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY ? -1
                                                                : ::fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
}
inline int copy_permissions(const char* path, int descriptor) {
  struct stat status{};
  if (::stat(path, &status) != 0) return -1;
  // Only root can keep another user as the owner. Another group must not get the old group's access.
  const bool keeps_group = ::fchown(descriptor, status.st_uid, status.st_gid) == 0 ||
                           ::fchown(descriptor, static_cast<uid_t>(-1), status.st_gid) == 0;
  return ::fchmod(descriptor, status.st_mode & (keeps_group ? 0777 : 0707));
}
#endif
}  // namespace system_calls

/// An output that is written in parts. A regular file changes only in commit(), by a rename.
class OutputFile {
 public:
  /// With `is_dry_run`, a pipe or a device is checked but not opened, since its reader would notice that.
  explicit OutputFile(std::filesystem::path path, bool is_dry_run = false) : path_(std::move(path)) {
    namespace fs = std::filesystem;
    std::error_code error;
    const fs::file_status status = fs::status(path_, error);
    if (!fs::status_known(status)) fail_with(error);
    if (fs::is_directory(status)) fail_with(std::make_error_code(std::errc::is_a_directory));
    if (!path_.has_filename()) fail_with(std::make_error_code(std::errc::no_such_file_or_directory));
    const bool is_descriptor = resolve_links();
    const bool is_own_descriptor = is_descriptor && fs::equivalent(target_.parent_path(), "/dev/fd", error);
    // A rename alone would replace a read-only file.
    if (fs::exists(status) && !is_own_descriptor)
      check_result(system_calls::check_write_access(path_.c_str()));

    if (is_own_descriptor) {
      duplicate_descriptor(status);
    } else if (!is_descriptor && (!fs::exists(status) || fs::is_regular_file(status))) {
      create_temporary_file(fs::exists(status));
    } else if (!is_dry_run || !fs::exists(status)) {
      descriptor_ = check_result(system_calls::open_file(path_.c_str(), O_APPEND));
    }
  }

  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() { discard_output(); }

  void write_bytes(std::string_view bytes) {
    constexpr std::size_t max_write_size = 1 << 30;  // Windows returns the count as an int.
    while (!bytes.empty()) {
      const auto size = static_cast<unsigned>(std::min(bytes.size(), max_write_size));
      const auto count = static_cast<int>(::write(descriptor_, bytes.data(), size));
      if (count >= 0 || errno != EINTR) bytes.remove_prefix(to_size(check_result(count)));
    }
  }

  void commit() {
    if (!temporary_.empty()) check_result(system_calls::sync_file(descriptor_));
    check_result(::close(std::exchange(descriptor_, -1)));
    std::error_code error;
    if (!temporary_.empty()) std::filesystem::rename(temporary_, target_, error);
    if (error) fail_with(error);
    temporary_.clear();
  }

 private:
  /// Sets `target_` to the end of the chain of symbolic links, which need not exist. Stops and returns true
  /// at an entry of a descriptor directory, as for /dev/stdout: the user did not name the file behind it.
  bool resolve_links() {
    namespace fs = std::filesystem;
    std::error_code error;
    for (target_ = path_;;) {
      const fs::path directory =
          fs::canonical(target_.has_parent_path() ? target_.parent_path() : ".", error);
      if (error) fail_with(error);
      target_ = directory / target_.filename();
      if (directory == "/dev/fd" ||
          (directory.filename() == "fd" && path_text(directory).starts_with("/proc/")))
        return true;
      if (!fs::is_symlink(target_, error)) return false;
      target_ = directory / fs::read_symlink(target_, error);
      if (error) fail_with(error);
    }
  }

  /// A duplicate shares the file offset with the program's other output, which reopening would not.
  void duplicate_descriptor(const std::filesystem::file_status& status) {
    if (!std::filesystem::exists(status)) fail_with(std::make_error_code(std::errc::bad_file_descriptor));
    std::fflush(stdout);
    descriptor_ = check_result(system_calls::duplicate_output(std::stoi(path_text(target_.filename()))));
  }

  void create_temporary_file(bool is_replacement) {
    for (int attempt = 0; descriptor_ < 0; ++attempt) {
      // O_EXCL skips a stale file or that of another writer, and follows no link.
      auto candidate = target_.parent_path() / (".ganglion-" + std::to_string(attempt) + ".tmp");
      descriptor_ = system_calls::open_file(candidate.c_str(), O_CREAT | O_EXCL, is_replacement);
      if (descriptor_ >= 0)
        temporary_ = std::move(candidate);
      else if (errno != EEXIST)
        check_result(descriptor_);
    }
    // This fails on file systems without permissions, such as FAT; elsewhere the file then stays private.
    if (is_replacement) system_calls::copy_permissions(target_.c_str(), descriptor_);
  }

  void discard_output() noexcept {
    if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
    std::error_code ignored;
    if (!temporary_.empty()) std::filesystem::remove(temporary_, ignored);
    temporary_.clear();
  }

  [[noreturn]] void fail_with(const std::error_code& error) {
    discard_output();  // No destructor runs after a constructor's exception, or with exceptions disabled.
    fail("path: cannot write ", path_text(path_), ": ", error.message());
  }

  int check_result(int result) {
    if (result < 0) fail_with({errno, std::generic_category()});
    return result;
  }

  std::filesystem::path path_, target_, temporary_;
  int descriptor_ = -1;
};

/// Writes `bytes` to `path`, or fails and leaves the old file unchanged.
inline void write_file(const std::filesystem::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write_bytes(bytes);
  file.commit();
}

inline void write_stream(std::ostream& stream, std::string_view bytes) {
  stream.write(bytes.data(), static_cast<std::streamsize>(bytes.size())).flush();
  require(!stream.fail(), "stream: cannot be written");
}

}  // namespace detail

/// Throws the Error that saving to `path` would throw on opening it, without creating or changing that file.
/// Call it before a long computation.
inline void require_writable(const std::filesystem::path& path) { const detail::OutputFile file(path, true); }

}  // namespace ganglion
