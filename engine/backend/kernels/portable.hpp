// Atomics and bit tricks with one spelling on the host and on the device. All atomics are relaxed unless named
// otherwise: a kernel's results are read only after it has ended.
#pragma once

#include <cstdint>
#include <type_traits>

#include "planner/ir/value.hpp"

#ifdef __CUDACC__
#include <cuda/atomic>

#define XLOG_INLINE __host__ __device__ __forceinline__
#else
#define XLOG_INLINE inline __attribute__((always_inline))
#endif

namespace xlog {

template <class T>
XLOG_INLINE T least(T a, T b) {
  return b < a ? b : a;
}

template <class T>
XLOG_INLINE T greatest(T a, T b) {
  return a < b ? b : a;
}

XLOG_INLINE Value low_bits(std::uint32_t count) { return count >= 64 ? ~Value{0} : (Value{1} << count) - 1; }
XLOG_INLINE std::uint64_t divide_up(std::uint64_t a, std::uint64_t b) { return (a + b - 1) / b; }

XLOG_INLINE Value mix(Value value) {
  value = (value ^ (value >> 31)) * 0x9e3779b97f4a7c15;
  value = (value ^ (value >> 29)) * 0xbf58476d1ce4e5b9;
  return value ^ (value >> 32);
}

#ifdef __CUDA_ARCH__

XLOG_INLINE unsigned long long* word_at(Value* at) { return reinterpret_cast<unsigned long long*>(at); }
XLOG_INLINE Value multiply_high(Value a, Value b) { return __umul64hi(a, b); }
XLOG_INLINE std::uint32_t count_ones(Value word) { return __popcll(word); }
XLOG_INLINE std::uint32_t first_one(Value word) { return __ffsll(static_cast<long long>(word)) - 1; }
XLOG_INLINE std::uint32_t bit_length(Value word) { return 64 - __clzll(static_cast<long long>(word)); }
template <class Word>
XLOG_INLINE cuda::atomic_ref<Word, cuda::thread_scope_device> atomic_at(const Word* at) {
  return cuda::atomic_ref<Word, cuda::thread_scope_device>(*const_cast<Word*>(at));
}
template <class Word>
XLOG_INLINE Word atomic_load(const Word* at) {
  return atomic_at(at).load(cuda::memory_order_relaxed);
}
template <class Word>
XLOG_INLINE void atomic_store(Word* at, std::type_identity_t<Word> value) {
  atomic_at(at).store(value, cuda::memory_order_relaxed);
}
XLOG_INLINE Value atomic_add(Value* at, Value value) { return atomicAdd(word_at(at), value); }
XLOG_INLINE std::uint32_t atomic_add(std::uint32_t* at, std::uint32_t value) { return atomicAdd(at, value); }
XLOG_INLINE Value atomic_or(Value* at, Value value) { return atomicOr(word_at(at), value); }
XLOG_INLINE Value atomic_max(Value* at, Value value) { return atomicMax(word_at(at), value); }
XLOG_INLINE Value atomic_swap_if(Value* at, Value expected, Value value) {
  return atomicCAS(word_at(at), expected, value);
}
XLOG_INLINE std::uint32_t atomic_swap_if(std::uint32_t* at, std::uint32_t expected, std::uint32_t value) {
  return atomicCAS(at, expected, value);
}
XLOG_INLINE void store_release(Value* at, Value value) { atomic_at(at).store(value, cuda::memory_order_release); }
// What the flag guards must be read with atomic_load, which goes past the cache that could be stale.
XLOG_INLINE Value load_acquire(const Value* at) { return atomic_load(at); }
XLOG_INLINE std::uint8_t load_byte(const char* at) { return __ldcg(at); }

#else

XLOG_INLINE Value multiply_high(Value a, Value b) { return static_cast<__uint128_t>(a) * b >> 64; }
XLOG_INLINE std::uint32_t count_ones(Value word) { return __builtin_popcountll(word); }
XLOG_INLINE std::uint32_t first_one(Value word) { return __builtin_ctzll(word); }
XLOG_INLINE std::uint32_t bit_length(Value word) { return word == 0 ? 0 : 64 - __builtin_clzll(word); }
template <class Word>
XLOG_INLINE Word atomic_load(const Word* at) {
  return __atomic_load_n(at, __ATOMIC_RELAXED);
}
template <class Word>
XLOG_INLINE void atomic_store(Word* at, std::type_identity_t<Word> value) {
  __atomic_store_n(at, value, __ATOMIC_RELAXED);
}
XLOG_INLINE Value atomic_add(Value* at, Value value) { return __atomic_fetch_add(at, value, __ATOMIC_RELAXED); }
XLOG_INLINE Value atomic_or(Value* at, Value value) { return __atomic_fetch_or(at, value, __ATOMIC_RELAXED); }
template <class Word>
XLOG_INLINE Word atomic_swap_if(Word* at, std::type_identity_t<Word> expected, std::type_identity_t<Word> value) {
  __atomic_compare_exchange_n(at, &expected, value, false, __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE);
  return expected;
}
XLOG_INLINE Value atomic_max(Value* at, Value value) {
  Value seen = atomic_load(at);
  while (seen < value && !__atomic_compare_exchange_n(at, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
  return seen;
}
XLOG_INLINE void store_release(Value* at, Value value) { __atomic_store_n(at, value, __ATOMIC_RELEASE); }
XLOG_INLINE Value load_acquire(const Value* at) { return __atomic_load_n(at, __ATOMIC_ACQUIRE); }
XLOG_INLINE std::uint8_t load_byte(const char* at) { return *at; }

#endif

// Reading first keeps a popular word in every reader's cache.
XLOG_INLINE bool raise_to(Value* at, Value value) { return atomic_load(at) < value && atomic_max(at, value) < value; }

XLOG_INLINE void set_bit(Value* words, std::uint64_t place) {
  const Value bit = Value{1} << (place % 64);
  if ((atomic_load(words + place / 64) & bit) == 0) atomic_or(words + place / 64, bit);
}

// The place of the n-th lowest one, counting from 0.
XLOG_INLINE std::uint32_t nth_one(Value word, std::uint32_t n) {
  std::uint32_t place = 0;
  for (std::uint32_t width = 32; width > 0; width /= 2) {
    const std::uint32_t below = count_ones((word >> place) & low_bits(width));
    if (n >= below) {
      n -= below;
      place += width;
    }
  }
  return place;
}

// Of 64 by 64 bits. The two quarters off the diagonal change places, and then those of each quarter.
XLOG_INLINE void transpose_square(Value* square) {
  for (Value half = 32, mask = low_bits(32); half != 0; half /= 2, mask ^= mask << half) {
    for (Value i = 0; i < 64; i = (i + half + 1) & ~half) {
      const Value moved = ((square[i] >> half) ^ square[i + half]) & mask;
      square[i] ^= moved << half;
      square[i + half] ^= moved;
    }
  }
}

// The first position in [begin, end) at which `before` is false.
template <class Position, class Before>
XLOG_INLINE Position search(Position begin, Position end, const Before& before) {
  while (begin < end) {
    const Position middle = begin + (end - begin) / 2;
    if (before(middle)) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

// The same, for an answer that is likely near `begin`.
template <class Position, class Before>
XLOG_INLINE Position gallop(Position begin, Position end, const Before& before) {
  Position step = 1;
  while (step <= end - begin && before(begin + step - 1)) {
    begin += step;
    step *= 2;
  }
  return search(begin, least<Position>(begin + step - 1, end), before);
}

}  // namespace xlog
