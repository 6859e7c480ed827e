// Temporary memory for a call on one sample. It is taken from the stack and sized to the model, since C++26
// and -fhardened zero every local array.
#pragma once

#include "ganglion/core/buffer.hpp"

#include <atomic>

/// Uninitialized stack memory that lives until the calling function returns. That function must not be
/// GANGLION_INLINE, or a caller's loop would accumulate the memory.
#if __has_builtin(__builtin_alloca_uninitialized)
#define GANGLION_ALLOCA __builtin_alloca_uninitialized
#else
#define GANGLION_ALLOCA __builtin_alloca
#endif

/// A Scratch<T> of `size` values. `spare` points to the model's SpareBuffer, or is null.
#define GANGLION_SCRATCH(size, spare)                                                                     \
  ::ganglion::detail::Scratch<T>(::ganglion::detail::fits_on_stack<T>(size)                               \
                                     ? GANGLION_ALLOCA(::ganglion::detail::Scratch<T>::count_bytes(size)) \
                                     : nullptr,                                                           \
                                 size, spare)

namespace ganglion::detail {

/// The largest array that a call puts on the stack.
inline constexpr std::size_t max_stack_bytes = 32768;

template <class T>
constexpr bool fits_on_stack(Index size) {
  return to_size(size) * sizeof(T) <= max_stack_bytes;
}

/// The scratch memory that a model owns if its calls need more than fits on the stack. One call at a time
/// uses it.
template <class T>
class SpareBuffer {
 public:
  explicit SpareBuffer(Index size) : buffer_(fits_on_stack<T>(size) ? Buffer<T>() : Buffer<T>(size)) {}
  SpareBuffer(const SpareBuffer& other) : SpareBuffer(other.buffer_.size()) {}
  SpareBuffer(SpareBuffer&& other) noexcept : buffer_(std::move(other.buffer_)) {}
  ~SpareBuffer() = default;

  SpareBuffer& operator=(SpareBuffer other) noexcept {
    buffer_ = std::move(other.buffer_);
    return *this;
  }

 private:
  friend class Scratch<T>;

  mutable Buffer<T> buffer_;
  mutable std::atomic_flag is_in_use_;
};

/// Aligned, padded and uninitialized values: on the stack if they fit, else in the model's SpareBuffer, or on
/// the heap while another thread uses that. GANGLION_SCRATCH creates one.
template <class T>
class Scratch {
 public:
  /// The stack memory for `size` values, with their alignment and padding.
  static constexpr std::size_t count_bytes(Index size) {
    return to_size(size) * sizeof(T) + 2 * cache_line_bytes;
  }

  GANGLION_INLINE Scratch(void* stack, Index size, const SpareBuffer<T>* spare) {
    if (stack) [[likely]] {
      const std::size_t offset = -reinterpret_cast<std::uintptr_t>(stack) % cache_line_bytes;
      data_ = reinterpret_cast<T*>(static_cast<char*>(stack) + offset);
    } else if (spare && !spare->is_in_use_.test_and_set(std::memory_order_acquire)) {
      spare_ = spare;
      data_ = spare->buffer_.data();
    } else {
      heap_ = Buffer<T>(size);
      data_ = heap_.data();
    }
  }

  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  GANGLION_INLINE ~Scratch() {
    if (spare_) spare_->is_in_use_.clear(std::memory_order_release);
  }

  T* data() const { return data_; }
  Padded<T> padded() const { return Padded<T>(data_); }

 private:
  T* data_;
  const SpareBuffer<T>* spare_ = nullptr;
  Buffer<T> heap_;
};

}  // namespace ganglion::detail
