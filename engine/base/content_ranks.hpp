// Orders the symbols or records that occur in one column by their content.
#pragma once

#include <bit>
#include <vector>

#include "engine/base/dictionary.hpp"

namespace xlog {

// Only the ids that were added are sorted, so a small result costs little beside a large dictionary.
class ContentRanks {
 public:
  ContentRanks(const Schema& schema, const Dictionary& dictionary, TypeId type);

  // Returns false where the id is not in the dictionary.
  bool add(Value id) {
    if (id >= id_limit_) return false;
    present_[id / 64] |= std::uint64_t{1} << id % 64;
    return true;
  }

  // After the last add(), and before the others.
  void sort();

  std::size_t size() const { return ids_.size(); }
  Value id(Value rank) const { return ids_[rank]; }
  Value rank(Value id) const { return ranks_[place(id)]; }

 private:
  // Among the ids that are present, or among all.
  std::size_t place(Value id) const {
    if (dense_) return id;
    return before_[id / 64] + std::popcount(present_[id / 64] & ((std::uint64_t{1} << id % 64) - 1));
  }

  const Schema& schema_;
  const Dictionary& dictionary_;
  TypeId type_;
  std::size_t id_limit_;
  bool dense_ = false;
  std::vector<std::uint64_t> present_;
  std::vector<std::uint32_t> before_;  // For each word of `present_`, the bits set in earlier ones.
  HostVector<std::uint32_t> ids_;      // By rank.
  HostVector<std::uint32_t> ranks_;    // By place.
};

}  // namespace xlog
