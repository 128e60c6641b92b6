// `xlog why` is answered by Datalog. The user's program is extended by rules that find a shortest derivation of one
// fact, and the engine runs them like any others. So every construct means here what it means in a normal run.
//
// The answer arrives in a few small tables, each with an `.output` of its name. This header says what they hold.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "planner/check/check.hpp"
#include "planner/check/checked.hpp"
#include "planner/rewrite/compile.hpp"

namespace xlog::why {

// A sum or count lists its matches if they are no more than this.
inline constexpr int most_listed_matches = 10;

// The matches that an aggregate ranges over.
struct Tally {
  checked::Rule rule;                    // Its head's arguments are the key.
  std::vector<Expression> key;           // The same, in the variables of the step that has the tally.
  std::optional<std::size_t> aggregate;  // In that step's body. Without one, `rule` feeds an aggregate in a head.
  bool given = false;                    // `rule` reads the given rows of a relation with such a head.
  std::vector<VariableId> columns;
  std::string counts;   // Rows (key..., number of matches), where there are any.
  std::string matches;  // Rows (key..., columns...), where there are few.
};

// One way in which a row of a relation can come about.
struct Step {
  enum class Basis {
    Rule,
    Given,        // As input or as a fact.
    Aggregate,    // As a group of an aggregate in the head.
    Replaced,     // From rows that a subsumption, a min or a max has replaced since.
    Chain,        // By the user's rule of transitivity: a shorter chain, and one more link.
    Equivalence,  // By the laws of an `eqrel`: a link, or a shorter chain and a link, in either direction.
  };

  Basis basis = Basis::Rule;
  // The arguments of its head and its atoms are variables and constants. The atoms are the premises.
  checked::Rule rule;
  std::size_t shown_conditions = 0;    // The later ones only take those arguments apart, or compute them.
  std::optional<RelationId> guard;     // A relation that must hold the head's row, and is no premise.
  std::optional<checked::Atom> first;  // Among growing sums: it holds if no other binding gave the row sooner.
  std::vector<Tally> tallies;
  std::vector<VariableId> columns;
  std::string table;  // Rows (head..., weight, columns...): one for each row that the derivation gets from this step.
};

// A beginning of the body of a rule that might have derived the fact.
struct Probe {
  checked::Body literal;  // What it adds to the probe before. It is empty for the first, which tries only the head.
  std::string table;      // Has a row if the body matches so far.
};

struct Attempt {
  checked::Rule rule;
  std::vector<std::optional<Expression>> values;  // By variable: what the fact makes of it.
  std::vector<Probe> probes;
};

// What stands between a relation's rules and its rows.
enum class Filter { None, Aggregate, Choice, Subsumption, SizeLimit, Counter };

struct Subject {
  std::string name;
  std::vector<Attribute> columns;
  bool has_input = false;
  bool has_facts = false;
  bool has_rules = false;  // The laws of an equivalence count too.
  bool equivalence = false;
  Filter filter = Filter::None;
  Location location;
  std::optional<std::uint32_t> growing_group;  // Its recursion, if that has counts or sums that grow.
};

struct Question {
  Program wording;                     // Only a schema, for the types, sources and constants.
  std::vector<Subject> relations;      // By the ids that the rules here use.
  RelationId goal = 0;                 // It has no columns, and its rules have the facts as their body.
  std::optional<checked::Atom> asked;  // Nothing for several facts, or one of an inline relation.
  std::vector<Step> steps;

  // For the sets of a growing group, rows (row..., number): the order in which those that the steps name arrived.
  std::map<RelationId, std::string> arrivals;
  std::string holds;  // Has a row if the fact holds. Otherwise the following tables say why not.
  std::vector<Attempt> attempts;
  std::string rivals;  // Where the head aggregates or chooses: the rows that have the place of the fact.
};

struct CompiledQuestion {
  Program program;
  Question question;
  // Whether the program can see the numbers of symbols, so that the fact's own must not disturb them.
  bool observes_ids = false;
};

// The program with one more relation, the goal, whose rule has the facts as its body.
checked::Program check_with_goal(syntax::Program tree, const std::vector<std::string>& facts,
                                 const check::CheckOptions& options, Sources& sources, Diagnostics& diagnostics,
                                 const std::vector<std::string>& first_symbols = {});
RelationId find_goal(const checked::Program& program);

// Asks why all the facts hold. Each is an atom, and may have a `_`. `first_symbols` get the first ids.
// Throws ProgramError or UsageError.
CompiledQuestion compile_question(const std::filesystem::path& path, const std::vector<std::string>& facts,
                                  const CompileOptions& options, const std::vector<std::string>& first_symbols = {});

}  // namespace xlog::why
