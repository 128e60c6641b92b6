// Views are relations that one rule outside any recursion defines, so that its body may stand for them.
#pragma once

#include <map>
#include <set>

#include "planner/ir/body.hpp"
#include "planner/rewrite/workspace.hpp"

namespace xlog::lowering {

// The relations that are in no recursion and in no loop. The program must be stratified.
std::set<RelationId> outside_recursions(const Program& program);

// Whether its literals may move to another rule: none can fail, make an id or read the table of records.
bool is_movable(const Program& program, const Rule& rule);

// Whether an inequality joins two of its atoms, so that it may have the square of their rows.
bool lists_pairs(const Rule& rule);
// Whether it pairs the rows of one relation that share a key.
bool lists_siblings(const Rule& rule);
// Whether each binding gives a row of its own, so that a sum over its rows may be taken over its body.
bool keeps_variables(const Program& program, const Rule& rule);

// Replaces that atom of the rule by the body of one whose head has a variable of its own in each column.
void replace_by_body(Rule& rule, std::size_t place, Rule view);

class Views {
 public:
  // The program must be stratified. Its rules must stay where they are while this lives.
  explicit Views(const Workspace& workspace);

  // The one rule of a set, or null. Its head has a variable of its own in each column.
  const Rule* of(RelationId id) const;
  // For a relation with the rules `r(key, sum 1) :- body.` and `r(key, sum 0) :- keys(key).`: those two, in this order.
  std::optional<std::pair<const Rule*, const Rule*>> of_count(RelationId id) const;

  // Replaces that atom of the rule by the body of its view.
  void unfold(Rule& rule, std::size_t place) const;
  // Whether each binding of `rule` satisfies `part`, whose variables are those that `names` gives a term, and any
  // values for the others. It looks for a homomorphism, and sees through the views in `part`.
  bool entails(const Rule& rule, Rule part, const std::vector<Term>& names) const;

 private:
  const Program& program_;
  std::map<RelationId, std::vector<const Rule*>> rules_;  // Of the relations that have no other source of rows.
};

}  // namespace xlog::lowering
