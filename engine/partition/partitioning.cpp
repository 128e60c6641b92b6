#include "engine/partition/partitioning.hpp"

#include <limits>

#include "planner/ir/division_checks.hpp"

namespace xlog {
namespace {

using KeyColumns = std::map<RelationId, std::uint32_t>;

Columns group_columns(const Relation& relation) {
  Columns columns = first_columns(relation.arity());
  std::erase_if(columns, [&](std::uint32_t c) {
    return !relation.aggregates.empty() && relation.aggregates[c] != Aggregate::None;
  });
  return columns;
}

bool in_an_atom(const Rule& rule, Term term) {
  return term.is_variable() &&
         std::ranges::any_of(rule.atoms, [&](const Atom& atom) { return mentions(atom.terms, term.id()); });
}

// Follows a key from the heads to the atoms of members. Every member is reached, since they form a cycle.
std::optional<KeyColumns> carried_from(const Program& program, const Scc& scc, RelationId start, std::uint32_t column) {
  KeyColumns keys{{start, column}};
  for (std::vector<RelationId> waiting{start}; !waiting.empty();) {
    const RelationId head = waiting.back();
    waiting.pop_back();
    for (const Rule& rule : scc.rules) {
      if (rule.head.relation != head) continue;
      const Term key = rule.head.terms[keys.at(head)];
      for (const Atom& atom : rule.atoms) {
        if (!scc.has(atom.relation)) continue;
        const Columns columns = group_columns(program.relations[atom.relation]);
        const auto found = std::ranges::find_if(columns, [&](std::uint32_t c) { return atom.terms[c] == key; });
        if (found == columns.end()) return std::nullopt;
        if (keys.try_emplace(atom.relation, *found).second) waiting.push_back(atom.relation);
        if (atom.terms[keys.at(atom.relation)] != key) return std::nullopt;
      }
    }
  }
  return keys.size() == scc.bounds.size() ? std::optional(keys) : std::nullopt;
}

// A key with few values makes few slices. Among the others the first is best, since its slices are in sorted order.
double spread_of(const Scc& scc, RelationId id, std::uint32_t column) {
  return std::min(scc.bounds.at(id)[column].span(), 1024.0);
}

std::optional<KeyColumns> carried_keys(const Program& program, const Scc& scc) {
  const RelationId start = scc.bounds.begin()->first;
  std::optional<KeyColumns> best;
  for (const std::uint32_t column : group_columns(program.relations[start])) {
    if (best && spread_of(scc, start, column) <= spread_of(scc, start, best->at(start))) continue;
    if (auto keys = carried_from(program, scc, start, column)) best = std::move(keys);
  }
  return best;
}

class KeyChoice {
 public:
  KeyChoice(const Program& program, const Scc& scc, const Partitioning& partitioning, const PartitionCosts& costs,
            const Rule& rule)
      : program_(program), scc_(scc), partitioning_(partitioning), costs_(costs), rule_(rule) {}

  PartitionKey cheapest() {
    const std::uint32_t key = partitioning_.keys.at(rule_.head.relation);
    if (key != no_column && divides(rule_.head.terms[key])) consider({PartitionKey::Way::Home, rule_.head.terms[key]});
    // Parts of an exact sum cannot be rounded apart.
    for (std::size_t a = 0; a < rule_.atoms.size() && !sums_floats(program_, rule_.head.relation); ++a) {
      if (costs_.is_spread(rule_.atoms[a].relation)) consider({.way = PartitionKey::Way::InPlace, .atom = a});
      for (const Term& term : rule_.atoms[a].terms) {
        if (divides(term)) consider({PartitionKey::Way::Away, term});
      }
    }
    return best_.value_or(PartitionKey{key != no_column ? PartitionKey::Way::Filter : PartitionKey::Way::Once});
  }

 private:
  // A constant leaves all the work to one site. That is worth it only where it spares a copy of a member.
  bool divides(Term term) const {
    return std::ranges::any_of(rule_.atoms, [&](const Atom& atom) {
      return (term.is_variable() || scc_.has(atom.relation)) &&
             partition_column(program_, partitioning_, atom, term) != no_column;
    });
  }

  void consider(const PartitionKey& rule_key) {
    double cost = 0;
    double dearest_move = 0;
    for (const auto* atoms : {&rule_.atoms, &rule_.negations}) {
      for (const Atom& atom : *atoms) {
        if (!atom.terms.empty()) dearest_move = std::max(dearest_move, cost_to_move(atom));
        if (rule_key.way == PartitionKey::Way::InPlace && &atom == &rule_.atoms[rule_key.atom]) continue;
        cost += costs_.read(atom.relation, partition_column(program_, partitioning_, atom, rule_key.term));
      }
    }
    // The derived rows are taken to be as many as those of the largest atom.
    if (rule_key.way != PartitionKey::Way::Home) cost += std::max(dearest_move, costs_.send(rule_.head.relation)) + 1;
    if (cost >= least_) return;
    least_ = cost;
    best_ = rule_key;
  }

  double cost_to_move(const Atom& atom) const {
    double cost = 0;
    for (std::uint32_t c = 0; c < atom.terms.size(); ++c) cost = std::max(cost, costs_.read(atom.relation, c));
    return cost;
  }

  const Program& program_;
  const Scc& scc_;
  const Partitioning& partitioning_;
  const PartitionCosts& costs_;
  const Rule& rule_;
  std::optional<PartitionKey> best_;
  double least_ = std::numeric_limits<double>::infinity();
};

}  // namespace

const char* why_whole(const Program& program, const Scc& scc) {
  bool aggregates = false;
  for (const auto& [id, bounds] : scc.bounds) {
    const Relation& relation = program.relations[id];
    if (relation.host) return "it has a step on the host";
    if (relation.size_limit) return "it has a limit on its size";
    if (!scc.stratum.recursive) continue;
    if (std::ranges::count(relation.aggregates, Aggregate::Sum) != 0) return "it sums inside a recursion";
    if (group_columns(relation).empty()) return "one of its relations has no column to divide by";
    aggregates = aggregates || !relation.aggregates.empty();
  }
  if (reads_own_records(program, scc)) return "it takes apart the records that it makes";
  for (const Rule& rule : scc.rules) {
    if (rule.erases) return "its rows subsume each other";
    if (aggregates && !division_checks(rule).empty()) return "whether it divides by zero depends on its rounds";
  }
  return scc.stratum.plain_rounds || scc.stratum.stages.size() > 1 ? "its result depends on its rounds" : nullptr;
}

std::map<RelationId, std::uint32_t> usual_keys(const Program& program, const Scc& scc) {
  KeyColumns keys;
  for (const auto& entry : scc.bounds) {
    const RelationId id = entry.first;
    const auto merit = [&](std::uint32_t column) {
      const auto is_home = [&](const Rule& rule) {
        return rule.head.relation == id && in_an_atom(rule, rule.head.terms[column]);
      };
      return spread_of(scc, id, column) * static_cast<double>(1 + 8 * std::ranges::count_if(scc.rules, is_home));
    };
    const Columns columns = group_columns(program.relations[id]);
    keys[id] = columns.empty() ? no_column : std::ranges::max(columns, {}, merit);
  }
  return keys;
}

std::optional<Partitioning> partition_apart(const Program& program, const Scc& scc) {
  const std::optional<KeyColumns> keys = scc.stratum.recursive ? carried_keys(program, scc) : usual_keys(program, scc);
  if (!keys || keys->begin()->second == no_column) return std::nullopt;
  Partitioning partitioning{*keys};
  for (const Rule& rule : scc.rules) {
    const Term key = rule.head.terms[keys->at(rule.head.relation)];
    const bool reads_member = std::ranges::any_of(rule.atoms, [&](const Atom& atom) { return scc.has(atom.relation); });
    partitioning.rule_keys.push_back(reads_member || in_an_atom(rule, key) ? PartitionKey{PartitionKey::Way::Home, key}
                                                                           : PartitionKey{});
  }
  return partitioning;
}

Partitioning partition_by_cost(const Program& program, const Scc& scc, std::map<RelationId, std::uint32_t> keys,
                               const PartitionCosts& costs) {
  Partitioning partitioning{std::move(keys)};
  for (const Rule& rule : scc.rules)
    partitioning.rule_keys.push_back(KeyChoice(program, scc, partitioning, costs, rule).cheapest());
  return partitioning;
}

std::uint32_t partition_column(const Program& program, const Partitioning& partitioning, const Atom& atom,
                               Term rule_key) {
  if (!rule_key.is_variable() && !rule_key.is_constant()) return no_column;
  const auto key = partitioning.keys.find(atom.relation);
  const bool is_member = key != partitioning.keys.end();
  if (is_member && key->second != no_column && atom.terms[key->second] == rule_key) return key->second;
  for (const std::uint32_t c :
       is_member ? group_columns(program.relations[atom.relation]) : first_columns(atom.terms.size())) {
    if (atom.terms[c] == rule_key) return c;
  }
  return no_column;
}

bool sums_floats(const Program& program, RelationId id) {
  const std::vector<Aggregate>& aggregates = program.relations[id].aggregates;
  for (std::size_t c = 0; c < aggregates.size(); ++c) {
    if (aggregates[c] == Aggregate::Sum && program.kind(id, c) == Kind::Float) return true;
  }
  return false;
}

}  // namespace xlog
