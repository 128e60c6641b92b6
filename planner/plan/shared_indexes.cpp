#include "planner/plan/shared_indexes.hpp"

namespace xlog {
namespace {

// The members of a word, and their bits, are read from the end of any order.
bool is_in_key(const Access::Column& column, const IndexKey& index) {
  return column.column != bits_column && (!index.is_bitmap || column.column != index.order.back());
}

// The columns that are searched must come first in both, and then those that are read.
bool serves(const IndexKey& other, const IndexKey& own, const Access& access) {
  const auto agree_up_to = [&](std::ptrdiff_t count) {
    return std::is_permutation(own.order.begin(), own.order.begin() + count, other.order.begin());
  };
  const bool is_limited = access.limits.lower != no_register || access.limits.upper != no_register;
  return agree_up_to(access.prefix) && (!is_limited || agree_up_to(access.prefix + 1)) &&
         agree_up_to(std::ranges::count_if(access.columns, [&](const auto& column) { return is_in_key(column, own); }));
}

void list_in_order(Access& access, const IndexKey& index) {
  const std::vector<Access::Column> listed = access.columns;
  auto next = index.order.begin();
  for (Access::Column& column : access.columns) {
    if (is_in_key(column, index)) column = *std::ranges::find(listed, *next++, &Access::Column::column);
  }
}

}  // namespace

void share_indexes(JoinPlan& plan, const Query& query, std::span<const InputProfile> inputs) {
  for (std::size_t r = 1; r < query.atoms.size() + query.negations.size(); ++r) {
    IndexKey& own = plan.readers[r].index;
    const std::vector<const IndexKey*>& known = inputs[plan.readers[r].input].indexes;
    if (own.summary != Op::Constant) continue;
    // The first, even if its own is there too, so that readers come together and the others fall idle.
    const auto found = std::ranges::find_if(known, [&](const IndexKey* other) {
      return *other == IndexKey{other->order, own.is_bitmap} &&
             (!own.is_bitmap || other->order.back() == own.order.back()) &&
             std::ranges::all_of(plan.accesses,
                                 [&](const Access& a) { return a.reader != r || serves(*other, own, a); });
    });
    if (found == known.end()) continue;
    own = **found;
    for (Access& access : plan.accesses) {
      if (access.reader == r) list_in_order(access, own);
    }
  }
}

}  // namespace xlog
