#include "engine/operators/functor/union_find.hpp"

#include "engine/operators/functor/rows.hpp"

namespace xlog::host {

namespace {
constexpr const char* holder = "the classes of an eqrel";
constexpr std::size_t map_entry_bytes = 48;  // Its node, and its share of the buckets.
}  // namespace

HostTable UnionFind::join(const HostTable& pairs) {
  const Value low = std::min(pairs.columns[0].low(), pairs.columns[1].low());
  const Value distance = std::max(pairs.columns[0].high(), pairs.columns[1].high()) - low;
  if (members_.empty() && distance < 4 * pairs.rows) {
    budget_.charge((distance + 1) * sizeof(std::size_t), holder);
    low_ = low;
    near_numbers_.resize(distance + 1);
  }
  for (const std::uint64_t row : order_by_value(pairs)) {
    const std::size_t left = root_of(pairs.columns[0][row]);
    const std::size_t right = root_of(pairs.columns[1][row]);
    if (left != right) unite(left, right);
  }
  budget_.charge(4 * changed_.size() * sizeof(Value), holder);
  std::vector<Value> rows;
  rows.reserve(2 * changed_.size());
  for (const std::size_t number : changed_) {
    Member& member = members_[number];
    member.changed = false;
    rows.insert(rows.end(), {member.value, members_[member.root].value});
  }
  changed_.clear();
  return HostTable::from_rows(2, rows.size() / 2, rows);
}

std::size_t UnionFind::root_of(Value value) {
  const bool is_near = value - low_ < near_numbers_.size();
  std::size_t& entry = is_near ? near_numbers_[value - low_] : numbers_[value];
  const bool is_new = entry == 0;
  if (is_new) entry = members_.size() + 1;
  const std::size_t number = entry - 1;
  if (is_new) {
    if (!is_near) budget_.charge(map_entry_bytes, holder);
    budget_.charge_growth(members_, 1, holder);
    members_.push_back({value, number, number});
    note_change(number);
  }
  return members_[number].root;
}

void UnionFind::note_change(std::size_t member) {
  if (!members_[member].changed) changed_.push_back(member);
  members_[member].changed = true;
}

void UnionFind::unite(std::size_t large, std::size_t small) {
  if (members_[large].size < members_[small].size) std::swap(large, small);
  for (std::size_t member = small; members_[member].root == small; member = members_[member].next) {
    members_[member].root = large;
    note_change(member);
  }
  members_[large].size += members_[small].size;
  std::swap(members_[large].next, members_[small].next);
}

}  // namespace xlog::host
