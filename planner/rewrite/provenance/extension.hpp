// Adds the rules that answer a question to a checked program, whose own rules stay as they are. The work is shared out
// over arrivals.cpp, steps.cpp, relevance.cpp, heights.cpp and attempts.cpp, in that order.
#pragma once

#include <map>

#include "planner/ir/strong_components.hpp"
#include "planner/rewrite/provenance/question.hpp"
#include "planner/rewrite/provenance/terms.hpp"
#include "planner/rewrite/recursion/cycles.hpp"

namespace xlog::why {

class Extension {
 public:
  Extension(checked::Program& program, RelationId goal);

  Question extend();

 private:
  // A relation whose rows need a derivation.
  struct Traced {
    bool is_link = false;  // It stands for some rules of another relation, and the program does not compute it.
    std::map<std::uint32_t, RelationId> relevant;  // By column: the only values that a derivation can need there.
    RelationId heights = 0;
    RelationId needed = 0;
    RelationId choice = 0;
  };

  struct Arrivals {
    RelationId all = 0;
    RelationId shown = 0;
  };

  // extension.cpp
  RelationId add_relation(RelationId owner, std::string_view role, const std::vector<TypeId>& types);
  std::string publish(RelationId relation);
  void add_rule(checked::Rule rule, RelationId head, Arguments arguments);
  checked::Rule blank_rule(RelationId relation) const;
  std::vector<TypeId> column_types(RelationId relation) const;
  std::vector<TypeId> types_of(const checked::Rule& rule, const Arguments& arguments) const;
  void describe_relations();

  // arrivals.cpp
  void add_arrivals(const lowering::Recursion& recursion);
  checked::Atom add_numbered(const checked::Rule& rule, const Arguments& binding, RelationId copy);
  void show_arrival(checked::Rule rule, const checked::Atom& atom);

  // steps.cpp
  void add_steps(RelationId id);
  Step rule_step(const checked::Rule& rule) const;
  Step aggregate_step(RelationId id, std::optional<RelationId> given) const;
  std::optional<RelationId> given_rows(RelationId id);
  RelationId add_links(RelationId id, std::span<const Step> steps);
  void add_chain(RelationId id, RelationId links, Location rule);
  void add_equivalence(RelationId id, RelationId links);
  const checked::Rule* transitive_rule(RelationId id) const;
  bool loses_premises(RelationId id) const;

  // relevance.cpp
  void restrict_columns();
  std::optional<checked::Body> source_of(const Step& step, std::size_t atom, const Expression& argument) const;
  void add_relevance(const checked::Rule& rule, checked::Body& body) const;

  // heights.cpp
  void add_heights();
  void add_step_rules(Step& step, std::size_t number, RelationId start);
  void add_tally_rules(Tally& tally, const checked::Rule& chosen);

  // attempts.cpp
  void add_attempts(RelationId fails);
  Attempt attempt(const checked::Rule& rule, const checked::Atom& asked, RelationId fails);
  void add_rivals(const checked::Atom& asked, RelationId fails);

  checked::Program& program_;
  Question question_;
  std::vector<std::vector<checked::Rule>> rules_;  // The user's, by head, without subsumptions.
  StrongComponents groups_;
  std::vector<bool> recursive_;  // By group. So are the next two.
  std::vector<bool> erases_;
  std::vector<bool> limited_;
  std::map<RelationId, Traced> traced_;
  std::map<RelationId, RelationId> given_;
  std::map<std::uint32_t, lowering::Recursion> growing_;  // By group, until its arrivals are added.
  std::map<RelationId, Arrivals> arrivals_;
  std::map<const checked::Rule*, std::optional<checked::Atom>> first_bindings_;
};

}  // namespace xlog::why
