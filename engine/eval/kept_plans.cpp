#include "engine/eval/kept_plans.hpp"

#include <tuple>
#include <utility>

namespace xlog {

std::unique_ptr<QueryRunner> KeptPlans::take(const Rule& rule) {
  const auto meaning = [](const Rule& r) { return std::tie(r.head, r.atoms, r.negations, r.conditions); };
  for (auto [entry, end] = earlier_.equal_range(rule.head.relation); entry != end; ++entry) {
    if (meaning(entry->second.first) == meaning(rule)) return std::move(earlier_.extract(entry).mapped().second);
  }
  return nullptr;
}

void KeptPlans::keep(const Rule& rule, std::unique_ptr<QueryRunner> runner) {
  runner->expect_other_rows();
  running_.emplace(rule.head.relation, std::pair(rule, std::move(runner)));
}

void KeptPlans::end_iteration() { earlier_ = std::exchange(running_, {}); }

}  // namespace xlog
