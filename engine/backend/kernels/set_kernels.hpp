// Finds the keys of a sorted table that have equal sets of members. An item is a key.
#pragma once

#include "engine/backend/kernels/rows.hpp"

namespace xlog {

struct SetsView {
  RowsView rows;
  Field last_key;
  const Value* starts = nullptr;
  std::uint64_t keys = 0;

  XLOG_INLINE Range entries(std::uint64_t key) const {
    return {starts[key], key + 1 < keys ? starts[key + 1] : rows.count};
  }
  // For the words from that of the last key on.
  XLOG_INLINE Value members(std::uint64_t entry, std::uint32_t word) const {
    return rows[entry][word] & (word == last_key.word ? low_bits(last_key.shift) : ~Value{0});
  }

  XLOG_INLINE bool are_equal(Range a, Range b) const {
    Value differences = a.size() ^ b.size();
    for (std::uint64_t i = 0; i < a.size() && differences == 0; ++i) {
      for (std::uint32_t w = last_key.word; w < rows.stride; ++w)
        differences |= members(a.begin + i, w) ^ members(b.begin + i, w);
    }
    return differences == 0;
  }
};

// Writes the hash of each set above the number of its key.
struct HashSets {
  SetsView sets;
  Field hash;
  Value* out = nullptr;

  XLOG_INLINE void operator()(std::uint64_t key) const {
    const Range entries = sets.entries(key);
    Value sum = 0;
    for (std::uint64_t entry = entries.begin; entry < entries.end; ++entry) {
      Value mixed = 0;
      for (std::uint32_t w = sets.last_key.word; w < sets.rows.stride; ++w)
        mixed = mix(mixed + sets.members(entry, w) + 1);
      sum += mixed;
    }
    out[key] = (sum & hash.mask) << hash.shift | key;
  }
};

// Goes through the sorted hashes, and writes each key's columns beside its leader's. A set that shares only its hash
// with another leads itself.
struct ChooseLeaders {
  SetsView sets;
  const Value* hashes = nullptr;
  std::uint32_t key_bits = 0;
  SmallArray<FieldMove> moves;  // Of the key's columns, and then of its leader's.
  std::uint32_t words = 1;
  Value* out = nullptr;
  std::uint32_t* leads = nullptr;

  XLOG_INLINE void operator()(std::uint64_t place) const {
    const Value key = hashes[place] & low_bits(key_bits);
    const Value least_hash = hashes[place] - key;
    Value leader =
        hashes[search<std::uint64_t>(0, place, [&](std::uint64_t at) { return hashes[at] < least_hash; })] - least_hash;
    if (leader != key && !sets.are_equal(sets.entries(key), sets.entries(leader))) leader = key;
    leads[key] = leader == key ? 1 : 0;
    Value* row = out + key * words;
    for (std::uint32_t w = 0; w < words; ++w) row[w] = 0;
    for (std::uint32_t m = 0; m < moves.size; ++m) {
      const Value* from = sets.rows[sets.starts[2 * m < moves.size ? key : leader]];
      row[moves[m].to.word] |= moves[m].to.bits_of(moves[m].from.get(from));
    }
  }
};

struct LeadingSets {
  SetsView sets;
  const std::uint32_t* leads = nullptr;
  Value* out = nullptr;

  XLOG_INLINE std::uint64_t count(std::uint64_t key) const { return leads[key] != 0 ? sets.entries(key).size() : 0; }
  XLOG_INLINE void write(std::uint64_t key, std::uint64_t place) const {
    const Range entries = sets.entries(key);
    const Value* from = sets.rows[entries.begin];
    for (std::uint64_t w = 0; w < entries.size() * sets.rows.stride; ++w) out[place * sets.rows.stride + w] = from[w];
  }
};

}  // namespace xlog
