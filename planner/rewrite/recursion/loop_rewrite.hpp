// Turns a group with an iteration column into the body of a loop (see LoopPart). Each relation gets a slice, which
// holds the running iteration without the column, and each rule derives the rows whose iteration is the running one:
//
//   r(i + 1, y, sum(v)) :- r(i, x, v), e(x, y), i < 20.
//   becomes   r@now(y, sum(v)) :- r@iteration(t), i = t - 1, r@before(x, v), e(x, y), i < 20.
//
// So every group gets all its contributions at once. The relation itself is the history of what its readers can ask
// for:
//
//   last(x, v) :- r(20, x, v).    gets its rows from    r@kept(t, x, v) :- r@iteration(t), t = 20, r@now(x, v).
#pragma once

#include <set>

#include "planner/rewrite/recursion/cycles.hpp"
#include "planner/rewrite/recursion/offsets.hpp"
#include "planner/rewrite/workspace.hpp"

namespace xlog::lowering {

class LoopRewrite {
 public:
  // `declared` gets the qualifiers of the slices.
  LoopRewrite(Workspace& workspace, const Recursion& recursion, std::vector<checked::Relation>& declared);

  // The `results` keep all their iterations. `follows_loop` says by relation whether it needs any loop.
  void keep_histories(const std::set<RelationId>& results, const std::vector<bool>& follows_loop);
  // Comes last, once every loop has looked for its readers.
  void slice_rules();

 private:
  // The literals that hold wherever an atom is looked up.
  struct Surroundings {
    std::vector<const checked::Atom*> atoms;
    std::vector<const checked::Atom*> negations;
    std::vector<Condition> conditions;
  };

  // loop_rewrite.cpp
  bool has(RelationId id) const { return columns_.contains(id); }
  bool is_read_by(const checked::Body& body) const;
  const Expression& iteration_of(const checked::Atom& atom) const { return atom.arguments[columns_.at(atom.relation)]; }
  checked::Atom sliced(checked::Atom atom, std::int64_t offset);
  Expression read_counter(checked::Rule& rule, checked::Body& body) const;
  void gather_given_rows(RelationId id);
  void add_step(const checked::Rule& rule);
  checked::Rule slice_rule(checked::Rule rule);
  void slice_body(checked::Rule& rule, checked::Body& body, const Offsets& offsets, const checked::Aggregate* owner,
                  std::optional<Expression> now);

  // loop_history.cpp
  void find_readers(const checked::Rule& reader, const checked::Body& body, Surroundings around,
                    const std::vector<bool>& follows_loop);
  void keep_for(const checked::Rule& reader, const checked::Atom& atom, const Surroundings& around,
                const std::vector<bool>& follows_loop);
  checked::Rule lookup(const checked::Rule& reader, checked::Atom atom, bool negated, const Offsets& offsets,
                       const Surroundings& around);
  void keep(RelationId id, checked::Rule rule);

  Workspace& workspace_;
  std::map<RelationId, std::size_t> columns_;
  RelationId counter_ = 0;
  RelationId steps_ = 0;
  Kind kind_ = Kind::Signed;
  std::map<std::pair<RelationId, std::int64_t>, RelationId>
      slices_;  // By member and offset from the running iteration.
  std::set<RelationId> kept_whole_;
};

}  // namespace xlog::lowering
