#include "engine/maintain/delta_rules.hpp"

#include <algorithm>

#include "planner/ir/division_checks.hpp"
#include "planner/ir/expressions.hpp"
#include "planner/plan/closure.hpp"

namespace xlog::live {
namespace {

using SlottedQuery = std::pair<Query, std::vector<Slot>>;

SlottedQuery as_set(SlottedQuery rule) {
  rule.first.aggregates.clear();
  return rule;
}

// The head's terms, with a variable of its own for each aggregated value.
std::vector<Term> any_row_of_group(Query& query) {
  std::vector<Term> terms = query.head;
  for (std::size_t c = 0; c < query.aggregates.size(); ++c) {
    if (query.aggregates[c] != Aggregate::None) terms[c] = Term::variable(query.variables++);
  }
  return terms;
}

SlottedQuery only_groups(SlottedQuery rule) {
  Query& query = rule.first;
  for (std::size_t c = 0; c < query.head.size(); ++c) {
    if (query.aggregates[c] != Aggregate::None) query.head[c] = Term::constant(0);
  }
  return as_set(std::move(rule));
}

bool sums_only_integers(const Query& query) {
  return !query.sums_floats() && std::ranges::none_of(query.aggregates, [](Aggregate aggregate) {
    return aggregate == Aggregate::Min || aggregate == Aggregate::Max;
  });
}

// Integers wrap around, so this takes a term back exactly.
SlottedQuery with_negated_terms(SlottedQuery rule) {
  Query& query = rule.first;
  for (std::size_t c = 0; c < query.head.size(); ++c) {
    if (query.aggregates[c] == Aggregate::None) continue;
    const Kind kind = query.kinds[c];
    const Expression negated = lowering::apply_to(Op::Negate, kind, {lowering::to_expression(query.head[c], kind)});
    query.head[c] = Term::variable(query.variables++);
    query.conditions.push_back(lowering::equality(lowering::to_expression(query.head[c], kind), negated));
  }
  return rule;
}

// For what a slot's changes are read.
enum class Purpose { Losing, Gaining, Both, Checking, Adding, Subtracting };

void append_to_head(Query& query, Term stamp) {
  query.head.push_back(stamp);
  query.kinds.push_back(Kind::Unsigned);
}

Expression stamp_value(Term stamp) { return Expression::variable(stamp.id(), Kind::Unsigned); }

// For a row that rests on those premises: the stamp after their latest, or the same if that is coarse.
Term least_dependent_stamp(Query& query, const std::vector<Term>& premises) {
  if (premises.empty()) return Term::constant(0);
  Expression latest = stamp_value(premises[0]);
  for (const Term premise : std::span(premises).subspan(1))
    latest = lowering::apply_to(Op::Max, Kind::Unsigned, {std::move(latest), stamp_value(premise)});
  const Term least = Term::variable(query.variables++);
  query.conditions.push_back(lowering::equality(
      stamp_value(least),
      lowering::apply_to(Op::BitOr, Kind::Unsigned, {std::move(latest), Expression::constant(1, Kind::Unsigned)})));
  return least;
}

class Writer {
 public:
  Writer(DeltaRules& rules, const Program& program) : rules_(rules), program_(program) {}

  void add_member(RelationId id, const std::set<Slot>& given) {
    for (const Slot slot : {input_slot(program_, id), facts_slot(program_, id)}) {
      if (given.contains(slot)) add_derivation(id, copying_from(program_, id, slot), nullptr);
    }
    if (const std::optional<HostStep>& step = program_.relations[id].host) add_host_step(id, step->source);
    MemberRules& member = rules_.members.at(id);
    if (rules_.has_stamps) add_stamp_lookups(id, member);
    if (member.aggregates.empty()) return;
    SlottedQuery copy = copying_from(program_, id, id);
    SlottedQuery groups = copy;
    std::vector<Term> terms = any_row_of_group(groups.first);
    member.matches = rooted(as_set(std::move(groups)), std::move(terms));
    copy.first.root = 0;

    member.contributions = keep(std::move(copy));
  }

  void add_rule(const Rule& rule) {
    add_derivation(rule.head.relation, slotted_query(program_, rule), &rule);
    for (const Rule& check : division_checks(rule))
      add_triggers(Purpose::Checking, rule.head.relation, slotted_query(program_, check, false), &rule);
  }

 private:
  LayeredQuery* keep(SlottedQuery rule) {
    return &rules_.queries.emplace_back(std::move(rule.first), std::move(rule.second));
  }

  LayeredQuery* rooted(SlottedQuery rule, std::vector<Term> terms) {
    add_root(rule.first, rule.second, std::move(terms));
    return keep(std::move(rule));
  }

  bool has_stamps(Slot slot) const { return rules_.has_stamps && rules_.members.contains(slot); }

  // Lets the atoms of members read their stamps, and returns the variables for those.
  std::vector<Term> read_stamps(SlottedQuery& rule, bool of_root = true) const {
    auto& [query, slots] = rule;
    std::vector<Term> stamps;
    for (std::size_t a = 0; a < query.atoms.size(); ++a) {
      Slot& slot = slots[query.atoms[a].relation];
      if (!has_stamps(slot) || (a == query.root && !of_root)) continue;
      slot = stamps_slot(program_, slot);
      query.atoms[a].terms.push_back(stamps.emplace_back(Term::variable(query.variables++)));
    }
    return stamps;
  }

  // The rule's root reads the changes of `slot`.
  void add_trigger(Purpose purpose, Slot slot, SlottedQuery rule, DeltaRule delta) {
    if (purpose == Purpose::Both && rules_.has_stamps) {
      add_trigger(Purpose::Losing, slot, rule, delta);
      return add_trigger(Purpose::Gaining, slot, std::move(rule), delta);
    }
    if (purpose != Purpose::Checking && rules_.has_stamps) {
      Query& query = rule.first;
      const bool is_stamped = purpose == Purpose::Losing && has_stamps(slot);
      std::vector<Term> premises = read_stamps(rule, is_stamped);
      // The rule of a host step first looks up the row that it gives, which is no premise.
      if (delta.rule == nullptr && !premises.empty()) premises.erase(premises.begin());
      if (purpose == Purpose::Losing) append_to_head(query, least_dependent_stamp(query, premises));
      if (is_stamped) slot = stamps_slot(program_, slot);
    }
    delta.query = keep(std::move(rule));
    if (purpose == Purpose::Checking) rules_.checks.emplace(slot, delta);
    if (purpose == Purpose::Adding) rules_.adding.emplace(slot, delta);
    if (purpose == Purpose::Subtracting) rules_.subtracting.emplace(slot, delta);
    if (purpose == Purpose::Losing || purpose == Purpose::Both) rules_.losing.emplace(slot, delta);
    if (purpose == Purpose::Gaining || purpose == Purpose::Both) rules_.gaining.emplace(slot, delta);
  }

  void add_triggers(Purpose purpose, RelationId head, const SlottedQuery& rule, const Rule* source) {
    // New records alone never wake a rule.
    const auto changes = [&](Slot slot) {
      return slot >= program_.relations.size() || !program_.relations[slot].mirrors_records;
    };
    const auto& [query, slots] = rule;
    for (std::size_t a = 0; a < query.atoms.size(); ++a) {
      const Slot slot = slots[query.atoms[a].relation];
      SlottedQuery from_atom = rule;
      from_atom.first.root = a;
      if (changes(slot)) add_trigger(purpose, slot, std::move(from_atom), {head, false, nullptr, source});
    }
    // A changed row is absent from the state that the query reads, so the negation itself holds.
    for (std::size_t n = 0; n < query.negations.size(); ++n) {
      const Slot slot = slots[query.negations[n].relation];
      SlottedQuery from_negation = rule;
      from_negation.first.negations.erase(from_negation.first.negations.begin() + static_cast<std::ptrdiff_t>(n));
      add_root(from_negation.first, from_negation.second, query.negations[n].terms);
      if (changes(slot)) add_trigger(purpose, slot, std::move(from_negation), {head, true, nullptr, source});
    }
  }

  void add_derivation(RelationId head, const SlottedQuery& rule, const Rule* source) {
    MemberRules& member = rules_.members.at(head);
    if (rules_.has_stamps) return add_stamped_derivation(head, rule, source);
    if (rules_.sums) return add_terms(head, rule, source);
    if (member.aggregates.empty()) {
      add_triggers(Purpose::Both, head, rule, source);
    } else {
      add_triggers(Purpose::Losing, head, as_set(rule), source);
      add_triggers(Purpose::Gaining, head, rule, source);
    }
    const bool recurs = source != nullptr && std::ranges::any_of(source->atoms, [&](const Atom& atom) {
                          return rules_.members.contains(atom.relation);
                        });
    if (!recurs) member.supports.push_back(rooted(as_set(rule), rule.first.head));
    if (!recurs && member.aggregates.empty()) return;
    SlottedQuery again = rule;
    std::vector<Term> terms = any_row_of_group(again.first);
    member.rederivations.push_back(rooted(std::move(again), std::move(terms)));
  }

  void add_terms(RelationId head, const SlottedQuery& rule, const Rule* source) {
    MemberRules& member = rules_.members.at(head);
    add_triggers(Purpose::Both, head, only_groups(rule), source);
    SlottedQuery again = rule;
    const std::vector<Term> group = any_row_of_group(again.first);
    member.rederivations.push_back(rooted(again, group));
    if (!sums_only_integers(rule.first)) return;
    member.inhabited.push_back(rooted(only_groups(std::move(again)), group));
    add_triggers(Purpose::Adding, head, rule, source);
    add_triggers(Purpose::Subtracting, head, with_negated_terms(rule), source);
  }

  void add_stamped_derivation(RelationId head, SlottedQuery rule, const Rule* source) {
    MemberRules& member = rules_.members.at(head);
    add_triggers(Purpose::Both, head, rule, source);
    const std::vector<Term> premises = read_stamps(rule);
    const Term stamp = Term::variable(rule.first.variables++);
    SlottedQuery support = rule;
    append_to_head(support.first, stamp);
    // Each premise is older. A plain `<` would limit the range of a search, and so ask for indexes that are sorted by
    // stamps.
    for (const Term premise : premises) {
      const Expression later = lowering::apply_to(Op::Max, Kind::Unsigned, {stamp_value(premise), stamp_value(stamp)});
      support.first.conditions.push_back({Comparison::NotEqual, later, stamp_value(premise)});
    }
    member.supports.push_back(rooted(support, support.first.head));
    if (!premises.empty()) member.rederivations.push_back(rooted(std::move(rule), support.first.head));
  }

  void add_stamp_lookups(RelationId id, MemberRules& member) {
    SlottedQuery lookup = copying_from(program_, id, id);
    const Term stamp = read_stamps(lookup)[0];
    std::vector<Term> root = lookup.first.head;
    SlottedQuery absence = lookup;
    absence.first.negations = std::exchange(absence.first.atoms, {});
    absence.first.negations[0].terms.back() = Term{};
    member.unknown = rooted(std::move(absence), root);
    member.unknown->negates_by_key();
    append_to_head(lookup.first, stamp);
    root.push_back(Term::variable(lookup.first.variables++));
    lookup.first.conditions.push_back({Comparison::LessEqual, stamp_value(root.back()), stamp_value(stamp)});
    member.matches = rooted(std::move(lookup), std::move(root));
  }

  // A row of a host step is a row of its source and a value. It comes and goes with that row.
  void add_host_step(RelationId id, RelationId source) {
    rules_.host_steps.emplace(source, id);
    SlottedQuery results = copying_from(program_, id, id);
    std::vector<Term> arguments = results.first.head;
    arguments.pop_back();
    add_root(results.first, results.second, std::move(arguments));
    results.second.back() = source;
    add_trigger(Purpose::Losing, source, std::move(results), {id});
  }

  DeltaRules& rules_;
  const Program& program_;
};

}  // namespace

DeltaRules::DeltaRules(const Program& program, const Scc& scc, const std::set<Slot>& given) : scc(scc) {
  sums = std::ranges::count(program.relations[scc.first()].aggregates, Aggregate::Sum) != 0;
  has_stamps = scc.stratum.recursive;
  for (const RelationId id : members_of(scc.stratum))
    has_stamps = has_stamps && program.relations[id].aggregates.empty();
  for (const RelationId id : members_of(scc.stratum))
    members[id] = {has_stamps ? stamps_slot(program, id) : id, program.relations[id].aggregates};
  Writer writer(*this, program);
  for (const RelationId id : members_of(scc.stratum)) writer.add_member(id, given);
  for (const Rule& rule : scc.rules) writer.add_rule(rule);
}

std::pair<Query, std::vector<Slot>> slotted_query(const Program& program, const Rule& rule, bool with_head) {
  RuleQuery query = rule_query(program, rule, with_head);
  return {std::move(query.query), std::move(query.inputs)};
}

std::pair<Query, std::vector<Slot>> copying_from(const Program& program, RelationId id, Slot slot) {
  std::vector<Kind> kinds;
  kinds.reserve(program.relations[id].arity());
  for (std::size_t c = 0; c < program.relations[id].arity(); ++c) kinds.push_back(program.kind(id, c));
  return {copying_query(std::move(kinds), program.relations[id].aggregates), {slot}};
}

void add_root(Query& query, std::vector<Slot>& slots, std::vector<Term> terms) {
  query.root = query.atoms.size();
  query.atoms.push_back({static_cast<RelationId>(slots.size()), std::move(terms)});
  slots.push_back(no_slot);
}

}  // namespace xlog::live
