#pragma once

#include "ganglion/core/buffer.hpp"

namespace ganglion::kernel {

/// Assigns indices to keys of several words in insertion order, up to a fixed capacity. It never allocates
/// once built, and a search reads at most `max_probes` cache lines.
class KeyTable {
 public:
  /// A bucket is one cache line: this many hashes, all different, and then their keys' indices plus one.
  static constexpr Index way_count = 8;
  /// Buckets are half full at most, so fewer than one key in 1e10 finds this many consecutive buckets full.
  static constexpr int max_probes = 16;

  static constexpr std::uint32_t no_index = ~0U;

  KeyTable() = default;
  KeyTable(Index capacity, Index word_count)
      : capacity_(static_cast<std::uint32_t>(capacity)),
        word_count_(word_count),
        bucket_count_(detail::ceil_div(2 * capacity, way_count)),
        buckets_(bucket_count_ * 2 * way_count),
        keys_(capacity * word_count) {}

  Index size() const { return size_; }
  bool is_full() const { return size_ == capacity_; }

  /// The keys in order, one after another.
  const std::uint32_t* keys() const { return keys_.data(); }

  /// The index of the key with this hash in the first bucket probed, or `no_index`. It is the key's own index
  /// if the key has one word, or if has_key() is true.
  GANGLION_INLINE std::uint32_t find_candidate(std::uint32_t hash) const {
    return match_hash(get_bucket(get_first_bucket(hash)), hash) - 1;
  }

  /// Whether a key whose hash matched is the one at `index`.
  GANGLION_INLINE bool has_key(std::uint32_t index, const std::uint32_t* key, Index stride) const {
    if (word_count_ == 1) return true;
    std::uint32_t difference = 0;
    for (Index word = 0; word < word_count_; ++word)
      difference |= keys_[index * word_count_ + word] ^ key[word * stride];
    return difference == 0;
  }

  /// The key's index, or the capacity if it is absent. Its words are `stride` apart, and the hash of a
  /// key of one word must be one-to-one.
  GANGLION_INLINE std::uint32_t find(std::uint32_t hash, const std::uint32_t* key, Index stride) const {
    Index bucket_index = get_first_bucket(hash);
    for (int probe = 0; probe < max_probes; ++probe, bucket_index = get_next_bucket(bucket_index)) {
      const std::uint32_t entry = match_hash(get_bucket(bucket_index), hash);
      if (entry != 0 && has_key(entry - 1, key, stride)) return entry - 1;
      if (can_insert(get_bucket(bucket_index), entry)) break;
    }
    return capacity_;
  }

  /// Adds a key that is absent. Returns its index, or the capacity if the table is full.
  std::uint32_t insert(std::uint32_t hash, const std::uint32_t* key, Index stride) {
    Index bucket_index = get_first_bucket(hash);
    for (int probe = 0; probe < max_probes && !is_full();
         ++probe, bucket_index = get_next_bucket(bucket_index)) {
      if (!can_insert(get_bucket(bucket_index), match_hash(get_bucket(bucket_index), hash))) continue;
      Index way = bucket_index * 2 * way_count;
      for (Index i = 0; i < way_count; ++i) way += get_bucket(bucket_index)[way_count + i] != 0 ? 1 : 0;
      for (Index word = 0; word < word_count_; ++word) keys_[size_ * word_count_ + word] = key[word * stride];
      buckets_[way] = hash;
      buckets_[way + way_count] = size_ + 1;
      return size_++;
    }
    return capacity_;
  }

 private:
  GANGLION_INLINE Index get_first_bucket(std::uint32_t hash) const {
    return static_cast<Index>((hash * static_cast<std::uint64_t>(bucket_count_)) >> 32);
  }
  GANGLION_INLINE Index get_next_bucket(Index bucket_index) const {
    return bucket_index + 1 == bucket_count_ ? 0 : bucket_index + 1;
  }
  GANGLION_INLINE const std::uint32_t* get_bucket(Index bucket_index) const {
    return buckets_.data() + bucket_index * 2 * way_count;
  }

  /// The entry that has this hash, or 0. It has no branch, so that it compiles to a few vector instructions.
  GANGLION_INLINE static std::uint32_t match_hash(const std::uint32_t* line, std::uint32_t hash) {
    std::uint32_t entry = 0;
    for (Index i = 0; i < way_count; ++i) entry |= line[way_count + i] & (line[i] == hash ? ~0U : 0U);
    return entry;
  }

  GANGLION_INLINE static bool can_insert(const std::uint32_t* line, std::uint32_t matched_entry) {
    return matched_entry == 0 && line[2 * way_count - 1] == 0;
  }

  std::uint32_t capacity_ = 0, size_ = 0;
  Index word_count_ = 0, bucket_count_ = 0;
  detail::Buffer<std::uint32_t> buckets_, keys_;
};

}  // namespace ganglion::kernel
