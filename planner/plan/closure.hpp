// Finds the columns that pass through a recursive group untouched. Each of their values is then a fixpoint of its own,
// in a graph that does not depend on it:
//
//   path(x, z) :- path(x, y), edge(y, z), !closed(z), x != z.
//
// has the source column x, the state column y, the steps (y, z) :- edge(y, z), !closed(z), and the guard x != z.
// A guard may also read the state that a step leaves, as the kill sets of a dataflow analysis do.
//
// In a group of several relations, a state starts with a tag that says whose it is. Shorter states are padded.
#pragma once

#include "planner/plan/cardinality.hpp"
#include "planner/plan/label_form.hpp"
#include "planner/plan/scc.hpp"

namespace xlog {

// A query together with the relation behind each of its inputs.
struct RuleQuery {
  const Rule* rule = nullptr;
  Query query;
  std::vector<RelationId> inputs;
};

RuleQuery rule_query(const Program& program, const Rule& rule, bool with_head = true);

struct Closure {
  struct Member {
    RelationId id = 0;
    Columns source;  // Value i of a source lies in column source[i].
    Columns state;   // Under `path, path`, a column may be in both.
  };
  struct Step : RuleQuery {
    bool multiplies = false;   // It joins several atoms, so it may have far more rows than they have.
    std::uint32_t copies = 1;  // Of its rule, one for each value of the state's columns that no atom binds.
  };

  std::vector<Member> members;   // A tag is a place in this list.
  std::size_t widest_state = 0;  // Of the members.
  // Their heads are a source, then a state. Each member's facts are one, without a rule.
  std::vector<RuleQuery> seeds;
  std::vector<Step> steps;         // Their heads are a state, then the next. None means that the seeds are the steps.
  std::optional<RuleQuery> guard;  // Its root is a source and a state. Every step has the same.
  bool guards_origin = false;      // That is the state which a step leaves, and not the one that it derives.

  // For a recursion with a min or a max. Its value then ends the head of each seed, and the addend, the floor and the
  // limit that its form has end the head of each step.
  struct Labels {
    std::uint32_t column = 0;
    LabelForm form;
  };
  std::optional<Labels> labels;

  bool tagged() const { return members.size() > 1; }
  std::size_t source_width() const { return members[0].source.size(); }
  std::size_t state_width() const { return widest_state + (tagged() ? 1 : 0); }
  // The member's row as a source and a state.
  std::vector<Term> source_of(std::size_t member, const std::vector<Term>& row) const;
  std::vector<Term> state_of(std::size_t member, const std::vector<Term>& row) const;
};

// A recursion of one relation with one min or max. It is linear and its steps have one form, or it joins paths end to
// end.
std::optional<Closure> find_label_search(const Program& program, const Scc& scc);

// The query that reads a relation's facts.
RuleQuery facts_of(const Program& program, RelationId id);

// `refusal` gets the reason why a recursion is no closure. The result points into the SCC's rules.
std::optional<Closure> find_closure(const Program& program, const Scc& scc, std::string* refusal = nullptr);
// Whether it would be one if the data left its columns few values.
bool may_be_closure(const Program& program, Scc scc);

}  // namespace xlog
