#include "engine/operators/functor/host_operator.hpp"

#include <map>
#include <mutex>

#include "engine/operators/functor/choice.hpp"
#include "engine/operators/functor/cycles.hpp"
#include "engine/operators/functor/evaluate.hpp"
#include "engine/operators/functor/lattice.hpp"
#include "engine/operators/functor/record_depths.hpp"
#include "engine/operators/functor/union_find.hpp"
#include "parser/diagnostics.hpp"
#include "parser/error.hpp"
#include "planner/ir/order_dependence.hpp"

namespace xlog {

struct HostOperators::State {
  State(const Program& program, Dictionary& dictionary, const EvaluationOptions& options)
      : program(program), services(program.schema, dictionary, options), ids_matter(observes_ids(program)) {}

  host::RowNumbers content_order(const HostStep& step, const HostTable& rows) const {
    return host::order_by_content(rows, program.schema, services.dictionary, program.relations[step.source].columns);
  }

  host::RowNumbers choice_order(const HostStep& step, const HostTable& rows) {
    return host::order_for_choice(rows, program.schema, services.dictionary, program.relations[step.source].columns,
                                  depths);
  }

  HostTable evaluate(const HostStep& step, const HostTable& rows) {
    const auto order = [&] { return ids_matter ? content_order(step, rows) : host::order_by_value(rows); };
    host::Complaints complaints;
    HostTable result = host::evaluate(services, step.expression, rows, order, complaints);
    for (const std::string& message : complaints.bad_patterns) warn_once(step.location, message, message);
    if (!complaints.bad_substring.empty()) warn_once(step.location, "substr", complaints.bad_substring);
    if (complaints.error.empty()) return result;
    throw ProgramError(
        program.schema.sources->render(step.location, "error", in_instance(complaints.error, step.instance)));
  }

  HostTable merge(RelationId id, const HostStep& step, const HostTable& candidates) {
    host::LatticeBounds& bounds = lattices.try_emplace(id, services, step.expression.operands).first->second;
    host::Complaints complaints;
    HostTable changes = bounds.merge(candidates, content_order(step, candidates), complaints);
    if (complaints.error.empty()) return changes;
    throw ProgramError(
        program.schema.sources->render(step.location, "error", in_instance(complaints.error, step.instance)));
  }

  void warn_once(Location location, const std::string& topic, const std::string& message) {
    if (program.schema.silenced.contains(Warning::BadArgument)) return;
    const std::lock_guard lock(warning);
    if (!warned.emplace(location, topic).second) return;
    services.options.warn(
        program.schema.sources->render(location, "warning", with_name(message, Warning::BadArgument)));
  }

  const Program& program;
  host::Services services;
  bool ids_matter;
  std::map<RelationId, host::UnionFind> classes;
  std::map<RelationId, std::uint64_t> noted_pairs;
  std::map<RelationId, host::Choice> choices;
  host::RecordDepths depths;
  std::map<RelationId, host::LatticeBounds> lattices;
  std::mutex warning;
  std::set<std::pair<Location, std::string>> warned;
};

HostOperators::HostOperators(const Program& program, Dictionary& dictionary, const EvaluationOptions& options)
    : state_(std::make_unique<State>(program, dictionary, options)) {}

HostOperators::~HostOperators() = default;

void HostOperators::warn_once(Location location, const std::string& message) {
  state_->warn_once(location, message, message);
}

void HostOperators::forget(RelationId host_relation) {
  state_->classes.erase(host_relation);
  state_->choices.erase(host_relation);
  state_->lattices.erase(host_relation);
}

std::vector<std::uint64_t> HostOperators::choice_order(RelationId host_relation, const HostTable& firsts) {
  return state_->choice_order(*state_->program.relations[host_relation].host,
                              firsts);  // NOLINT(bugprone-unchecked-optional-access)
}

std::uint64_t HostOperators::equivalent_pairs(RelationId host_relation) const {
  const auto found = state_->classes.find(host_relation);
  return found != state_->classes.end() ? found->second.pairs() : state_->noted_pairs[host_relation];
}

void HostOperators::note_pairs(RelationId host_relation, std::uint64_t pairs) {
  state_->noted_pairs[host_relation] = pairs;
}

HostTable HostOperators::apply(RelationId host_relation, const HostTable& new_source_rows) {
  const Relation& relation = state_->program.relations[host_relation];
  if (!relation.host || new_source_rows.rows == 0) return HostTable::from_rows(relation.arity(), 0, {});
  const HostStep& step = *relation.host;
  const HostBudget budget = state_->services.budget;
  // Every step keeps an order of its rows, and a word or so of result for each.
  budget.charge(2 * new_source_rows.rows * sizeof(Value), "the rows of a step on the host");
  if (step.action == HostStep::Action::Evaluate) return state_->evaluate(step, new_source_rows);
  if (step.action == HostStep::Action::StrongComponents) return host::nodes_on_cycles(new_source_rows);
  if (step.action == HostStep::Action::Lattice) return state_->merge(host_relation, step, new_source_rows);
  if (step.action == HostStep::Action::Equivalence)
    return state_->classes.try_emplace(host_relation, budget).first->second.join(new_source_rows);
  host::Choice& choice = state_->choices.try_emplace(host_relation, step.domains, budget).first->second;
  const HostTable free = choice.free_rows(new_source_rows);
  return choice.choose(free, state_->choice_order(step, free));
}

}  // namespace xlog
