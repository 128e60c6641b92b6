// A program after checking: components are expanded, names resolved, expressions typed and every variable grounded.
// Each rule has one head and no `;`. Records, host functions and aggregates are still as the user wrote them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/check/known_ids.hpp"
#include "planner/ir/expression.hpp"
#include "planner/ir/schema.hpp"

namespace xlog::checked {

// Each `_` is a variable of its own, in a negated atom and a record pattern too.
struct Variable {
  std::string name;
  Kind kind = Kind::Signed;
  bool wildcard = false;
  Location location;  // Where it first occurs.
};

// An Op::Pack among the arguments, or on a side of an equality, builds a record or takes one apart.
struct Atom {
  RelationId relation = 0;
  std::vector<Expression> arguments;
  Location location;
};

struct Aggregate;

// Symbols in Less and LessEqual are wrapped in Op::Rank. `match` and `contains` are compared with 1 or 0.
// Less and LessEqual of floats fail on NaN, so their negation is no comparison: it says that Op::Less is 0.
struct Body {
  std::vector<Atom> atoms;
  std::vector<Atom> negations;
  std::vector<Condition> conditions;
  std::vector<Aggregate> aggregates;
};

enum class Function { None, Count, CountDistinct, Sum, Mean, Fold, Min, Max };  // Fold is a user-defined aggregate.

// `result = function target : { body }`. Variables local to the aggregate have ids of their own.
struct Aggregate {
  Function function = Function::Count;
  VariableId result = 0;  // Fresh: only this aggregate binds it.
  Expression target;      // Unused by Count. For Fold, an Op::Fold of the initial value and the target.
  Body body;
  std::vector<VariableId> outer;      // Bound outside, and used inside.
  std::vector<VariableId> witnesses;  // Bound inside a min or max, and used outside.
  // A count, sum or mean over the distinct bindings of the named variables alone: the `_` of its atoms are projected
  // away first. Soufflé does so where the body has several atoms or an aggregate of its own.
  bool ignores_wildcards = false;
  TypeId record_type = 0;  // Of the target, where a min or a max compares records.
  Location location;
};

struct Rule {
  Atom head;
  std::vector<Function> functions;  // For each column of the head, or empty where it has no aggregate.
  Body body;
  std::vector<Variable> variables;
  // Shared by the alternatives that `;` makes of one head. Among them, a name means the same variable,
  // and each `_` is named after its place in the source.
  std::uint32_t clause = 0;
  // `head <= dominating :- body`. Neither of the two is repeated in the body.
  std::optional<Atom> dominating;
  Location location;
  std::string instance;  // For messages: the prefix of the component's instance, such as "outer.inner.".
  std::vector<std::vector<RelationId>> suggested_orders;  // Those of its `.plan`, as the relations of the atoms.
};

struct Relation {
  std::string name;
  std::vector<Attribute> columns;
  std::vector<Value> facts;  // The facts that hold only constants, row after row. A nullary fact is a rule.
  bool equivalence = false;
  std::vector<std::vector<std::uint32_t>> choice_domains;
  std::vector<Expression> joins;  // For each lattice column, which come last: its Lub of the variables 0 and 1.
  std::optional<std::uint64_t> size_limit;
  Location location;
  std::string instance;  // As a rule's.
};

struct Program {
  Schema schema;
  std::vector<Relation> relations;
  std::vector<Rule> rules;
  const KnownIds* known_ids = nullptr;
};

}  // namespace xlog::checked
