// What is evaluated in one go: a strongly connected component (SCC) of the graph of relations. It is a recursive
// stratum, a loop, or one relation outside any recursion.
#pragma once

#include <map>
#include <set>
#include <span>

#include "planner/plan/bounds.hpp"

namespace xlog {

// The rows that its members have beforehand are their facts. Outside a recursion these may repeat.
struct Scc {
  Stratum stratum;
  std::vector<Rule> rules;
  std::map<RelationId, RowBounds> bounds;  // For each member, bounds for all that it will hold.
  bool is_cut = false;                     // Some members hold partial results, which are not to be unfolded again.
  std::set<RelationId> distinct;           // Members without rules that are never given a row twice.
  std::vector<Scc> body;  // For a loop, what each iteration runs, in order. The other fields cover all of that.
  // This is the only reason for its plain rounds, and a closer look at the data may rule it out.
  bool may_wrap = false;

  bool has(RelationId id) const { return bounds.contains(id); }
  RelationId first() const { return stratum.stages[0][0]; }
  // What its rules read beside its members, each once.
  std::vector<RelationId> inputs() const;
  // Its inputs and its members.
  std::vector<RelationId> relations() const;
};

std::vector<RelationId> members_of(const Stratum& stratum);
// What its rules, host steps and loop read, members included, once for each atom.
std::vector<RelationId> read_by(const Program& program, const Scc& scc);
bool has_host_step(const Program& program, const Stratum& stratum);
bool makes_ids(const Rule& rule);
bool makes_ids(const Scc& scc);
// Whether its joins make ids, read the bytes of symbols or compare them.
bool uses_dictionary(const Scc& scc);
// Whether its rules take apart the records that they make. No copy of the database can then run it.
bool reads_own_records(const Program& program, const Scc& scc);
// Whether it is one relation of two columns outside a recursion, each of whose rules has a twin with the head turned
// over.
bool mirrors_its_rows(const Program& program, const Scc& scc);
// Whether its members are sets whose rows may be derived in any order.
bool only_grows(const Program& program, const Stratum& stratum);

// The program's SCCs in the order of evaluation, without their bounds. Each is planned only when its turn comes, so
// that the bounds and sizes of its inputs are known.
std::vector<Scc> sccs_of(const Program& program);
// Gives those of them the program's rules again, after these have been rewritten in place.
void load_rules(const Program& program, std::span<Scc* const> sccs);
// False for a relation that only holds input. Users see the other SCCs as strata, numbered from 1.
bool derives_rows(const Program& program, const Scc& scc);

}  // namespace xlog
