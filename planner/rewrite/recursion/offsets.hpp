// Which integer terms of a rule differ from one of them by a constant, given the rule's equalities.
#pragma once

#include <map>
#include <optional>

#include "planner/check/checked.hpp"

namespace xlog::lowering {

class Offsets {
 public:
  // The constants must be folded.
  Offsets(const Expression& origin, const std::vector<Condition>& conditions);

  // For the body of an aggregate. A witness ranges freely in there, whatever the rule says of it.
  Offsets inside(const checked::Aggregate& aggregate) const;

  // The term less the origin.
  std::optional<std::int64_t> of(const Expression& term) const;
  // The origin itself, where it is a constant.
  std::optional<Value> constant() const;
  // The variables that have an offset.
  std::vector<VariableId> variables() const;

  // The term that lies so far from `origin`.
  static Expression shifted(Expression origin, std::int64_t offset);

 private:
  void learn(const std::vector<Condition>& conditions);
  bool learn(const Expression& term, std::uint64_t offset);

  Kind kind_;
  std::map<Value, std::uint64_t> known_;  // By variable, and for the number zero. They wrap as the terms do.
};

enum class Reading : std::uint8_t { Positive, Negated, Aggregated };

// Calls visit(atom, offsets, reading) for each atom of a body, at any depth.
template <class Visit>
void for_each_reading(const checked::Body& body, const Offsets& offsets, const Visit& visit, bool aggregated = false) {
  for (const checked::Atom& atom : body.atoms)
    visit(atom, offsets, aggregated ? Reading::Aggregated : Reading::Positive);
  for (const checked::Atom& atom : body.negations) visit(atom, offsets, Reading::Negated);
  for (const checked::Aggregate& aggregate : body.aggregates)
    for_each_reading(aggregate.body, offsets.inside(aggregate), visit, true);
}

}  // namespace xlog::lowering
