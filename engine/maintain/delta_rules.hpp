// The rules that maintain one SCC. Each is a rule of the program, with one small set of rows as its root. For
//
//   path(x, z) :- path(x, y), edge(y, z), !closed(y).
//
// they are one for each literal, which reads that relation's changes in its place, and one that starts from the head:
//
//   path(x, z) :- changed_path(x, y), edge(y, z), !closed(y).
//   path(x, z) :- changed_edge(y, z), path(x, y), !closed(y).
//   path(x, z) :- changed_closed(y), path(x, y), edge(y, z).
//   path(x, z) :- doubted_path(x, z), path(x, y), edge(y, z), !closed(y).
#pragma once

#include <deque>
#include <set>

#include "engine/maintain/joiner.hpp"
#include "planner/plan/scc.hpp"

namespace xlog::live {

struct DeltaRule {
  RelationId head = 0;
  bool negated = false;  // The literal whose changes it reads.
  LayeredQuery* query = nullptr;
  const Rule* rule = nullptr;  // Null for one that only copies rows.
};

// By the slot whose changes they read.
using Triggers = std::multimap<Slot, DeltaRule>;

struct MemberRules {
  Slot slot = 0;  // Where the rules read its rows: with their stamps, if it has any.
  std::vector<Aggregate> aggregates;
  // Of the root's rows, those that a rule derives from outside the recursion, or from rows with older stamps.
  std::vector<LayeredQuery*> supports;
  // For a set, those that the recursive rules derive. For an aggregate, the root's groups, by all its rules.
  std::vector<LayeredQuery*> rederivations;
  // For an aggregate, the rows that it has in the root's groups. With stamps, the root's rows that are no older here.
  LayeredQuery* matches = nullptr;
  // Only for sums of integers: those of the root's groups that some rule still gives a term.
  std::vector<LayeredQuery*> inhabited;
  LayeredQuery* contributions = nullptr;  // Only for an aggregate: the root's rows.
  LayeredQuery* unknown = nullptr;        // Only with stamps: the root's rows, which have none, that it lacks.
};

struct DeltaRules {
  // The SCC must outlive them. `given` are the slots that hold input or facts.
  DeltaRules(const Program& program, const Scc& scc, const std::set<Slot>& given);
  DeltaRules(const DeltaRules&) = delete;
  DeltaRules& operator=(const DeltaRules&) = delete;

  const Scc& scc;
  bool sums = false;        // Its one member has a sum, outside any recursion.
  bool has_stamps = false;  // It is a recursion of sets.
  // What a row supported, and what it derives. A sum has only its groups found by both, with zeros for their values.
  // With stamps, a row that loses a premise comes with the least stamp at which it could rest on that derivation.
  Triggers losing;
  Triggers gaining;
  // Only for sums of integers: the terms that a row gives, and those terms negated.
  Triggers adding;
  Triggers subtracting;
  Triggers checks;                                   // They have a match if a binding divides by zero.
  std::multimap<RelationId, RelationId> host_steps;  // By source.
  std::map<RelationId, MemberRules> members;
  std::deque<LayeredQuery> queries;
};

// The rule as a query of a joiner, without a root.
std::pair<Query, std::vector<Slot>> slotted_query(const Program& program, const Rule& rule, bool with_head = true);
// Likewise, the rule that copies a slot's rows into a relation.
std::pair<Query, std::vector<Slot>> copying_from(const Program& program, RelationId id, Slot slot);
// Makes one more atom the root.
void add_root(Query& query, std::vector<Slot>& slots, std::vector<Term> terms);

}  // namespace xlog::live
