#include "engine/eval/rule_runner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/eval/kept_plans.hpp"
#include "engine/operators/bound_join.hpp"
#include "parser/diagnostics.hpp"
#include "parser/error.hpp"
#include "planner/ir/division_checks.hpp"
#include "planner/plan/fixed_columns.hpp"

namespace xlog {

RuleRunner::RuleRunner(Database& database, const RulePlan& plan)
    : database_(database),
      plan_(plan),
      runners_(plan.recursive_inputs.size()),
      supplement_at_(plan.may_supplement ? runners_.size() : 0, database.backend().model().supplements.least_work) {}

void RuleRunner::forget_plans() {
  if (recursive()) whole_ = nullptr;
  std::ranges::fill(runners_, nullptr);
  supplement_ = nullptr;
}

void RuleRunner::take_plan(KeptPlans& plans) { whole_ = plans.take(rule()); }

void RuleRunner::leave_plan(KeptPlans& plans) {
  if (whole_) plans.keep(rule(), std::move(whole_));
}

bool RuleRunner::has_delta() const {
  return std::ranges::any_of(plan_.recursive_inputs,
                             [&](std::size_t input) { return relation(input).recent().size() != 0; });
}

std::uint64_t RuleRunner::bytes() const {
  std::uint64_t bytes = supplement_ ? supplement_->bytes() : 0;
  for (const std::unique_ptr<QueryRunner>& runner : runners_) bytes += runner ? runner->bytes() : 0;
  return bytes;
}

bool RuleRunner::preconditions_hold(const Inputs& inputs) {
  const auto matches = [&](const Query& part) {
    return evaluate_query(database_.context(), part, inputs, {})->size() != 0;
  };
  if (!preconditions_hold_) preconditions_hold_ = std::ranges::all_of(plan_.preconditions, matches);
  return *preconditions_hold_;
}

// See RulePlan::delta_query().
Inputs RuleRunner::all_inputs() const {
  Inputs inputs = database_.inputs(plan_.whole);
  for (const std::size_t input : plan_.recursive_inputs) inputs.push_back(&relation(input).recent());
  for (const std::size_t input : plan_.erasable_inputs) inputs.push_back(&relation(input).erased());
  return inputs;
}

// A loop keeps its plans for other bounds, and a mirror's bounds grow while no rule is told.
Query RuleRunner::specialised(Query query) const {
  const auto is_mirror = [&](RelationId id) { return database_.program().relations[id].mirrors_records; };
  if (database_.kept_plans() != nullptr || std::ranges::any_of(plan_.whole.inputs, is_mirror)) return query;
  return with_fixed_columns(std::move(query),
                            {[&](std::size_t input) -> const RowBounds& { return relation(input).bounds(); }});
}

QueryRunner& RuleRunner::runner_of(std::size_t index) {
  std::unique_ptr<QueryRunner>& runner = runners_[index];
  if (runner) return *runner;
  runner = std::make_unique<QueryRunner>(database_.context(), specialised(plan_.delta_query(index)), true);
  if (!plan_.erasable_inputs.empty() && runners_.size() > 1) runner->forget_partial_results();
  return *runner;
}

Status RuleRunner::run_whole(Sink& out, JoinBatch* batch) {
  for (const std::size_t input : plan_.erasable_inputs) relation(input).purge();
  const Inputs inputs = database_.inputs(plan_.whole);
  if (!preconditions_hold(inputs)) return {};
  supplement_ = nullptr;
  if (!whole_) whole_ = std::make_unique<QueryRunner>(database_.context(), specialised(plan_.whole.query));
  return whole_->run(inputs, {out, effort_, batch});
}

void RuleRunner::prepare_deltas(std::uint64_t round, const Sink& out) {
  static_cast<void>(for_each_delta(round, [&](QueryRunner& runner, const Inputs& inputs) {
    runner.prepare(inputs, out);
    return Status{};
  }));
}

Status RuleRunner::run_deltas(std::uint64_t round, Sink& out, JoinBatch* batch) {
  return for_each_delta(round, [&](QueryRunner& runner, const Inputs& inputs) {
    return runner.run(inputs, {out, effort_, batch});
  });
}

SupplementRunner::Deltas RuleRunner::deltas() const {
  SupplementRunner::Deltas deltas;
  for (const std::size_t input : plan_.recursive_inputs) {
    if (relation(input).recent().size() != 0) deltas[input] = &relation(input).recent();
  }
  return deltas;
}

// Each try waits for four times the work, so those that fail stay a bounded share of it.
void RuleRunner::try_supplement(const Inputs& inputs) {
  const CostModel::Supplements& model = database_.backend().model().supplements;
  const auto rows = static_cast<double>(std::ranges::max(inputs, {}, &IndexedRows::size)->size());
  for (std::size_t r = 0; r < runners_.size() && !supplement_; ++r) {
    const double work = runners_[r] ? runners_[r]->work() : 0;
    if (work < std::max(supplement_at_[r], model.work_per_row * rows)) continue;
    std::optional<Supplement> plan = find_supplement(specialised(plan_.whole.query), plan_.recursive_inputs,
                                                     plan_.recursive_inputs[r], inputs.size());
    supplement_at_[r] = plan ? 4 * work : CostModel::never;
    if (!plan || model.bytes_per_row * rows > static_cast<double>(database_.backend().available())) continue;
    auto runner = std::make_unique<SupplementRunner>(database_.context(), std::move(*plan), inputs);
    if (runner->start(inputs, effort_)) supplement_ = std::move(runner);
  }
  if (supplement_) std::ranges::fill(runners_, nullptr);
}

Status RuleRunner::for_each_delta(std::uint64_t round, const SupplementRunner::Visit& visit) {
  Inputs inputs = all_inputs();
  if (!preconditions_hold(inputs)) return {};
  // Either way of running leaves nothing undone at the end of a round, so the next may take the other.
  const bool is_new_round = std::exchange(round_, round) != round;
  if (supplement_ || (plan_.may_supplement && is_new_round)) {
    const Inputs own = database_.inputs(plan_.whole);
    if (!supplement_) {
      try_supplement(own);
    } else if (is_new_round && !supplement_->advance(own, deltas(), effort_)) {
      supplement_ = nullptr;
    }
    if (supplement_) return supplement_->for_each_delta(own, deltas(), visit);
  }
  Status status;
  for (std::size_t r = 0; r < runners_.size() && status.done(); ++r) {
    const std::size_t input = plan_.recursive_inputs[r];
    if (relation(input).recent().size() == 0) continue;
    inputs[input] = &relation(input).recent();
    status = visit(runner_of(r), inputs);
    inputs[input] = &relation(input);
  }
  return status;
}

std::optional<BoundJoin> RuleRunner::bind_from(const Table& root, Sink& out) {
  Inputs inputs = all_inputs();
  const std::size_t input = plan_.recursive_inputs[0];
  const auto is_empty = [&](const Atom& atom) { return atom.relation != input && inputs[atom.relation]->size() == 0; };
  if (!preconditions_hold(inputs) || std::ranges::any_of(plan_.whole.query.atoms, is_empty)) return std::nullopt;
  inputs[input] = &relation(input).recent();
  const JoinPlan& join = runner_of(0).plan(inputs, out).join;
  tail_indexes_ = whole_indexes(join, inputs);
  return bind_join(database_.context(), plan_.whole.query, join, sources_of(&root, tail_indexes_), &out);
}

void throw_division_by_zero(const Program& program, const Rule& rule) {
  const std::string message =
      fmt::format("division by zero in a rule for '{}'; add a condition that rules out a zero divisor", rule.origin);
  throw ProgramError(program.schema.sources->render(rule.location, "error", in_instance(message, rule.instance)));
}

void check_divisions(Database& database, const Rule& rule) {
  for (const Rule& check : division_checks(rule)) {
    const RuleQuery query = rule_query(database.program(), check, false);
    if (evaluate_query(database.context(), query.query, database.inputs(query), {})->size() != 0)
      throw_division_by_zero(database.program(), rule);
  }
}

}  // namespace xlog
