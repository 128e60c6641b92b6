#include "engine/base/records.hpp"

#include <algorithm>

#include "parser/error.hpp"

namespace xlog {

template <class Add>
Value RecordTable::find_or(std::span<const Value> fields, const Add& add) {
  const HashKey key = HashKey::of({reinterpret_cast<const char*>(fields.data()), fields.size_bytes()});
  const auto matches = [&](std::uint32_t id) { return std::ranges::equal(this->fields(id), fields); };
  return index_.intern(key, budget_, holder_, matches, add);
}

Value RecordTable::intern(std::span<const Value> fields) {
  for (; indexed_ < size(); ++indexed_) find_or(this->fields(indexed_ + 1), [&] { return indexed_ + 1; });
  return find_or(fields, [&] { return indexed_ = add(fields); });
}

Value RecordTable::add(std::span<const Value> fields) {
  if (size() + 1 >= UINT32_MAX) throw LimitError("error: the run has made more than 4 billion distinct records");
  std::vector<Value>& of_arity = by_arity_[fields.size()];
  budget_.charge_growth(values_, fields.size(), holder_);
  budget_.charge_growth(ends_, 1, holder_);
  budget_.charge_growth(of_arity, 1, holder_);

  // The old buffer outlives the copy, since `fields` may lie in it.
  HostVector<Value> old;
  if (values_.size() + fields.size() > values_.capacity()) {
    old.reserve(2 * (values_.size() + fields.size()));
    old.assign(values_.begin(), values_.end());
    old.swap(values_);
  }
  values_.resize(values_.size() + fields.size());
  std::ranges::copy(fields, values_.end() - std::ssize(fields));
  ends_.push_back(values_.size());
  of_arity.push_back(size());

  return size();
}

void RecordTable::reserve(std::size_t records, std::size_t fields) {
  const auto make_room = [&](auto& items, std::size_t more) {
    budget_.charge_growth(items, more, holder_);
    if (items.size() + more > items.capacity()) items.reserve(std::max(items.size() + more, 2 * items.capacity()));
  };
  make_room(values_, fields);
  make_room(ends_, records);
}

const std::vector<Value>& RecordTable::ids_of_arity(std::size_t arity) const {
  static const std::vector<Value> none;
  const auto found = by_arity_.find(arity);
  return found == by_arity_.end() ? none : found->second;
}

}  // namespace xlog
