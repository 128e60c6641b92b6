// One thread's share of the float sums of dense groups: two limbs for each. It needs no atomic instruction, and takes
// half the cache that the cells do.
#pragma once

#include "engine/backend/kernels/sink.hpp"
#include "engine/base/host_memory.hpp"

namespace xlog::cpu {

class PartialSums {
 public:
  __extension__ using Sum = unsigned __int128;

  // `expected` is about how many terms the thread will have, at the least.
  PartialSums(const SinkView& sink, std::uint64_t groups, std::uint64_t expected)
      : sink_(sink), groups_(groups), terms_(expected) {}

  // Whether to add the term here, for so many groups. A thread starts once it has done enough to pay for flush().
  bool takes(const exact_sum::Limbs& term, std::uint64_t count) {
    terms_ += count;
    if (sums_.empty() && terms_ > groups_ / 4) {
      sums_.resize(groups_);
      offset_ = term.offset;
    }
    return !sums_.empty() && term.offset == offset_;
  }

  Sum* sums() { return sums_.data(); }

  void carry(std::uint64_t group) const {
    Value* limbs = limbs_of(group);
    exact_sum::add_with_carry(limbs + offset_ + 2, limbs + sink_.window.limbs, 1, false);
    flag_group(sink_, group, true);
  }

  // No other thread may write to these groups meanwhile. Terms are positive, so a sum is zero only where none has come,
  // or where it has carried.
  void flush(Range groups) const {
    for (std::uint64_t group = groups.begin; group < std::min<std::uint64_t>(groups.end, sums_.size()); ++group) {
      if (sums_[group] == 0) continue;
      exact_sum::add_alone(limbs_of(group), sink_.window,
                           {offset_, static_cast<Value>(sums_[group]), static_cast<Value>(sums_[group] >> 64)});
      flag_group(sink_, group, true);
    }
  }

 private:
  Value* limbs_of(std::uint64_t group) const {
    return sink_.cells + group * sink_.cell_words + sink_.accumulators[0].offset;
  }

  const SinkView& sink_;
  std::uint64_t groups_;
  std::uint64_t terms_;
  std::uint32_t offset_ = 0;
  HostVector<Sum> sums_;
};

}  // namespace xlog::cpu
