#include "engine/eval/supplement_runner.hpp"

#include <algorithm>

namespace xlog {
namespace {

// Whether the query gives no more than so many rows. One that has far more is stopped early, by its work.
bool fills_within(double rows, QueryRunner& runner, const Inputs& inputs, Sink& sink, Effort& effort) {
  constexpr double steps_per_row = 24;
  constexpr double free_steps = 1 << 16;
  Effort limited = effort.part(steps_per_row * rows + free_steps);
  const bool is_whole = fill([&] { return runner.run(inputs, {sink, limited}); }).done();
  effort.add(limited);
  return is_whole && static_cast<double>(sink.collected()) <= rows;
}

}  // namespace

SupplementRunner::SupplementRunner(Context& context, Supplement plan, const Inputs& inputs)
    : context_(context),
      plan_(std::move(plan)),
      part_(context.backend(), context.head_bounds(plan_.part, inputs), no_rows()),
      from_part_(rooted_at(plan_.rest, plan_.rest.atoms[0].relation)),
      from_last_(rooted_at(plan_.rest, plan_.rest.atoms[1].relation)) {
  SinkPlan sink = plan_sink(plan_.part, {}, context.backend().model());
  sink.recursive = true;
  sink.passing_columns = {static_cast<std::uint32_t>(part_.bounds().size() - 1)};
  set_bounds(sink, part_.bounds(), context.backend().model());
  part_.open(sink, true, {});
}

QueryRunner SupplementRunner::rooted_at(Query query, std::size_t input) const {
  query.root = std::ranges::find(query.atoms, input, &Atom::relation) - query.atoms.begin();
  return {context_, std::move(query), true};
}

double SupplementRunner::most_rows(const Inputs& inputs) const {
  std::uint64_t largest = 1;
  for (const Atom& atom : plan_.part.atoms) largest = std::max(largest, inputs[atom.relation]->size());
  return context_.backend().model().supplements.most_share * static_cast<double>(largest);
}

// By a sample of the near input. Its rows merge less than all do, so the part has the benefit of some doubt.
bool SupplementRunner::looks_small(const Inputs& inputs, Effort& effort) const {
  constexpr double share = 1.0 / 64;
  constexpr double doubt = 2;
  Backend& backend = context_.backend();
  const IndexedRows& near = *inputs[plan_.near];
  IndexedRows sample(backend, near.bounds(), sample_entries(backend, near.rows(), share));
  Inputs sampled = inputs;
  sampled[plan_.near] = &sample;
  const double most = most_rows(inputs) * static_cast<double>(sample.size() + 1) / static_cast<double>(near.size() + 1);
  const std::unique_ptr<Sink> sink = make_part_sink(backend, plan_.part, part_.bounds(), 0);
  QueryRunner runner = rooted_at(plan_.part, plan_.near);
  return fills_within(doubt * most, runner, sampled, *sink, effort);
}

bool SupplementRunner::start(const Inputs& inputs, Effort& effort) {
  const auto is_empty = [&](const Atom& atom) { return inputs[atom.relation]->size() == 0; };
  if (std::ranges::any_of(plan_.part.atoms, is_empty) || !looks_small(inputs, effort)) return false;
  QueryRunner runner = rooted_at(plan_.part, plan_.near);
  if (!fills_within(most_rows(inputs), runner, inputs, part_.sink(), effort)) return false;
  part_.publish();
  return true;
}

bool SupplementRunner::advance(const Inputs& inputs, const Deltas& deltas, Effort& effort) {
  has_just_started_ = false;
  for (const auto& [input, delta] : deltas) {
    if (input == plan_.rest.atoms[1].relation) continue;
    auto runner = part_runners_.find(input);
    if (runner == part_runners_.end()) runner = part_runners_.emplace(input, rooted_at(plan_.part, input)).first;
    Inputs with_delta = inputs;
    with_delta[input] = delta;
    const Status status = fill([&] { return runner->second.run(with_delta, {part_.sink(), effort}); });
    XLOG_ASSERT(status.done());
  }
  part_.publish();
  return static_cast<double>(part_.size()) <= most_rows(inputs);
}

Status SupplementRunner::for_each_delta(Inputs inputs, const Deltas& deltas, const Visit& visit) {
  inputs.push_back(&part_.recent());
  const Status status = visit(from_part_, inputs);
  const auto delta = deltas.find(plan_.rest.atoms[1].relation);
  if (!status.done() || has_just_started_ || delta == deltas.end()) return status;
  inputs.back() = &part_;
  inputs[delta->first] = delta->second;
  return visit(from_last_, inputs);
}

std::uint64_t SupplementRunner::bytes() const {
  std::uint64_t bytes = part_.row_bytes() + from_part_.bytes() + from_last_.bytes();
  for (const auto& index : part_.index_bytes()) bytes += index.second;
  for (const auto& entry : part_runners_) bytes += entry.second.bytes();
  return bytes;
}

}  // namespace xlog
