// Memory that a kernel may access in whole vectors, and the pointer type that proves it.
#pragma once

#include "ganglion/core/types.hpp"

#include <concepts>
#include <memory>
#include <new>
#include <utility>

namespace ganglion::detail {

/// Bytes in a cache line, and in the widest vector.
inline constexpr std::size_t cache_line_bytes = 64;

/// Values in a cache line.
template <class T>
inline constexpr Index cache_line_size = static_cast<Index>(cache_line_bytes / sizeof(T));

template <class T>
class Buffer;
template <class T>
class Scratch;

/// A pointer into an allocation that has a cache line of padding after its last value. Kernels take this type
/// wherever they read or write a whole vector at the end of an array. Only Buffer and Scratch can create one.
template <class T>
class Padded {
 public:
  Padded() = default;
  Padded(std::nullptr_t) {}
  operator Padded<const T>() const
    requires(!std::is_const_v<T>)
  {
    return Padded<const T>(pointer_);
  }

  GANGLION_INLINE T* get() const { return pointer_; }
  GANGLION_INLINE T& operator[](Index index) const { return pointer_[index]; }
  GANGLION_INLINE Padded operator+(Index offset) const { return Padded(pointer_ + offset); }
  GANGLION_INLINE explicit operator bool() const { return pointer_ != nullptr; }

 private:
  template <class>
  friend class Padded;
  template <class>
  friend class Buffer;
  template <class>
  friend class Scratch;

  GANGLION_INLINE explicit Padded(T* pointer) : pointer_(pointer) {}

  T* pointer_ = nullptr;
};

/// Padded memory for reading. T is not deduced from it, so that a Padded<T> converts.
template <class T>
using PaddedInput = std::type_identity_t<Padded<const T>>;

/// Zero-initialized values that start on a cache line and are followed by a line of padding.
/// The functions that allocate are not inlined, to compile faster.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(Index size) { allocate(size); }
  Buffer(const Buffer& other) { *this = other; }
  Buffer(Buffer&& other) noexcept { swap(other); }
  GANGLION_INLINE ~Buffer() { deallocate(); }

  /// Does not allocate if the sizes are equal.
  GANGLION_NOINLINE Buffer& operator=(const Buffer& other) {
    if (this == &other) return *this;
    if (!other.data_) return *this = Buffer();
    if (!data_ || size_ != other.size_) allocate(other.size_);
    std::copy_n(other.data_, size_ + cache_line_size<T>, data_);
    return *this;
  }

  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }

  /// Ensures a size of at least `size`. Growing discards the values.
  void reserve(Index size) {
    if (!data_ || size > size_) allocate(size);
  }

  void fill(T value) { std::fill_n(data_, size_, value); }

  Index size() const { return size_; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  Padded<T> padded() { return Padded<T>(data_); }
  Padded<const T> padded() const { return Padded<const T>(data_); }
  T& operator[](Index index) { return data_[index]; }
  const T& operator[](Index index) const { return data_[index]; }
  Eigen::Map<Vector<T>> vector() { return {data_, size_}; }
  Eigen::Map<const Vector<T>> vector() const { return {data_, size_}; }

 private:
  static_assert(std::is_trivially_destructible_v<T>, "ganglion: the scalar type must be a plain number");

  GANGLION_NOINLINE void allocate(Index size) {
    const std::size_t count = to_size(size + cache_line_size<T>);
    T* const block = static_cast<T*>(::operator new(count * sizeof(T), std::align_val_t(cache_line_bytes)));
    std::uninitialized_value_construct_n(block, count);
    deallocate();
    data_ = block;
    size_ = size;
  }

  GANGLION_INLINE void deallocate() {
    if (data_) ::operator delete(data_, std::align_val_t(cache_line_bytes));
  }

  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
  }

  T* data_ = nullptr;
  Index size_ = 0;
};

}  // namespace ganglion::detail
