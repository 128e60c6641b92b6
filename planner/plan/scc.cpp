#include "planner/plan/scc.hpp"
#include "planner/ir/body.hpp"
#include "planner/plan/closure.hpp"

#include <algorithm>

#include "planner/ir/expressions.hpp"

namespace xlog {

std::vector<RelationId> Scc::inputs() const {
  std::set<RelationId> read;
  for (const Rule& rule : rules) {
    for (const Atom& atom : rule.atoms) read.insert(atom.relation);
    for (const Atom& atom : rule.negations) read.insert(atom.relation);
  }
  std::erase_if(read, [&](RelationId id) { return has(id); });
  return {read.begin(), read.end()};
}

std::vector<RelationId> Scc::relations() const {
  std::vector<RelationId> all = inputs();
  for (const auto& entry : bounds) all.push_back(entry.first);
  return all;
}

std::vector<RelationId> members_of(const Stratum& stratum) {
  std::vector<RelationId> members;
  for (const std::vector<RelationId>& stage : stratum.stages) members.insert(members.end(), stage.begin(), stage.end());
  return members;
}

std::vector<RelationId> read_by(const Program& program, const Scc& scc) {
  std::vector<RelationId> read;
  for (const RelationId id : members_of(scc.stratum)) {
    if (const auto& host = program.relations[id].host) read.push_back(host->source);
    if (const auto& part = program.relations[id].loop) read.push_back(part->source);
  }
  for (const Rule& rule : scc.rules) {
    for (const Atom& atom : rule.atoms) read.push_back(atom.relation);
    for (const Atom& atom : rule.negations) read.push_back(atom.relation);
  }
  return read;
}

bool has_host_step(const Program& program, const Stratum& stratum) {
  return std::ranges::any_of(members_of(stratum),
                             [&](RelationId id) { return program.relations[id].host.has_value(); });
}

bool makes_ids(const Rule& rule) {
  return std::ranges::any_of(rule.conditions,
                             [](const Condition& c) { return makes_id(c.left.op) || makes_id(c.right.op); });
}

bool makes_ids(const Scc& scc) {
  return std::ranges::any_of(scc.rules, [](const Rule& rule) { return makes_ids(rule); });
}

bool uses_dictionary(const Scc& scc) {
  const auto uses = [](const Expression& part) {
    return makes_id(part.op) || part.op == Op::Text || part.op == Op::Rank;
  };
  return std::ranges::any_of(scc.rules, [&](const Rule& rule) {
    return std::ranges::any_of(rule.conditions, [&](const Condition& c) { return lowering::any_part(c, uses); });
  });
}

bool reads_own_records(const Program& program, const Scc& scc) {
  return scc.stratum.recursive && makes_ids(scc) &&
         std::ranges::any_of(scc.inputs(), [&](RelationId id) { return program.relations[id].mirrors_records; });
}

bool mirrors_its_rows(const Program& program, const Scc& scc) {
  constexpr std::size_t most_rules = 16;
  const Relation& relation = program.relations[scc.first()];
  if (scc.stratum.recursive || relation.arity() != 2 || !relation.aggregates.empty() || scc.rules.empty() ||
      scc.rules.size() > most_rules)
    return false;
  // Variables are numbered in the order of the text, which may start with the head.
  const auto normal_form = [&](const Rule& rule, bool turned) {
    Query query = make_query(program, rule);
    if (turned) std::swap(query.head[0], query.head[1]);
    const std::vector<VariableId> order = lowering::Variables::of(query.atoms).list();
    for (VariableId v = 0; v < order.size(); ++v) substitute(query, order[v], Term::variable(UINT32_MAX - v));
    return std::tuple(rule_query(program, rule).inputs, query.head, query.atoms, query.negations, query.conditions);
  };
  return std::ranges::all_of(scc.rules, [&](const Rule& rule) {
    const auto wanted = normal_form(rule, true);
    return !rule.erases && rule.ranges.empty() &&
           std::ranges::any_of(scc.rules, [&](const Rule& twin) { return normal_form(twin, false) == wanted; });
  });
}

bool only_grows(const Program& program, const Stratum& stratum) {
  const auto is_set = [&](RelationId id) {
    return program.relations[id].aggregates.empty() && !program.relations[id].host;
  };
  return stratum.recursive && !stratum.plain_rounds && std::ranges::all_of(members_of(stratum), is_set);
}

void load_rules(const Program& program, std::span<Scc* const> sccs) {
  std::vector<std::vector<const Rule*>> by_head(program.relations.size());
  for (const Rule& rule : program.rules) by_head[rule.head.relation].push_back(&rule);
  const auto load = [&](Scc& scc) {
    scc.rules.clear();
    for (const RelationId id : members_of(scc.stratum)) {
      for (const Rule* rule : by_head[id]) scc.rules.push_back(*rule);
    }
  };
  for (Scc* scc : sccs) {
    load(*scc);
    std::ranges::for_each(scc->body, load);
  }
}

std::vector<Scc> sccs_of(const Program& program) {
  std::vector<Scc> sccs;
  for (const Stratum& stratum : program.strata) {
    if (stratum.loop && (sccs.empty() || sccs.back().stratum.loop != stratum.loop))
      sccs.push_back({{.recursive = true, .plain_rounds = true, .loop = stratum.loop}});
    std::vector<Scc>& list = stratum.loop ? sccs.back().body : sccs;
    if (stratum.recursive) list.push_back({{stratum.stages, true, stratum.plain_rounds}});
    for (const RelationId id : members_of(stratum)) {
      if (!stratum.recursive) list.push_back({{{{id}}}});
    }
  }
  std::vector<Scc*> all;
  for (Scc& scc : sccs) {
    for (const Scc& step : scc.body) scc.stratum.stages.push_back(members_of(step.stratum));
    all.push_back(&scc);
  }
  load_rules(program, all);
  return sccs;
}

bool derives_rows(const Program& program, const Scc& scc) {
  const Relation& first = program.relations[scc.first()];
  return scc.stratum.recursive || !scc.rules.empty() || first.host || !first.aggregates.empty();
}

}  // namespace xlog
