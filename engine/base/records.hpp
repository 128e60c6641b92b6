// Gives each distinct tuple of values an id.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "engine/base/hash_index.hpp"
#include "engine/base/host_budget.hpp"
#include "planner/ir/value.hpp"

namespace xlog {

// Records of every type and arity share one space of ids, dense from 1, since 0 is nil.
// Any number of threads may read while none interns.
class RecordTable {
 public:
  RecordTable() = default;
  // A message about the budget calls the content `holder`.
  RecordTable(HostBudget budget, const char* holder) : budget_(budget), holder_(holder) {}

  // `fields` may point into this table. Throws LimitError where a new record passes the budget.
  Value intern(std::span<const Value> fields);

  // For fields that are known to be new. They enter the index only if intern() is ever called again.
  Value add(std::span<const Value> fields);

  // Makes room for so many more.
  void reserve(std::size_t records, std::size_t fields);

  // Valid until the next intern().
  std::span<const Value> fields(Value id) const { return {values_.data() + ends_[id - 1], ends_[id] - ends_[id - 1]}; }
  // Those of this record and of all later ones, one after another.
  std::span<const Value> fields_from(Value id) const { return std::span(values_).subspan(ends_[id - 1]); }
  // The number of records, which is also the highest id.
  std::size_t size() const { return ends_.size() - 1; }
  bool contains(Value id) const { return id != nil_record && id <= size(); }
  // Ascending.
  const std::vector<Value>& ids_of_arity(std::size_t arity) const;

 private:
  template <class Add>
  Value find_or(std::span<const Value> fields, const Add& add);

  HostBudget budget_;
  const char* holder_ = "";
  HostVector<Value> values_;
  HostVector<std::size_t> ends_{0};
  std::map<std::size_t, std::vector<Value>> by_arity_;
  HashIndex index_;
  std::size_t indexed_ = 0;
};

}  // namespace xlog
