#include "engine/eval/scc_bounds.hpp"
#include "planner/plan/wrapping.hpp"

#include <deque>
#include <set>

namespace xlog {
namespace {

constexpr std::uint32_t most_narrowed_growths = 8;

bool is_copied(const Query& query, std::size_t column) {
  const Term term = query.head[column];
  return term.is_variable() &&
         std::ranges::any_of(query.atoms, [&](const Atom& atom) { return mentions(atom.terms, term.id()); });
}

// As by an option of the analysis: it negates a finished relation as a whole, and that has a row on some rank.
bool is_switched_off(Database& database, const Scc& scc, const RuleQuery& rule) {
  return std::ranges::any_of(rule.query.negations, [&](const Atom& atom) {
    const RelationId id = rule.inputs[atom.relation];
    if (std::ranges::count(atom.terms, Term{}) != std::ssize(atom.terms) || scc.has(id)) return false;
    return database.spread(id) ? database.size(id) != 0
                               : database.is_resident({id}) && database.relation(id).size() != 0;
  });
}

}  // namespace

SccBounds::SccBounds(Database& database, const Scc& scc) : database_(database) {
  const auto is_mirror = [&](RelationId id) { return database.program().relations[id].mirrors_records; };
  if (std::ranges::any_of(scc.inputs(), is_mirror)) database.context().dictionary().settle();
  for (const RelationId id : growing_mirrors(database.program(), scc)) database.loosen_mirror(id);
  for (const Rule& rule : scc.rules) {
    RuleQuery query = rule_query(database.program(), rule);
    database.inputs(query);
    if (rule.erases || is_switched_off(database, scc, query)) continue;
    for (const RelationId id : query.inputs) readers_[id].push_back(rules_.size());
    queue_.push_back(rules_.size());
    rules_.push_back(std::move(query));
  }
  queued_.resize(rules_.size(), true);
  growths_.resize(rules_.size());
  for (const RelationId id : members_of(scc.stratum)) {
    bounds_[id] = database.relation(id).bounds();
    if (const auto& host = database.program().relations[id].host) hosted_[host->source].push_back(id);
  }
  for (const auto& entry : hosted_) changed(entry.first);
  infer();
  if (std::ranges::any_of(growths_, [](auto growths) { return growths > most_narrowed_growths; })) narrow();
}

void SccBounds::widen(RelationId id, const RowBounds& bounds) {
  if (bounds_.contains(id)) {
    xlog::widen(bounds_[id], bounds);
    const HostStep& step = *database_.program().relations[id].host;  // NOLINT(bugprone-unchecked-optional-access)
    const Bounds spare = needs_host(step.expression.op) ? database_.made_ids(step.expression.kind) : Bounds::all();
    if (step.action == HostStep::Action::Evaluate) bounds_[id].back() = bounds_[id].back() | spare;
    xlog::widen(bounds_[id], from_host(id));
  }
  std::ranges::fill(growths_, 0);
  changed(id);
}

void SccBounds::infer() {
  for (; !queue_.empty(); queue_.pop_front()) {
    queued_[queue_.front()] = false;
    apply(queue_.front());
  }
}

const RowBounds& SccBounds::of(RelationId id) const {
  const auto member = bounds_.find(id);
  return member != bounds_.end() ? member->second : database_.relation(id).bounds();
}

RowBounds SccBounds::derived_by(const RuleQuery& rule) const {
  return head_bounds(rule.query, database_.context().known_bounds(
                                     [&](std::size_t input) -> const RowBounds& { return of(rule.inputs[input]); }));
}

void SccBounds::apply(std::size_t r) {
  const RuleQuery& rule = rules_[r];
  RowBounds& bounds = bounds_[rule.rule->head.relation];
  const RowBounds before = bounds;
  xlog::widen(bounds, derived_by(rule));
  if (bounds == before) return;
  // Copying reaches its fixpoint soon, but arithmetic may creep for ever.
  if (!rule.query.conditions.empty() && ++growths_[r] > 3)
    widen_interval(rule, before, growths_[r] > most_narrowed_growths);
  if (growths_[r] > 1024) widen_copied(rule, bounds);
  changed(rule.rule->head.relation);
}

// Interval widening, so that the inference ends: each end that grew jumps to its extreme. Unless that is `for_good`,
// one step of narrowing keeps only what the rule's own conditions then allow.
void SccBounds::widen_interval(const RuleQuery& rule, const RowBounds& before, bool for_good) {
  RowBounds& bounds = bounds_[rule.rule->head.relation];
  RowBounds reached = bounds;
  for (std::size_t c = 0; c < bounds.size(); ++c) {
    if (!rule.query.head[c].is_variable() || is_copied(rule.query, c)) continue;
    if (bounds[c].low != before[c].low) bounds[c].low = 0;
    if (bounds[c].high != before[c].high) bounds[c].high = ~Value{0};
  }
  if (for_good) return;
  xlog::widen(reached, derived_by(rule));
  bounds = reached;
}

// A condition can make a copied column creep too, as in `node(x), x = y + 1`. It ends within its atom's bounds,
// but those may be far wider than a short creep would come to.
void SccBounds::widen_copied(RuleQuery rule, RowBounds& bounds) const {
  rule.query.conditions.clear();
  const RowBounds unfiltered = derived_by(rule);
  for (std::size_t c = 0; c < bounds.size(); ++c) {
    if (is_copied(rule.query, c)) bounds[c] = bounds[c] | unfiltered[c];
  }
}

// A counter that goes round several relations is widened for good before it meets the condition that ends it. What the
// rules derive from bounds that hold is again a bound.
void SccBounds::narrow() {
  std::map<RelationId, std::vector<const RuleQuery*>> rules;
  for (const RuleQuery& rule : rules_) rules[rule.rule->head.relation].push_back(&rule);
  for (int pass = 0; pass < 2; ++pass) {
    for (const auto& [id, deriving] : rules) {
      if (database_.program().relations[id].host) continue;
      RowBounds bounds = database_.relation(id).bounds();
      for (const RuleQuery* rule : deriving) xlog::widen(bounds, derived_by(*rule));
      bounds_[id] = std::move(bounds);
    }
  }
}

void SccBounds::changed(RelationId id) {
  for (const std::size_t r : readers_[id]) {
    if (!queued_[r]) queue_.push_back(r);
    queued_[r] = true;
  }
  const auto hosted = hosted_.find(id);
  if (hosted == hosted_.end()) return;
  for (const RelationId host : hosted->second) {
    const RowBounds before = bounds_[host];
    xlog::widen(bounds_[host], from_host(host));
    if (bounds_[host] != before) changed(host);
  }
}

// The host sees values, where the source may hold dense ids.
RowBounds SccBounds::from_host(RelationId host) const {
  const HostStep& step = *database_.program().relations[host].host;  // NOLINT(bugprone-unchecked-optional-access)
  RowBounds bounds = database_.decoded_bounds(step.source, of(step.source));
  if (step.action == HostStep::Action::Equivalence || step.action == HostStep::Action::StrongComponents)
    bounds[0] = bounds[1] = bounds[0] | bounds[1];
  if (step.action == HostStep::Action::Lattice) {
    std::size_t column = bounds.size() - step.expression.operands.size();
    for (const Expression& join : step.expression.operands) bounds[column++] = database_.made_ids(join.kind);
    bounds.push_back({0, 1});
  }
  if (step.action != HostStep::Action::Evaluate) return bounds;
  bounds.push_back(bounds_.at(host).back());
  return bounds.back().empty() ? RowBounds(bounds.size()) : bounds;
}

std::vector<RelationId> growing_mirrors(const Program& program, const Scc& scc) {
  std::vector<RelationId> mirrors =
      has_host_step(program, scc.stratum) || reads_own_records(program, scc) ? scc.inputs() : std::vector<RelationId>{};
  std::erase_if(mirrors, [&](RelationId id) { return !program.relations[id].mirrors_records; });
  return mirrors;
}

Scc with_bounds(Database& database, Scc scc) {
  const Program& program = database.program();
  const bool aggregates = std::ranges::any_of(members_of(scc.stratum),
                                              [&](RelationId id) { return !program.relations[id].aggregates.empty(); });
  scc.bounds = SccBounds(database, scc).bounds();
  const KnownBounds facts = database.context().known_bounds(
      [&](std::size_t id) -> const RowBounds& { return database.relation(id).bounds(); });
  if (!aggregates || !scc.stratum.recursive || scc.stratum.plain_rounds) return scc;
  const bool has_ordered_steps = has_host_step(program, scc.stratum) || reads_own_records(program, scc);
  scc.may_wrap = !has_ordered_steps && may_wrap(program, scc, facts);
  scc.stratum.plain_rounds = has_ordered_steps || scc.may_wrap;
  return scc;
}

}  // namespace xlog
