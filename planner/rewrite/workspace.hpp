// The program while it is being lowered: core relations, with checked rules that have yet to become core rules.
#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <string_view>

#include "parser/diagnostics.hpp"
#include "planner/check/checked.hpp"
#include "planner/ir/program.hpp"

namespace xlog::lowering {

inline constexpr std::uint32_t no_group = UINT32_MAX;

// Why a relation's sums may go on over the rounds of its recursion.
enum class Growth : std::uint8_t {
  None,
  Tested,   // The recursion only tests them, and no term may be negative.
  Awaited,  // The recursion reads a group only once it is complete.
};

// What lowering knows of a relation beyond the core program.
struct Draft {
  std::vector<checked::Rule> rules;
  std::vector<checked::Rule> subsumptions;
  std::uint32_t group = no_group;  // The recursive group of the checked program that it may change with.
  RelationId origin = 0;           // The declared relation that it serves.
  std::string instance;            // Of a declared relation.
  bool has_input = false;
  bool keeps_best_record = false;  // Its erasing rules are core rules already.
  Growth growth = Growth::None;
  std::optional<RelationId> unerased;  // Gets each row a stage before this relation does, and keeps it.
};

class Workspace {
 public:
  Workspace(Schema schema, Diagnostics& diagnostics);

  Relation& relation(RelationId id) { return program.relations[id]; }
  const std::string& origin_name(RelationId id) const { return program.relations[drafts[id].origin].name; }

  void declare(checked::Relation& declared, std::uint32_t group);
  // An auxiliary relation in the group of `owner`. References into program.relations do not survive this.
  RelationId add_relation(RelationId owner, std::string_view role, std::vector<Attribute> columns);
  // A twin of `id` that takes over its facts and its input.
  RelationId divert_given_rows(RelationId id, std::string_view role);
  // Has a plain rule derive them from such a twin, if there are any.
  void derive_given_rows(RelationId id);
  // A twin of `id` that takes over its rules too.
  RelationId divert(RelationId id, std::string_view role);

  // The relation that holds the records whose fields have these kinds.
  RelationId mirror(const std::vector<Kind>& fields);
  Value record_constant(std::vector<Value> fields);

  // A rule with no body whose head has a variable for each column of `id`.
  checked::Rule blank_rule(RelationId id) const;
  // Simplifies the rule and adds it to the core program.
  void emit(Rule rule);

  Program program;
  std::deque<Draft> drafts;  // For each relation.
  Diagnostics& diagnostics;
  const KnownIds* known_ids = nullptr;
  std::set<Kind> ordered_ids;  // The host must hand these out, in order.
  bool forges_ids = false;     // Only the host can then tell that a symbol does not exist.

 private:
  // Whether the rule helps to close a recursion whose members see each other's passing rows. Without it they would see
  // only the final ones, so it must stay even if it can never match.
  bool shapes_rounds(const Rule& rule) const;

  std::map<std::string, std::uint32_t> name_uses_;
  std::map<std::vector<Kind>, RelationId> mirrors_;
  std::map<std::vector<Value>, Value> record_ids_;
};

inline bool has_sum(const Relation& relation) {
  return std::find(relation.aggregates.begin(), relation.aggregates.end(), Aggregate::Sum) != relation.aggregates.end();
}

}  // namespace xlog::lowering
