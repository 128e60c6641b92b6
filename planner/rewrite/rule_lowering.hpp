// Turns one checked rule into core rules.
//
// The body is flattened. What remains that the engine cannot join, a host call or an aggregate, is then taken in turn:
// a rule over the part of the body that is known so far collects its arguments, a new relation holds its results, and
// an atom over that relation takes its place.
#pragma once

#include "planner/ir/body.hpp"
#include "planner/rewrite/workspace.hpp"

namespace xlog::lowering {

// A body that is not yet a core body.
struct Goal : Body {
  std::vector<const checked::Aggregate*> aggregates;
};

// What is done with the matches of a goal.
struct Use {
  Variables wanted;
  bool counted = false;   // The number of matches matters, so no variable may be projected away.
  bool is_final = false;  // They go to the rule's own head, and are not compared there.
};

// What the variables of a step range over.
struct Context {
  Body body;
  bool exact = false;  // The step may fail, so it must see no binding that the rest of the body rules out.
};

// What an aggregate compares or adds up: its target, or one of the fields of a target that is a written record.
struct TargetField {
  Term value;
  TypeId type = 0;
};

class RuleLowering {
 public:
  RuleLowering(Workspace& workspace, const checked::Rule& rule);
  void run(bool erases);

 private:
  // rule_lowering.cpp
  void resolve(Goal& goal, const Use& use);
  bool take_step(Goal& goal, const Use& use, bool exact, Divisions divisions);
  Context context_for(const Goal& goal, const std::vector<VariableId>& inputs, bool exact) const;
  std::optional<Body> covering_atom(const Body& body, const std::vector<VariableId>& inputs, bool recursive_too) const;
  bool is_recursive(const Atom& atom) const;
  bool is_recursive(const Body& body) const;
  bool is_mirror(const Atom& atom) const;
  std::size_t joined_atoms(const Body& body) const;
  VariableId fresh(Kind kind);
  Expression variable(VariableId id) const { return Expression::variable(id, variables_[id].kind); }
  Atom new_relation(std::string_view role, const std::vector<VariableId>& columns, const Body& source);
  Atom project(std::string_view role, const std::vector<VariableId>& columns, const Body& source);
  Atom project_context(std::string_view role, const std::vector<VariableId>& columns, const Body& context);
  void emit(Atom head, const Body& body, bool erases = false);

  // flatten.cpp
  Goal flatten(const checked::Body& body);
  Atom flatten(const checked::Atom& atom, Body& body);
  Atom flatten_negation(const checked::Atom& atom, Body& body);
  Term flatten(const Expression& expression, Body& body);
  Expression prepare(Expression expression, Body& body);
  void hoist(Expression& expression, bool inside_host_call, Body& body);
  Expression open_pattern(const Expression& argument, std::vector<VariableId>& columns, Atom& negation, Body& body);
  bool is_free(const Expression& expression) const;
  void unpack_records(Body& body);
  bool unpack(Condition condition, const Variables& bound, Body& body);

  // texts_in_joins.cpp
  void keep_in_join(Expression& expression) const;
  void keep_in_join(Condition& condition, const Body& body) const;
  std::optional<Expression> made_in_join(const Expression& call) const;

  // float_comparisons.cpp
  void add_condition(Condition condition, Body& body);

  // host_steps.cpp
  static Expression* ready_call(Expression& expression, const Variables& bound);
  void lower_call(Goal& goal, Expression& call, bool exact);
  bool make_ids_in_join(Goal& goal, const Use& use);
  void lower_final_calls(Goal& goal, const Use& use);
  void store_known_part(Goal& goal, const Variables& wanted);
  void add_host_step(Body& body, Expression& call, const Atom& source, const Body& context);
  std::vector<RelationId> lookups_in(const Body& body) const;

  // body_aggregates.cpp
  void lower_aggregate(Goal& goal, const Use& use, const checked::Aggregate& aggregate, bool exact);
  bool merge_repeated_body(Goal& goal, Goal& inner, const Variables& keys);
  bool needs_keys(const Goal& inner, const checked::Aggregate& aggregate, const Context& context) const;
  void drop_implied_atoms(Goal& goal, const Use& use, const Body& inner, const Variables& keys) const;
  Atom add_aggregate(const checked::Aggregate& aggregate, const Body& inner, Term value);
  Atom add_means(const Atom& groups, const Body& inner, Term value, bool may_overflow);
  void read_aggregate(Goal& goal, const checked::Aggregate& aggregate, Atom groups, const Body& inner);

  // record_targets.cpp
  std::vector<TargetField> flatten_target(Expression& target, TypeId record_type, Body& body);
  void add_best_record(Goal& goal, const checked::Aggregate& aggregate, const Expression& target,
                       const std::vector<TargetField>& fields, const Body& inner);
  Atom add_best_field(const checked::Aggregate& aggregate, TargetField field, const Body& matches);

  // user_aggregates.cpp
  void lower_user_aggregate(Goal& goal, const checked::Aggregate& aggregate);

  Workspace& workspace_;
  const checked::Rule& rule_;
  std::vector<checked::Variable> variables_;
  std::vector<std::uint32_t> occurrences_;
  std::vector<std::pair<Atom, Body>> contexts_;  // The atom of each host step, and what gives it its arguments.
};

}  // namespace xlog::lowering
