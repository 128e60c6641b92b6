#include "planner/plan/streamed_level.hpp"

#include <algorithm>

#include "planner/plan/label_sum.hpp"
#include "planner/plan/literals.hpp"
#include "planner/plan/split.hpp"

namespace xlog {
namespace {

bool reads_bitmaps(const JoinPlan& join, std::span<const InputProfile> inputs) {
  return join.head_bits != no_register || join.drops_words || inputs[join.readers[0].input].bitmap_column ||
         std::ranges::any_of(join.readers, [](const Reader& reader) { return reader.index.is_bitmap; });
}

template <class Literal>
void keep_where(std::vector<Literal>& literals, const std::vector<bool>& flags, bool wanted) {
  std::vector<Literal> kept;
  for (std::size_t i = 0; i < literals.size(); ++i) {
    if (flags[i] == wanted) kept.push_back(std::move(literals[i]));
  }
  literals = std::move(kept);
}

// The level's variable is not among them.
std::vector<bool> bound_above(const JoinProgress& progress, VariableId own) {
  std::vector<bool> bound(progress.registers.size());
  for (VariableId v = 0; v < bound.size(); ++v) bound[v] = v != own && progress.registers[v] != no_register;
  return bound;
}

// All that a binding is known to satisfy when it is postponed. The atoms are only known to match one by one.
Query checked_above(const Query& query, const Order& order, const StreamedLevel& streamed,
                    const std::vector<bool>& bound) {
  Query above{.conditions = query.conditions, .variables = query.variables, .summaries = query.summaries};
  keep_where(above.conditions, streamed.progress.conditions, true);
  std::erase_if(above.conditions, [&](const Condition& condition) { return !all_bound(condition, bound); });
  for (const Move& move : std::span(order).first(streamed.level)) {
    for (const std::size_t a : move.atoms) {
      for (Term& term : above.atoms.emplace_back(query.atoms[a]).terms) {
        if (term.is_variable() && !bound[term.id()]) term = Term::variable(above.variables++);
      }
    }
  }
  return above;
}

// By the estimated lengths of their ranges.
Columns sides_of(const JoinPlan& join, const Level& level, std::span<const InputProfile> inputs) {
  Columns sides = first_columns(level.accesses);
  if (sides.size() == 2) return sides;
  std::ranges::stable_sort(sides, {}, [&](std::uint32_t side) {
    const Access& access = join.accesses[level.first_access + side];
    const Reader& reader = join.readers[access.reader];
    Columns above(reader.index.order.begin(), reader.index.order.begin() + access.prefix);
    std::ranges::sort(above);
    return inputs[reader.input].cardinality->keys(above).fan_out;
  });
  return sides;
}

bool reads_matches(const StreamPlan& plan, VariableId own) {
  const std::vector<std::uint32_t> uses = plan.rest.occurrences();
  return plan.rest.visits_every_binding() || uses[own] != 0 ||
         std::ranges::any_of(plan.labels, [&](const StreamPlan::Label& label) {
           return label.term.id() == own || uses[label.term.id()] != 0 ||
                  std::ranges::count(plan.labels, label.term, &StreamPlan::Label::term) > 1;
         });
}

}  // namespace

std::optional<StreamedLevel> choose_streamed_level(const Query& query, const Order& order, const JoinPlan& join,
                                                   std::span<const InputProfile> inputs,
                                                   const CostModel::Streams& model) {
  if (order.size() < 2 || model.least_work == CostModel::never || reads_bitmaps(join, inputs)) return std::nullopt;
  std::optional<StreamedLevel> best;
  double bindings = 1;
  // Below the deciding levels, the first match of one binding spares the join all the others.
  for (std::uint32_t level = 1; level < order.size() && level <= join.deciding_levels; ++level) {
    const Move& move = order[level];
    const double range = move.work / static_cast<double>(move.atoms.size());
    const double work = bindings * move.work;
    const bool is_counted = level + 1 == order.size() && (join.levels[level].counts || level == join.deciding_levels);
    // Listing finds each match twice. That does not pay for a mere filter, which most candidates may pass.
    const auto has_prefix = [](const Access& access) { return access.prefix != 0; };
    const bool may_list =
        level < join.deciding_levels &&
        std::ranges::all_of(std::span(join.accesses).subspan(join.levels[level].first_access, move.atoms.size()),
                            has_prefix);
    if (move.atoms.size() >= 2 && move.atoms.size() <= StreamedLevel::most_sides && range >= model.least_mean_range &&
        (is_counted || may_list) && (!best || work > best->work_per_root))
      best = {level, {}, bindings, work};
    bindings *= move.bindings;
  }
  if (!best) return best;
  best->sides = sides_of(join, join.levels[best->level], inputs);
  best->progress = progress_at(query, order, inputs, best->level);
  best->is_whole_join = best->level == 1 && std::ranges::all_of(std::span(order).subspan(2), [&](const Move& move) {
                          return move.atoms.size() == 1 && std::ranges::count(order[1].atoms, move.atoms[0]) != 0;
                        });
  return best;
}

StreamPlan plan_streams(const Query& query, const Order& order, const StreamedLevel& streamed,
                        std::array<bool, 2> repeats, RelationId root) {
  const Move& move = order[streamed.level];
  const VariableId own = move.variables[0];
  const std::vector<bool> bound = bound_above(streamed.progress, own);
  StreamPlan plan{.bindings = checked_above(query, order, streamed, bound), .rest = query};
  Query& rest = plan.rest;

  std::vector<bool> finished = streamed.progress.atoms;
  for (std::uint32_t side = 0; side < 2; ++side) {
    const std::size_t atom = move.atoms[streamed.sides[side]];
    if (repeats[side] || finished[atom]) continue;
    finished[atom] = true;
    const std::vector<Term>& terms = query.atoms[atom].terms;
    const auto key = static_cast<std::uint32_t>(std::ranges::find(terms, Term::variable(own)) - terms.begin());
    for (std::uint32_t c = 0; c < terms.size(); ++c) {
      if (c != key && terms[c].is_variable() && !bound[terms[c].id()]) plan.labels.push_back({side, c, terms[c]});
    }
  }
  keep_where(rest.atoms, finished, false);
  keep_where(rest.negations, streamed.progress.negations, false);
  keep_where(rest.conditions, streamed.progress.conditions, false);

  std::vector<Term> found;
  if (!reads_matches(plan, own)) {
    plan.yield = StreamPlan::Yield::Counts;
    plan.labels.clear();
    found = {Term::variable(rest.variables++)};
    multiply_sums(rest, found[0].id());
  } else if (found = sum_labels(plan, bound, own); found.empty()) {
    found = {Term::variable(own)};
    for (const StreamPlan::Label& label : plan.labels) found.push_back(label.term);
  }
  if (plan.yield != StreamPlan::Yield::Matches) rest.conditions.insert(rest.conditions.begin(), is_not_zero(found[0]));

  const std::vector<std::uint32_t> uses = rest.occurrences();
  for (const Term term : listed(bound)) {
    if (uses[term.id()] != 0) plan.bindings.head.push_back(term);
  }
  found.insert(found.begin(), plan.bindings.head.begin(), plan.bindings.head.end());
  rest.root = rest.atoms.size();
  rest.atoms.push_back({root, found});
  // A label that is read at its place is bound by the root.
  std::erase_if(rest.uncounted, [&](VariableId v) { return mentions(found, v); });
  rest.stays_fused = true;
  return plan;
}

}  // namespace xlog
