#include "engine/base/content_ranks.hpp"

#include <tbb/parallel_sort.h>

namespace xlog {

ContentRanks::ContentRanks(const Schema& schema, const Dictionary& dictionary, TypeId type)
    : schema_(schema),
      dictionary_(dictionary),
      type_(type),
      id_limit_(schema.types[type].kind == Kind::Symbol ? dictionary.symbols.size() : dictionary.records.size() + 1),
      present_(id_limit_ / 64 + 1) {}

void ContentRanks::sort() {
  for (std::size_t word = 0; word < present_.size(); ++word) {
    before_.push_back(static_cast<std::uint32_t>(ids_.size()));
    for (std::uint64_t bits = present_[word]; bits != 0; bits &= bits - 1) {
      ids_.push_back(static_cast<std::uint32_t>(64 * word + std::countr_zero(bits)));
    }
  }
  if (schema_.types[type_].kind == Kind::Symbol) {
    dictionary_.symbols.sort(ids_);
  } else {
    tbb::parallel_sort(ids_.begin(), ids_.end(), [&](std::uint32_t left, std::uint32_t right) {
      return compare_values(schema_, dictionary_, type_, left, right) < 0;
    });
  }
  // Where most ids occur, a rank for every id saves counting bits.
  dense_ = ids_.size() >= id_limit_ / 8;
  ranks_.resize(dense_ ? id_limit_ : ids_.size());
  for (std::uint32_t rank = 0; rank < ids_.size(); ++rank) ranks_[place(ids_[rank])] = rank;
}

}  // namespace xlog
