#pragma once

#include <cstdio>
#include <cstdlib>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "ganglion/core/types.hpp"

namespace ganglion {

/// Thrown on misuse and on bad files. The model is left as it was.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

/// Anything that a stream can print. Erasing its type avoids a copy of the stream's code
/// for every message.
struct Part {
  template <class Value>
  Part(const Value& part) : value(static_cast<const void*>(&part)), print(print_as<Value>) {}

  template <class Value>
  static void print_as(std::ostream& stream, const void* value) {
    stream << *static_cast<const Value*>(value);
  }

  const void* value;
  void (*print)(std::ostream&, const void*);
};

GANGLION_NOINLINE inline std::string join(std::initializer_list<Part> parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  for (const Part& part : parts) part.print(stream, part.value);
  return stream.str();
}

/// Joins text and numbers, the same way in every locale.
template <class... Parts>
std::string text(const Parts&... parts) {
  return join({Part(static_cast<const std::decay_t<const Parts>&>(parts))...});
}

[[noreturn]] GANGLION_COLD inline void fail_with(std::initializer_list<Part> parts) {
#if GANGLION_EXCEPTIONS
  throw Error(join(parts));
#else
  std::fprintf(stderr, "ganglion: %s\n", join(parts).c_str());
  std::abort();
#endif
}

/// Throws an Error made of the parts, or prints it and aborts where exceptions are off.
/// The parts come by value so that a passing check need not put them in memory.
template <class... Parts>
[[noreturn]] GANGLION_COLD void fail(Parts... parts) {  // NOLINT(performance-unnecessary-value-param)
  fail_with({Part(parts)...});
}

/// Fails unless the condition holds. Messages read "argument: expected this, got that".
template <class... Parts>
GANGLION_INLINE void require(bool condition, const Parts&... parts) {
  if (!condition) fail(parts...);
}

}  // namespace detail
}  // namespace ganglion
