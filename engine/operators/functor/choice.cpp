#include "engine/operators/functor/choice.hpp"
#include <utility>

namespace xlog::host {

Value Choice::key_of(const HostTable& rows, std::uint64_t row, std::size_t domain) {
  Keys& keys = taken_[domain];
  bool is_last = keys.last_id != 0;
  keys.last.resize(domains_[domain].size());
  for (std::size_t i = 0; i < keys.last.size(); ++i) {
    const Value value = rows.columns[domains_[domain][i]][row];
    is_last = std::exchange(keys.last[i], value) == value && is_last;
  }
  if (is_last) return keys.last_id;
  keys.last_id = keys.ids.intern(keys.last);
  if (keys.is_taken.size() <= keys.last_id) keys.is_taken.resize(2 * keys.last_id);
  return keys.last_id;
}

HostTable Choice::free_rows(const HostTable& candidates) {
  if (taken_[0].ids.size() == 0) return candidates;
  RowNumbers free;
  for (std::uint64_t row = 0; row < candidates.rows; ++row) {
    std::size_t d = 0;
    for (; d < domains_.size(); ++d) {
      const Value key = key_of(candidates, row, d);
      if (taken_[d].is_taken[key]) break;
    }
    if (d == domains_.size()) free.push_back(row);
  }
  return pick_rows(candidates, free);
}

HostTable Choice::choose(const HostTable& candidates, const RowNumbers& order) {
  RowNumbers kept;

  std::vector<Value> ids(domains_.size());
  for (const std::uint64_t row : order) {
    bool is_free = true;
    for (std::size_t d = 0; d < domains_.size() && is_free; ++d) {
      ids[d] = key_of(candidates, row, d);
      is_free = !taken_[d].is_taken[ids[d]];
    }
    if (!is_free) continue;
    for (std::size_t d = 0; d < domains_.size(); ++d) taken_[d].is_taken[ids[d]] = true;
    kept.push_back(row);
  }
  return pick_rows(candidates, kept);
}

}  // namespace xlog::host
