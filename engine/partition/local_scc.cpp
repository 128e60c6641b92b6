#include "engine/partition/local_scc.hpp"

#include "engine/storage/partitioned_rows.hpp"
#include "planner/ir/body.hpp"
#include "planner/ir/expressions.hpp"

namespace xlog {
namespace {

// Keys are partitioned by their encoded values, whatever their type.
Expression word(Value value) { return Expression::constant(value, Kind::Unsigned); }
Expression word(Term term) { return lowering::to_expression(term, Kind::Unsigned); }
Expression on_words(Op op, Expression a, Expression b) {
  return lowering::apply_to(op, Kind::Unsigned, {std::move(a), std::move(b)});
}

// Partitioner::key_of.
Expression key_of_run(const Renumbering& site, const Expression& run) {
  const Expression partitions = word(site.partitioner.partitions);
  const auto high_half = [](Expression e) { return on_words(Op::ShiftRightUnsigned, std::move(e), word(32)); };
  const Expression hash = high_half(on_words(Op::Multiply, run, word(site.partitioner.multiplier)));
  const Expression first = high_half(on_words(Op::Multiply, hash, partitions));
  const Expression place = on_words(Op::Subtract, word(site.partition + site.partitioner.partitions), first);
  return on_words(Op::Add, on_words(Op::Multiply, run, partitions), on_words(Op::Modulo, place, partitions));
}

class Localizer {
 public:
  Localizer(const Database& database, const Scc& scc, const Partitioning& partitioning, const Site& site)
      : program_(database.program()),
        scc_(scc),
        partitioning_(partitioning),
        site_(site),
        local_{database.fork(scc.relations()), {scc.stratum}} {
    for (const auto& [id, bounds] : scc.bounds) {
      local_.scc.bounds[id] = site.narrow(bounds, partitioning.keys.at(id));
      local_.database.set(id, local_.scc.bounds[id], no_rows());
    }
  }

  LocalScc run() && {
    for (std::size_t r = 0; r < scc_.rules.size(); ++r) add(scc_.rules[r], partitioning_.rule_keys[r]);
    return std::move(local_);
  }

 private:
  void add(const Rule& rule, const PartitionKey& rule_key) {
    if (!rule_key.heavy.empty()) send_away(heavy_rule(rule, rule_key));
    Rule local = rule;
    const Term run = read_own_rows(local, rule_key);
    // All sites get the same views and outboxes, since they fill them together.
    if (rule_key.way == PartitionKey::Way::Once && !site_.is_first)
      local.conditions.push_back(lowering::equality(word(0), word(1)));
    if (rule_key.way == PartitionKey::Way::Home) {
      local.head.terms[key_of(rule)] = run;
    } else if (rule_key.way == PartitionKey::Way::Filter) {
      keep_own_keys(local);
    } else if (site_.partition || !scc_.stratum.recursive) {
      return send_away(define_key(std::move(local), rule_key, run));
    } else {
      // Most rows of a range may stay in it, and should not take the long way.
      send_away(restricted_head(local, View::Holds::Foreign));
      local = restricted_head(local, View::Holds::Own);
    }
    local_.scc.rules.push_back(define_key(std::move(local), rule_key, run));
  }

  std::uint32_t key_of(const Rule& rule) const { return partitioning_.keys.at(rule.head.relation); }

  // Returns the term that stands for the partition key in the views.
  Term read_own_rows(Rule& rule, const PartitionKey& rule_key) {
    const bool rule_keys = rule_key.way == PartitionKey::Way::Home || rule_key.way == PartitionKey::Way::Away;
    const Term run = rule_keys && site_.renumbers ? lowering::add_variable(rule, "run") : rule_key.term;
    for (auto* atoms : {&rule.atoms, &rule.negations}) {
      for (Atom& atom : *atoms) {
        const bool is_chosen = atoms == &rule.atoms && &atom == &rule.atoms[rule_key.atom];
        const std::uint32_t column = partition_column(program_, partitioning_, atom, rule_key.term);
        if (column != no_column) atom.terms[column] = run;
        if (is_chosen && rule_key.way == PartitionKey::Way::InPlace) {
          atom.relation = view({atom.relation, View::Holds::InPlace});
        } else if (is_chosen && !rule_key.heavy.empty()) {
          atom.relation = view({atom.relation, View::Holds::Light, column, rule_key.heavy});
        } else {
          atom.relation = column == no_column ? all_of(atom.relation) : own(atom.relation, column);
        }
      }
    }
    return run;
  }

  // A site that renumbers has the partition key's value only as a function of its run.
  Rule define_key(Rule rule, const PartitionKey& rule_key, Term run) const {
    if (run == rule_key.term || !site_.partition) return rule;
    if (rule_key.term.is_constant() || lowering::count_occurrences(rule)[rule_key.term.id()] != 0)
      rule.conditions.push_back(lowering::equality(word(rule_key.term), key_of_run(*site_.partition, word(run))));
    return rule;
  }

  // KeyLine::place_of.
  Expression place_of(Term key) const {
    return site_.line.is_hashed() ? on_words(Op::Multiply, word(key), word(site_.line.multiplier)) : word(key);
  }

  void keep_own_keys(Rule& rule) const {
    Term& key = rule.head.terms[key_of(rule)];
    if (!site_.partition) {
      rule.conditions.push_back({Comparison::LessEqual, word(site_.range.low), place_of(key)});
      rule.conditions.push_back({Comparison::LessEqual, place_of(key), word(site_.range.high)});
      return;
    }
    const Expression run = on_words(Op::Divide, word(key), word(site_.partition->partitioner.partitions));
    rule.conditions.push_back(lowering::equality(word(key), key_of_run(*site_.partition, run)));
    if (!site_.renumbers) return;
    key = lowering::add_variable(rule, "run");
    rule.conditions.push_back(lowering::equality(word(key), run));
  }

  // A view does the work once, where a condition would do it for each binding.
  Rule restricted_head(Rule rule, View::Holds holds) {
    const Term key = rule.head.terms[key_of(rule)];
    for (Atom& atom : rule.atoms) {
      if (local_.scc.has(atom.relation) || !key.is_variable() || !mentions(atom.terms, key.id())) continue;
      const auto column = static_cast<std::uint32_t>(std::ranges::find(atom.terms, key) - atom.terms.begin());
      atom.relation = view({atom.relation, holds, column});
      return rule;
    }
    if (holds == View::Holds::Own) {
      keep_own_keys(rule);
    } else {
      rule.conditions.push_back({Comparison::Less, word(site_.range.high - site_.range.low),
                                 on_words(Op::Subtract, place_of(key), word(site_.range.low))});
    }
    return rule;
  }

  // One atom's rows of the heavy keys are scattered, a member's if there is one, and the other atoms' are copied.
  Rule heavy_rule(Rule rule, const PartitionKey& rule_key) {
    const auto column_in = [&](const Atom& atom) {
      return partition_column(program_, partitioning_, atom, rule_key.term);
    };
    const auto member = std::ranges::find_if(
        rule.atoms, [&](const Atom& atom) { return scc_.has(atom.relation) && column_in(atom) != no_column; });
    const Atom* scattered = member != rule.atoms.end() ? &*member : &rule.atoms[rule_key.atom];
    for (auto* atoms : {&rule.atoms, &rule.negations}) {
      for (Atom& atom : *atoms) {
        const View::Holds holds = &atom == scattered ? View::Holds::HeavyShare : View::Holds::HeavyCopies;
        const std::uint32_t column = column_in(atom);
        atom.relation =
            column == no_column ? all_of(atom.relation) : view({atom.relation, holds, column, rule_key.heavy});
      }
    }
    return rule;
  }

  void send_away(Rule rule) {
    const RelationId home = rule.head.relation;
    const auto [outbox, is_new] = local_.outboxes.try_emplace(home);
    if (is_new) outbox->second = add_member(home, scc_.bounds.at(home));
    rule.head.relation = outbox->second;
    local_.scc.rules.push_back(std::move(rule));
  }

  RelationId own(RelationId id, std::uint32_t column) {
    return scc_.has(id) && partitioning_.keys.at(id) == column ? id : view({id, View::Holds::Own, column});
  }

  RelationId all_of(RelationId id) {
    return scc_.has(id) ? view({id, View::Holds::All}) : *local_.whole.insert(id).first;
  }

  RelationId view(View wanted) {
    for (const View& known : local_.views) {
      if (std::tie(known.source, known.holds, known.column, known.heavy) ==
          std::tie(wanted.source, wanted.holds, wanted.column, wanted.heavy))
        return known.id;
    }
    const bool of_member = scc_.has(wanted.source);
    RowBounds bounds = of_member ? scc_.bounds.at(wanted.source) : local_.database.relation(wanted.source).bounds();
    if (wanted.is_owned()) bounds = site_.narrow(std::move(bounds), wanted.column);
    wanted.id = of_member ? add_member(wanted.source, bounds) : local_.database.add_like(wanted.source, bounds);
    return local_.views.emplace_back(std::move(wanted)).id;
  }

  RelationId add_member(RelationId like, const RowBounds& bounds) {
    const RelationId id = local_.database.add_like(like, bounds);
    local_.scc.stratum.stages[0].push_back(id);
    local_.scc.bounds[id] = bounds;
    return id;
  }

  const Program& program_;
  const Scc& scc_;
  const Partitioning& partitioning_;
  const Site& site_;
  LocalScc local_;
};

}  // namespace

RowBounds Site::narrow(RowBounds bounds, std::uint32_t column) const {
  if (column == no_column || line.is_hashed()) return bounds;
  bounds[column] = partition && renumbers ? partition->runs(bounds[column]) : bounds[column] & range;
  return bounds[column].empty() ? RowBounds(bounds.size()) : bounds;
}

LocalScc localize(const Database& database, const Scc& scc, const Partitioning& partitioning, const Site& site) {
  return Localizer(database, scc, partitioning, site).run();
}

void fill_range_views(LocalScc& local, const Site& site) {
  Backend& backend = local.database.backend();
  for (const View& view : local.views) {
    if (local.scc.has(view.id)) continue;
    KeyFilter test = site.test();
    test.negated = view.holds == View::Holds::Foreign;
    const std::vector<Table> tables = pick_tables(backend, local.database.relation(view.source), view.column, test);
    local.database.relation(view.id).replace(rows_of(backend, tables));
  }
}

Scc rules_for(const Scc& scc, RelationId id) {
  Scc part{{{{id}}}, scc.rules, {{id, scc.bounds.at(id)}}};
  std::erase_if(part.rules, [&](const Rule& rule) { return rule.head.relation != id; });
  return part;
}

}  // namespace xlog
