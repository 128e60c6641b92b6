#include "planner/plan/physical_plan.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

#include "planner/ir/body.hpp"
#include "planner/ir/square.hpp"
#include "planner/plan/bit_matrix.hpp"
#include "planner/plan/bitmap_route.hpp"
#include "planner/plan/literals.hpp"
#include "planner/plan/order.hpp"
#include "planner/plan/parts.hpp"

namespace xlog {
namespace {

// Where order cannot matter, each relation comes after as many of those that it reads as the cycles allow, as in
// Gauss-Seidel iteration. A row then travels a whole cycle in one round, and fewer, larger joins do the same work. A
// relation takes the earliest such stage, so that many share one.
std::vector<std::vector<RelationId>> stages_of(const Program& program, const Scc& scc) {
  const std::vector<RelationId> members = members_of(scc.stratum);
  const auto is_set = [&](RelationId id) {
    const Relation& relation = program.relations[id];
    return relation.aggregates.empty() && (!relation.host || relation.host->action == HostStep::Action::Evaluate);
  };
  if (members.size() == 1 || scc.stratum.plain_rounds || !std::ranges::all_of(members, is_set))
    return scc.stratum.stages;
  std::map<RelationId, std::vector<RelationId>> reads;
  std::map<RelationId, std::size_t> rules;
  for (const Rule& rule : scc.rules) {
    rules[rule.head.relation] += program.relations[rule.head.relation].auxiliary ? 0 : 1;
    for (const Atom& atom : rule.atoms) reads[rule.head.relation].push_back(atom.relation);
  }
  for (const RelationId id : members) {
    if (const auto& host = program.relations[id].host) reads[id].push_back(host->source);
  }

  // Depth first. An edge back to the path is the one that a cycle loses.
  std::vector<std::vector<RelationId>> stages;
  std::set<RelationId> unseen(members.begin(), members.end());
  std::map<RelationId, std::size_t> stage_after;
  std::vector<std::pair<RelationId, std::size_t>> path;
  const auto enter = [&](RelationId id) {
    if (unseen.erase(id) != 0) path.emplace_back(id, reads[id].size());
  };
  while (!unseen.empty()) {
    enter(*std::ranges::max_element(unseen, {}, [&](RelationId id) { return rules[id]; }));
    while (!path.empty()) {
      auto& [id, unvisited] = path.back();
      if (unvisited != 0) {
        enter(reads[id][--unvisited]);
        continue;
      }
      std::size_t stage = 0;
      for (const RelationId read : reads[id]) stage = std::max(stage, stage_after[read]);
      stages.resize(std::max(stages.size(), stage_after[id] = stage + 1));
      stages[stage].push_back(id);
      path.pop_back();
    }
  }
  return stages;
}

MergeRule merge_rule(const std::vector<Aggregate>& aggregates) {
  if (aggregates.empty()) return MergeRule::Set;
  return std::ranges::count(aggregates, Aggregate::Sum) != 0 ? MergeRule::Sum : MergeRule::Extremum;
}

// Rows that can be erased are sorted and subtracted, which bitmaps are not.
std::vector<Operator> sink_forms(const SinkPlan& sink, const CostModel& model) {
  if (!sink.aggregates.empty()) return {Operator::FusedAggregate};
  if (!model.sinks.hashes) return {Operator::SortedRuns};
  const double bytes = matrix_bytes(sink.bounds, sink.passing_columns, sink.may_reorder);
  std::uint64_t bits = 0;
  for (const Bounds& column : sink.bounds) bits += column.empty() ? 0 : std::bit_width(column.high - column.low);
  const bool hashes_bitmaps =
      bits < 64 && !sink.passing_columns.empty() && model.sinks.rows_per_bitmap != CostModel::never;
  if (sink.merge != MergeRule::Set || (bytes > model.sinks.most_matrix_bytes && !hashes_bitmaps))
    return {Operator::SparseDelta, Operator::SortedRuns};
  if (bytes <= std::min(model.sinks.free_matrix_bytes, model.sinks.most_matrix_bytes))
    return {Operator::DenseDelta, Operator::SparseDelta, Operator::SortedRuns};
  return {Operator::SparseDelta, Operator::DenseDelta, Operator::SortedRuns};
}

// Null for a relation that is no member.
template <class Plan>
auto* find_member(Plan& plan, RelationId id) {
  const auto found = std::ranges::lower_bound(plan.members, id, {}, &MemberPlan::id);
  return found != plan.members.end() && found->id == id ? &*found : nullptr;
}

// Whether every row that leads to an argument has passed through the host step by the time that the rule reads that
// row. The step's delta can then only repeat bindings that another delta finds.
bool is_always_ready(const Program& program, const SccPlan& plan, const Scc& scc, const Rule& rule, RelationId host) {
  if (std::ranges::count(rule.lookups, host) == 0) return false;
  const std::size_t last = find_member(plan, rule.head.relation)->stage;
  const RelationId source = program.relations[host].host->source;
  std::size_t first = find_member(plan, host)->stage;
  const auto is_outside = [&](const Atom& atom) {
    const MemberPlan* read = find_member(plan, atom.relation);
    return read == nullptr || read->stage < first || read->stage >= last;
  };
  if (first >= last || find_member(plan, source) == nullptr) return false;
  if (std::ranges::count(rule.atoms, source, &Atom::relation) != 0) return is_outside({source});
  if (std::exchange(first, find_member(plan, source)->stage) <= find_member(plan, source)->stage) return false;
  return std::ranges::all_of(scc.rules, [&](const Rule& other) {
    return other.head.relation != source || std::ranges::all_of(other.atoms, is_outside);
  });
}

// With an SCC, the query is that of one of its rules.
RulePlan plan_rule(const Program& program, const SccPlan& plan, RuleQuery query, const Scc* scc) {
  RulePlan rule{std::move(query)};
  const std::vector<RelationId>& inputs = rule.whole.inputs;
  for (std::size_t a = 0; a < rule.whole.query.atoms.size(); ++a) {
    const MemberPlan* read = find_member(plan, inputs[a]);
    if (read == nullptr || (scc != nullptr && is_always_ready(program, plan, *scc, *rule.whole.rule, read->id)))
      continue;
    rule.recursive_inputs.push_back(a);
    if (read->sink.loses_rows()) rule.erasable_inputs.push_back(a);
  }
  if (rule.recursive_inputs.empty()) return rule;
  rule.preconditions = detach_parts(rule.whole.query, [&](std::size_t input) {
    return find_member(plan, inputs[input]) == nullptr && !program.relations[inputs[input]].mirrors_records;
  });
  return rule;
}

void add_members(SccPlan& plan, const Program& program, const Scc& scc) {
  for (const std::vector<RelationId>& stage : stages_of(program, scc)) {
    for (const RelationId id : stage) {
      const Relation& relation = program.relations[id];
      SinkPlan sink{merge_rule(relation.aggregates), scc.bounds.at(id), relation.aggregates, {}, scc.stratum.recursive};
      if (relation.grows) sink.merge = MergeRule::GrowingSum;
      sink.may_widen = relation.grows && has_host_step(program, scc.stratum);
      for (std::size_t c = 0; c < relation.arity(); ++c) sink.kinds.push_back(program.kind(id, c));
      plan.members.push_back({id, plan.stages, std::move(sink)});
    }
    ++plan.stages;
  }
  std::ranges::sort(plan.members, {}, &MemberPlan::id);
  for (const Rule& rule : scc.rules) {
    if (rule.erases) find_member(plan, rule.head.relation)->sink.merge = MergeRule::Subsumption;
  }
}

void add_rules(SccPlan& plan, const Program& program, const Scc& scc, const CostModel& model) {
  const auto add_reader = [&](RelationId id, const MemberPlan& reader, bool searches) {
    MemberPlan* read = find_member(plan, id);
    if (read == nullptr) return;
    const std::size_t place = &reader - plan.members.data();
    if (std::ranges::count(read->readers, place) == 0) read->readers.push_back(place);
    read->is_searched = read->is_searched || searches;
  };
  for (const Rule& rule : scc.rules) {
    MemberPlan& head = *find_member(plan, rule.head.relation);
    RulePlan& added = (rule.erases ? head.erasers : head.rules)
                          .emplace_back(plan_rule(program, plan, rule_query(program, rule), &scc));
    if (!head.sink.aggregates.empty())
      added.op = model.joins.fuses_aggregates ? Operator::FusedAggregate : Operator::Unfused;
    for (const std::size_t input : added.recursive_inputs)
      add_reader(added.whole.inputs[input], head, added.recursive_inputs.size() > 1);
  }
  for (const MemberPlan& member : plan.members) {
    if (const auto& host = program.relations[member.id].host) add_reader(host->source, member, false);
  }
}

// The member must be the closure of its steps and no more: it has no facts, and its other rule copies them.
void add_square(const SccPlan& plan, MemberPlan& member, const Program& program) {
  if (member.rules.size() != 2 || member.sink.merge != MergeRule::Set || plan.has_passing_states) return;
  const bool copy_is_first = member.rules[0].whole.rule->atoms.size() == 1;
  const Rule& copy = *member.rules[copy_is_first ? 0 : 1].whole.rule;
  const RulePlan& linear = member.rules[copy_is_first ? 1 : 0];
  if (copy.atoms.size() != 1 || !copy.negations.empty() || !copy.conditions.empty()) return;
  if (!program.relations[copy.atoms[0].relation].auxiliary) return;
  Rule square = *linear.whole.rule;
  const auto step = std::ranges::find(square.atoms, copy.atoms[0].relation, &Atom::relation);
  if (step == square.atoms.end() || copy.atoms[0].terms != copy.head.terms ||
      lowering::Variables::of(copy.head).list().size() != copy.head.terms.size())
    return;
  step->relation = member.id;
  if (!first_of_square(square)) return;
  RuleQuery query = linear.whole;
  std::ranges::replace(query.inputs, copy.atoms[0].relation, member.id);
  member.square = plan_rule(program, plan, std::move(query), nullptr);
  member.is_searched = true;
  if (!copy_is_first) std::swap(member.rules[0], member.rules[1]);
}

// Each round derives the same new rows with a supplement. But a stored part would keep the rows that an input loses,
// and miss those that reach a rule without a delta: new records, and the results of its lookups.
void allow_supplements(SccPlan& plan, const Program& program) {
  const auto is_mirror = [&](RelationId id) { return program.relations[id].mirrors_records; };
  for (MemberPlan& member : plan.members) {
    for (RulePlan& rule : member.rules) {
      rule.may_supplement = member.sink.merge == MergeRule::Set && rule.erasable_inputs.empty() &&
                            rule.recursive_inputs.size() > 1 && rule.whole.query.atoms.size() > 2 &&
                            rule.whole.rule->lookups.empty() && !makes_ids(*rule.whole.rule) &&
                            std::ranges::none_of(rule.whole.inputs, is_mirror);
    }
  }
}

Columns passing_columns(const MemberPlan& member) {
  std::vector<std::size_t> votes(member.sink.bounds.size());
  for (const RulePlan& rule : member.rules) {
    const Query& query = rule.whole.query;
    const std::vector<std::uint32_t> occurrences = query.occurrences();
    for (std::size_t c = 0; c < votes.size(); ++c) {
      const auto gives = [&](const Atom& atom) {
        return std::ranges::count(rule.recursive_inputs, atom.relation) != 0 &&
               mentions(atom.terms, query.head[c].id());
      };
      votes[c] +=
          query.head[c].is_variable() && occurrences[query.head[c].id()] == 2 && std::ranges::any_of(query.atoms, gives)
              ? 1
              : 0;
    }
  }
  Columns columns = first_columns(votes.size());
  std::erase_if(columns, [&](std::uint32_t c) { return votes[c] == 0 || 2 * votes[c] <= std::ranges::max(votes); });
  return columns;
}

// Outside a recursion: the column that a rule copies from the bitmaps of a large input, or filters by them. Any other
// atom that holds it must have such bitmaps too, or be a set of its values.
Columns arriving_bitmaps(const MemberPlan& member, const SccStatistics& statistics) {
  if (!statistics.bitmap_columns) return {};
  for (const RulePlan& rule : member.rules) {
    const Query& query = rule.whole.query;
    std::multimap<std::size_t, Term> offered;  // The cheapest first, and then the one that is written last.
    std::vector<bool> is_matrix(rule.whole.inputs.size());
    for (const auto* atoms : {&query.atoms, &query.negations}) {
      for (const Atom& atom : *atoms) {
        const Columns columns = statistics.bitmap_columns(rule.whole.inputs[atom.relation]);
        is_matrix[atom.relation] = !columns.empty();
        for (std::size_t place = 0; place < columns.size(); ++place)
          offered.emplace_hint(offered.lower_bound(place), place, atom.terms[columns[place]]);
      }
    }
    for (const Term term : std::views::values(offered)) {
      if (!term.is_variable() || std::ranges::count(query.head, term) != 1) continue;
      const auto searches = [&](const Atom& atom) {
        return mentions(atom.terms, term.id()) && !is_matrix[atom.relation] && atom.terms.size() > 1;
      };
      const auto computes = [&](const Condition& c) {
        return c.comparison == Comparison::Equal && mentions(c, term.id());
      };
      if (std::ranges::none_of(query.atoms, searches) && std::ranges::none_of(query.conditions, computes))
        return {static_cast<std::uint32_t>(std::ranges::find(query.head, term) - query.head.begin())};
    }
  }
  return {};
}

// Whether distinct bindings give distinct rows. A group of an aggregate relation has only one row, and so may an input.
bool derives_rows_once(const Program& program, const RuleQuery& rule, const SccStatistics& statistics) {
  const Query& query = rule.query;
  if (query.keeps_every_variable()) return true;
  std::vector<bool> known = variables_of({0, query.head}, query.variables);
  for (std::size_t count = SIZE_MAX; std::exchange(count, listed(known).size()) != listed(known).size();) {
    for (const Atom& atom : query.atoms) {
      const Relation& relation = program.relations[rule.inputs[atom.relation]];
      Atom group = atom;
      for (std::size_t c = 0; c < relation.aggregates.size() && !relation.loop; ++c)
        group.terms[c] = relation.aggregates[c] == Aggregate::None ? atom.terms[c] : Term{};
      const bool has_one_row = statistics.bounds && statistics.rows(rule.inputs[atom.relation]) == 1;
      if (has_one_row || all_bound(group, known)) for_each_variable(atom.terms, [&](VariableId v) { known[v] = true; });
    }
  }
  return std::ranges::all_of(query.atoms, [&](const Atom& atom) { return all_bound(atom, known); });
}

// Whether at most one of the rules can derive a row, and never the same one twice.
bool derives_rows_once(const Program& program, const MemberPlan& member, const SccStatistics& statistics) {
  std::size_t matching = 0;
  for (const RulePlan& rule : member.rules) {
    const auto bounds = [&](std::size_t input) -> const RowBounds& {
      return statistics.bounds(rule.whole.inputs[input]);
    };
    if (statistics.bounds && !may_match(rule.whole.query, {bounds})) continue;
    if (++matching > 1 || !derives_rows_once(program, rule.whole, statistics)) return false;
  }
  return !member.rules.empty();
}

// A sort removes the few repeats of large copies sooner than a hash set, and leaves the rows as an index wants them.
bool suits_a_sort(const Program& program, const MemberPlan& member, const SccStatistics& statistics,
                  const CostModel& model) {
  std::uint64_t rows = 0;
  for (const RulePlan& rule : member.rules) {
    if (rule.whole.query.atoms.size() != 1 || !derives_rows_once(program, rule.whole, statistics)) return false;
    rows += statistics.rows(rule.whole.inputs[0]);
  }
  return member.sink.forms[0] != Operator::DenseDelta && rows / model.sinks.least_sorted_rows >= member.rules.size();
}

void size_sink(const Program& program, MemberPlan& member, const Scc& scc, const SccStatistics& statistics,
               const CostModel& model) {
  SinkPlan& sink = member.sink;
  const std::uint64_t facts = statistics.rows(member.id);
  if (sink.merge == MergeRule::Set)
    sink.passing_columns = sink.recursive ? passing_columns(member) : arriving_bitmaps(member, statistics);
  sink.may_reorder =
      !sink.recursive || matrix_bytes(sink.bounds, sink.passing_columns, true) <= model.sinks.most_reordered_bytes;
  sink.forms = sink_forms(sink, model);
  // A list would hold one by one the rows that arrive as bitmaps, or the many that a choice takes few of.
  const bool had_better_be_compact = !sink.passing_columns.empty() || (program.relations[member.id].is_chosen_from &&
                                                                       sink.may_become(Operator::DenseDelta));
  const bool may_list = !sink.recursive && sink.merge == MergeRule::Set && !had_better_be_compact;
  sink.distinct =
      scc.distinct.contains(member.id) || (may_list && facts == 0 && derives_rows_once(program, member, statistics));
  if (may_list && !member.rules.empty() && suits_a_sort(program, member, statistics, model)) {
    sink.forms = {Operator::SortedRuns};
  }
  if (sink.aggregates.empty()) return;
  sink.has_one_query = !sink.recursive && facts == 0 && member.rules.size() == 1;
  sink.expected_rows = facts;
  for (const RulePlan& rule : member.rules) {
    for (const RelationId id : rule.whole.inputs)
      sink.expected_rows = std::max(sink.expected_rows, scc.has(id) ? 0 : statistics.rows(id));
  }
}

void choose_closure_operator(ClosurePlan& plan, const ClosureProfile& graph, const CanPartition& can_partition,
                             const CostModel::Closures& model) {
  constexpr double usable_share = 0.7;
  const bool guarded = plan.closure->guard.has_value();
  const double cells = static_cast<double>(graph.sources + 1024) * static_cast<double>(graph.states + 64);
  const double excess = cells / 8 / (usable_share * static_cast<double>(graph.available_bytes + 1));
  // A guard needs a second matrix.
  const double propagation_excess = guarded ? 2 * excess : excess;
  const bool may_propagate = model.least_share_for_bits <= 1 && (propagation_excess <= 1 || can_partition());
  const bool suits_bits = graph.sources != 0 && graph.sources >= model.least_sources;

  plan.operators = {Operator::SearchClosure};
  const double degree = std::clamp(static_cast<double>(graph.steps) / static_cast<double>(graph.states + 1), 1.0, 2.0);
  const bool wants_islands = model.least_island_states == 0 && !guarded;
  if (suits_bits && may_propagate && !wants_islands && graph.reaches(model.least_share_for_bits / degree)) {
    plan.operators = {Operator::BitClosure};
    if (guarded) plan.operators.push_back(Operator::SearchClosure);
    plan.excess = propagation_excess;
  }
  plan.searches_into_bits = suits_bits && excess <= 1 && (!may_propagate || plan.operators.size() > 1) &&
                            graph.reaches(model.least_share_for_searched_bits);
  plan.tries_islands = !guarded && graph.states >= model.least_island_states &&
                       (wants_islands || (!plan.searches_into_bits && 16 * graph.sources >= graph.states));
  plan.tries_shared_columns =
      !guarded && suits_bits && model.least_share_for_bits <= 1 && cells / 8 >= model.least_shared_bytes &&
      graph.steps < model.least_probed_steps &&
      (model.least_shared_bytes == 0 || (!graph.reaches(model.least_share_for_searched_bits) &&
                                         graph.reaches(model.least_shared_reach / static_cast<double>(graph.states))));
  if (plan.tries_shared_columns && plan.operators[0] != Operator::BitClosure)
    plan.operators.push_back(Operator::BitClosure);
}

std::uint64_t sources_per_slice(const ClosureProfile& graph, const CostModel::Closures& model) {
  return std::max({model.sliced_labels / (graph.states + 1) / 64 * 64, model.least_sliced_sources,
                   model.sliced_sources_per_thread * graph.threads});
}

// A search may hold a word for each source and state, and a row for each label of one slice.
bool suits_label_search(const ClosureProfile& graph, const CostModel::Closures& model) {
  if (graph.sources == 0) return true;
  const std::uint64_t words_per_state = graph.sources + 2 * std::min(graph.sources, sources_per_slice(graph, model));
  const double bytes = sizeof(Value) * static_cast<double>(words_per_state) * static_cast<double>(graph.states);
  const bool leaves_threads_idle = 4 * graph.sources < graph.threads && graph.steps > model.most_lone_steps;
  return graph.has_plain_labels && 2 * bytes < static_cast<double>(graph.available_bytes) &&
         (graph.only_shares_labels ||
          (!leaves_threads_idle && (graph.sources == 1 || graph.reaches(model.least_share_for_labels))));
}

// An atom on a source and a state closes a triangle with the step. Rounds intersect the two, where a closure would ask
// about each step.
bool is_better_intersected(const Closure& closure, const ClosureProfile& graph, const CostModel::Closures& model) {
  if (!closure.guard || closure.guards_origin ||
      static_cast<double>(graph.steps) < model.least_intersected_degree * static_cast<double>(graph.states))
    return false;
  const Query& guard = closure.guard->query;
  const std::vector<Term>& row = guard.atoms[*guard.root].terms;
  const std::vector<bool> state = variables_of(
      {0, {row.begin() + static_cast<std::ptrdiff_t>(closure.source_width()), row.end()}}, guard.variables);
  return std::ranges::count_if(guard.atoms, [&](const Atom& atom) { return touches(atom, state); }) > 1;
}

void add_closure(SccPlan& plan, const Program& program, const Scc& scc, const SccStatistics& statistics,
                 const CostModel& model) {
  plan.no_closure = "--operator asks for rounds";
  std::optional<Closure> found = model.closures.enabled ? find_closure(program, scc, &plan.no_closure) : std::nullopt;
  if (!found && model.closures.enabled && model.joins.fuses_aggregates) found = find_label_search(program, scc);
  plan.may_be_closure = !found && model.closures.enabled && !statistics.measure && may_be_closure(program, scc);
  if (!found) return;
  const bool has_labels = found->labels.has_value();
  ClosurePlan closure{std::make_unique<Closure>(std::move(*found))};
  if (!statistics.measure) {
    closure.operators = {Operator::BitClosure, Operator::SearchClosure};
    if (closure.closure->source_width() == 0 || model.closures.least_share_for_bits > 1)
      std::ranges::reverse(closure.operators);
    if (has_labels) closure.operators = {Operator::LabelSearch};
    for (const MemberPlan& member : plan.members)
      std::ranges::copy(member.sink.forms, std::back_inserter(closure.operators));
  } else if (const std::optional<ClosureProfile> graph = statistics.measure(*closure.closure)) {
    plan.no_closure =
        "its steps may improve a value along a cycle, or its sources reach too little or leave threads idle";
    if (has_labels && !suits_label_search(*graph, model.closures)) return;
    plan.no_closure = "its steps are many, and are better intersected with the atom that filters them";
    if (is_better_intersected(*closure.closure, *graph, model.closures)) return;
    closure.operators = {Operator::LabelSearch};
    closure.sources_per_slice = sources_per_slice(*graph, model.closures);
    if (!has_labels) choose_closure_operator(closure, *graph, statistics.can_partition, model.closures);
  } else {
    plan.no_closure = "its steps are too many to list";
    return;
  }
  plan.closure = std::move(closure);
}

}  // namespace

void set_bounds(SinkPlan& sink, RowBounds bounds, const CostModel& model) {
  sink.bounds = std::move(bounds);
  sink.forms = sink_forms(sink, model);
}

SinkPlan plan_sink(const Query& query, RowBounds bounds, const CostModel& model) {
  SinkPlan sink{merge_rule(query.aggregates), std::move(bounds), query.aggregates, query.kinds};
  sink.forms = sink_forms(sink, model);
  return sink;
}

Query RulePlan::delta_query(std::size_t index) const {
  Query query = whole.query;
  const auto atom_of = [&](std::size_t input) { return std::ranges::find(query.atoms, input, &Atom::relation); };
  const auto exclude = [&](std::size_t input, std::size_t extra) {
    query.negations.push_back({static_cast<RelationId>(whole.inputs.size() + extra), atom_of(input)->terms});
  };
  query.root = atom_of(recursive_inputs[index]) - query.atoms.begin();
  // A binding with two new rows is found from both deltas. A sum must leave it to the first.
  for (std::size_t earlier = 0; earlier < index && query.counts_bindings(); ++earlier)
    exclude(recursive_inputs[earlier], earlier);
  // An index keeps erased rows until it is rebuilt.
  for (std::size_t e = 0; e < erasable_inputs.size(); ++e) {
    if (erasable_inputs[e] != recursive_inputs[index]) exclude(erasable_inputs[e], recursive_inputs.size() + e);
  }
  return query;
}

SccPlan plan_scc(const Program& program, const Scc& scc, const SccStatistics& statistics, const CostModel& model) {
  SccPlan plan;
  add_members(plan, program, scc);
  add_rules(plan, program, scc, model);
  plan.may_take_long_tail = only_grows(program, scc.stratum);
  for (MemberPlan& member : plan.members) {
    size_sink(program, member, scc, statistics, model);
    const bool passes = member.sink.merge != MergeRule::Set || program.relations[member.id].size_limit;
    plan.has_passing_states = plan.has_passing_states || (scc.stratum.recursive && passes);
    plan.loses_rows = plan.loses_rows || member.sink.loses_rows();
    plan.may_take_long_tail = plan.may_take_long_tail && !passes && !member.rules.empty();
  }
  for (MemberPlan& member : plan.members) {
    if (model.rounds.most_squared_rows != 0 && statistics.rows(member.id) == 0 && !scc.stratum.plain_rounds)
      add_square(plan, member, program);
  }
  allow_supplements(plan, program);
  if (scc.stratum.recursive) add_closure(plan, program, scc, statistics, model);
  return plan;
}

RulePlan plan_check(const Program& program, const SccPlan& plan, const Rule& check) {
  return plan_rule(program, plan, rule_query(program, check, false), nullptr);
}

}  // namespace xlog
