// The core program: stratified rules of flat atoms and portable conditions. It is all that the engine knows of the
// language. Everything else has been rewritten into auxiliary relations and steps that the host runs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/ir/expression.hpp"
#include "planner/ir/schema.hpp"

namespace xlog {

struct Term {
  enum class Form : std::uint8_t { Variable, Constant, Wildcard };

  Form form = Form::Wildcard;  // A wildcard stands only in a negation.
  Value value = 0;

  static Term variable(VariableId id) { return {Form::Variable, id}; }
  static Term constant(Value value) { return {Form::Constant, value}; }
  bool is_variable() const { return form == Form::Variable; }
  bool is_constant() const { return form == Form::Constant; }
  VariableId id() const { return static_cast<VariableId>(value); }
  auto operator<=>(const Term&) const = default;
};

struct Atom {
  RelationId relation = 0;
  std::vector<Term> terms;

  bool operator==(const Atom&) const = default;
};

// How the values that reach one group combine in a column. The columns with None are the group.
// Each distinct binding of all of a rule's body variables contributes once. A count is a sum of ones.
enum class Aggregate : std::uint8_t { None, Sum, Min, Max };

// An aggregate over the rows that agree with one of a rule's negations, and lie within limits in one more column. That
// negation tests nothing. It tells whatever orders or divides the work which rows are read.
struct RangeAggregate {
  struct Limit {
    Term term;  // A wildcard where there is none.
    bool strict = false;
  };

  std::size_t negation = 0;
  std::uint32_t limited = 0;
  Limit lower;
  Limit upper;
  Aggregate how = Aggregate::Sum;
  std::optional<std::uint32_t> column;  // Without one, the rows are counted.
  Term result;                          // A variable that only this binds.
  Kind kind = Kind::Signed;
  bool may_be_empty = false;  // The result is then zero. Otherwise an empty range does not match.
};

// Every variable that occurs is bound by an atom, a range, or by a chain of equalities from such variables and
// constants. No condition needs the host. A binding whose integer divisor is zero does not match.
struct Rule {
  Atom head;
  std::vector<Atom> atoms;
  std::vector<Atom> negations;
  std::vector<Condition> conditions;
  std::vector<std::string> variables;  // Names, by id. Some may not occur.
  // Subsumption: the head's row is removed for good. Runs whenever the head's relation has gained rows.
  bool erases = false;
  // The user's rule that this one comes from, for errors, statistics and `explain`.
  Location location;
  std::string origin;    // The name of that rule's head.
  std::string instance;  // Of the component that it is written in, as in "outer.inner.".

  // The orders of its `.plan`, as the relations of the atoms.
  std::vector<std::vector<RelationId>> suggested_orders;
  // Host relations whose arguments this very body implies. Each binding has its row there once the host step has run.
  std::vector<RelationId> lookups;
  std::vector<RangeAggregate> ranges;  // Only outside recursions, and only once lowering has ended.
};

// A relation that the host computes from the new rows of another, in place of rules.
struct HostStep {
  enum class Action {
    Evaluate,          // Each row, followed by each value of `expression`, in which variable i is column i.
    Equivalence,       // Pairs in; (member, representative) out, again whenever a member's representative changes.
    StrongComponents,  // All edges in at once; (node, representative) out, for each node on a cycle.
    Choose,            // The rows that agree with no earlier row on any of the `domains`.
    // The last columns are lattices, whose joins are the operands of `expression`, over variables 0 and 1. For each
    // group whose least upper bounds rise, out come its new row followed by 1, and the row that it replaces by 0.
    Lattice,

  };

  Action action = Action::Evaluate;
  RelationId source = 0;
  Expression expression;
  std::vector<std::vector<std::uint32_t>> domains;
  Location location;
  std::string origin;
  std::string instance;
};

// A loop runs some strata once for each value of an iteration column, in ascending order. Their relations hold one
// iteration's rows, without that column. The loop itself fills these, in place of rules.
struct LoopPart {
  enum class Role : std::uint8_t {
    // One row: the running iteration. `source` lists some that must run, and an Earlier with rows calls for others.
    Counter,
    Earlier,  // The rows that `source` had so many iterations ago.
    History,  // All the rows that `source` has had. Nothing in the loop reads it.
  };

  Role role = Role::Counter;
  RelationId counter = 0;
  RelationId source = 0;
  std::uint64_t distance = 0;
};

// What it means that a relation has a row, where that is an error of the run.
struct Fault {
  enum class Cause : std::uint8_t {
    NegativeTerm,  // The row is a term of the one subject's growing sum.
    Overflow,      // The row is what is left of such a sum, which has wrapped around.
    // The row names a group that is not final, and then another that it waits for. Each is the place of its relation
    // among the subjects, followed by the group columns of all the subjects.
    Cycle,
  };

  struct Subject {
    RelationId relation = 0;
    std::vector<std::uint32_t> group;  // Its columns that are not aggregated.
  };

  Cause cause = Cause::NegativeTerm;
  std::vector<Subject> subjects;
  std::string instance;
};

struct Relation {
  std::string name;
  std::vector<Attribute> columns;
  bool auxiliary = false;    // Not declared by the user.
  std::vector<Value> facts;  // Row after row.
  // Empty for a set, else one for each column. A relation with a Sum has no facts and no input, and in a recursive
  // stratum each of its groups gets all its contributions in one round, unless it `grows`.
  std::vector<Aggregate> aggregates;
  bool grows = false;  // Its sums go on over the rounds, and each new value replaces its group's row.
  std::optional<HostStep> host;
  std::optional<LoopPart> loop;
  std::optional<Fault> fault;
  // The rows (id, fields...) of every record with that many fields. The engine keeps them up to date, so the relation
  // is in no stratum. A rule must take the id from another relation too: new records alone never wake a rule.
  bool mirrors_records = false;
  bool stands_in =
      false;  // It is auxiliary, but a recursion reads it in place of a declared relation, in the same rounds.
  bool is_chosen_from = false;              // It holds the candidates of a choice.
  bool holds_size = false;                  // It has one row of one unsigned, which is what .printsize prints.
  std::optional<std::uint64_t> size_limit;  // The stratum stops after the round that reaches it.
  Location location;

  std::size_t arity() const { return columns.size(); }
};

// A round runs the stages in order. A stage runs the rules and host steps of its relations on what has been published
// so far, then publishes their new rows together. So a later stage sees an earlier one's rows in the same round.
// Facts and input are published before the first round.
struct Stratum {
  std::vector<std::vector<RelationId>> stages;
  bool recursive = false;
  bool plain_rounds = false;       // The result depends on what each round derives, so no route may reorder the work.
  std::optional<RelationId> loop;  // The counter of the loop that runs it. The strata of a loop follow each other.
};

struct Program {
  Schema schema;
  std::vector<Relation> relations;
  std::vector<Rule> rules;
  std::vector<Stratum> strata;  // In order of evaluation. A relation that no result needs is in none.

  Kind kind(RelationId relation, std::size_t column) const { return schema.kind(relations[relation].columns[column]); }
};

}  // namespace xlog
