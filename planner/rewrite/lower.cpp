#include "planner/rewrite/lower.hpp"

#include "planner/ir/expressions.hpp"
#include "planner/ir/order_dependence.hpp"
#include "planner/rewrite/closure_readers.hpp"
#include "planner/rewrite/copies.hpp"
#include "planner/rewrite/equal_strata.hpp"
#include "planner/rewrite/hidden_closures.hpp"
#include "planner/rewrite/hub_links.hpp"
#include "planner/rewrite/linear.hpp"
#include "planner/rewrite/liveness.hpp"
#include "planner/rewrite/magic_sets.hpp"
#include "planner/rewrite/nearest_witness.hpp"
#include "planner/rewrite/pair_views.hpp"
#include "planner/rewrite/range_aggregates.hpp"
#include "planner/rewrite/recursion/growing_sums.hpp"
#include "planner/rewrite/recursion/recursions.hpp"
#include "planner/rewrite/relation_rewrites.hpp"
#include "planner/rewrite/rule_lowering.hpp"
#include "planner/rewrite/shared_joins.hpp"
#include "planner/rewrite/stratify.hpp"
#include "planner/rewrite/subsumed_rows.hpp"
#include "planner/rewrite/walk.hpp"

namespace xlog {
namespace {

using namespace lowering;

std::vector<RelationId> results_of(const Schema& schema, std::size_t declared, const CompileOptions& options) {
  std::vector<RelationId> results;
  for (RelationId id = 0; options.keep_all_relations && id < declared; ++id) results.push_back(id);
  for (const Directive& directive : schema.directives) {
    if (directive.action != Directive::Action::Input) results.push_back(directive.relation);
  }
  return results;
}

void take_rules(Workspace& workspace, std::vector<checked::Rule> rules, const std::vector<bool>& needed) {
  const Schema& schema = workspace.program.schema;
  for (const Directive& directive : schema.directives) {
    if (directive.action == Directive::Action::Input) workspace.drafts[directive.relation].has_input = true;
  }
  for (checked::Rule& rule : rules) {
    if (!needed[rule.head.relation]) continue;
    for_each_expression_of_rule(rule, [&](Expression& expression) {
      workspace.forges_ids = workspace.forges_ids || forges_ids(expression);
      for (const Kind kind : {Kind::Symbol, Kind::Record}) {
        if (workspace.forges_ids || reveals_ids(schema, expression, kind)) workspace.ordered_ids.insert(kind);
      }
    });
    Draft& draft = workspace.drafts[rule.head.relation];
    (rule.dominating ? draft.subsumptions : draft.rules).push_back(std::move(rule));
  }
}

// Leaves `id` a plain copy of the relation that it returns.
RelationId divert_and_copy(Workspace& workspace, RelationId id) {
  const RelationId source = workspace.divert(id, "all");
  checked::Rule& copy = workspace.drafts[id].rules.emplace_back(workspace.blank_rule(id));
  copy.body.atoms = {{source, copy.head.arguments}};
  return source;
}

RelationId lower_choice(Workspace& workspace, RelationId id, std::vector<std::vector<std::uint32_t>> domains) {
  const RelationId candidates = workspace.divert(id, "candidates");
  workspace.relation(candidates).is_chosen_from = true;
  workspace.relation(id).host = {.action = HostStep::Action::Choose,
                                 .source = candidates,
                                 .domains = std::move(domains),
                                 .location = workspace.relation(id).location,
                                 .origin = workspace.origin_name(id)};
  return candidates;
}

// A derived row passes through the head's aggregates, the choice, and then a lattice, or the equivalence and
// subsumption. So the rewrites go backwards, and each hands the rules on to the relation that feeds it.
void rewrite_relations(Workspace& workspace, const std::vector<checked::Relation>& declared,
                       const std::vector<bool>& needed) {
  std::vector<RelationId> fed(declared.size());
  std::vector<RelationId> equivalences;
  for (RelationId id = 0; id < declared.size(); ++id) {
    fed[id] = id;
    if (!needed[id]) continue;
    project_uncounted_wildcards(workspace, id);
    if (declared[id].equivalence) equivalences.push_back(id);
    if (!declared[id].joins.empty()) {
      fed[id] = lower_lattice(workspace, id, declared[id].joins);
      continue;
    }
    if (workspace.drafts[id].subsumptions.empty()) continue;
    const bool is_layered = !declared[id].choice_domains.empty() || has_head_aggregate(workspace.drafts[id]);
    lower_subsumption(workspace, id, !is_layered && !declared[id].equivalence);
    if (declared[id].equivalence || (!is_layered && !erases_through_steps(workspace.drafts[id]))) continue;
    fed[id] = divert_and_copy(workspace, id);
    workspace.drafts[id].unerased = fed[id];
  }
  const std::vector<RelationId> links = lower_equivalences(workspace, equivalences);
  for (std::size_t i = 0; i < links.size(); ++i) fed[equivalences[i]] = links[i];
  for (RelationId id = 0; id < declared.size(); ++id) {
    if (!needed[id]) continue;
    if (!declared[id].choice_domains.empty()) fed[id] = lower_choice(workspace, fed[id], declared[id].choice_domains);
    if (has_head_aggregate(workspace.drafts[fed[id]])) lower_head_aggregates(workspace, fed[id]);
  }
}

void lower_rules(Workspace& workspace) {
  const std::size_t relations = workspace.drafts.size();
  for (RelationId id = 0; id < relations; ++id) {
    for (const checked::Rule& rule : workspace.drafts[id].rules) RuleLowering(workspace, rule).run(false);
    for (const checked::Rule& rule : workspace.drafts[id].subsumptions) RuleLowering(workspace, rule).run(true);
  }
}

// Keeps only what the results need.
void schedule(Program& program, const std::vector<RelationId>& results) {
  program.strata = {{.stages = {results}}};
  stratify(program);
  const std::vector<bool> live = live_relations(program);
  std::erase_if(program.rules, [&](const Rule& rule) { return !live[rule.head.relation]; });
  for (RelationId id = 0; id < live.size(); ++id) {
    if (!live[id]) program.relations[id].host.reset();
  }
  mark_plain_rounds(program);
}

}  // namespace

Program lower(checked::Program program, const CompileOptions& options, Diagnostics& diagnostics) {
  const Graph graph = dependencies(program);
  const StrongComponents groups = graph.components();
  check_head_aggregates(program, diagnostics);
  fold_rules(program);
  std::vector<Recursion> recursions;
  if (!diagnostics.failed()) recursions = classify_cycles(program, graph, groups, diagnostics);
  const std::size_t declared = program.relations.size();
  std::vector<bool> needed = graph.reachable(results_of(program.schema, declared, options));
  std::erase_if(recursions, [&](const Recursion& recursion) { return !needed[recursion.members.begin()->first]; });

  Workspace workspace(std::move(program.schema), diagnostics);
  workspace.known_ids = program.known_ids;
  if (diagnostics.failed()) return std::move(workspace.program);
  for (RelationId id = 0; id < program.relations.size(); ++id) {
    workspace.declare(program.relations[id], groups.component[id]);
  }
  const auto has_lattice = [](const checked::Relation& relation) { return !relation.joins.empty(); };
  if (options.host_makes_ids || std::ranges::any_of(program.relations, has_lattice))
    workspace.ordered_ids = {Kind::Symbol, Kind::Record};
  take_rules(workspace, std::move(program.rules), needed);
  rewrite_recursions(workspace, recursions, results_of(workspace.program.schema, declared, options), program.relations);
  needed.resize(program.relations.size(), true);
  rewrite_relations(workspace, program.relations, needed);
  lower_rules(workspace);
  finish_growing_sums(workspace);
  merge_copies(workspace);
  std::vector<RelationId> results = results_of(workspace.program.schema, declared, options);
  for (RelationId id = 0; id < workspace.drafts.size(); ++id) {
    if (workspace.relation(id).fault) results.push_back(id);
  }
  schedule(workspace.program, results);
  if (negate_subsumed_rows(workspace)) schedule(workspace.program, results);
  if (skip_copies(workspace, results)) schedule(workspace.program, results);
  if (skip_filters(workspace)) schedule(workspace.program, results);
  if (split_by_constants(workspace)) schedule(workspace.program, results);
  if (mirror_steps(workspace)) schedule(workspace.program, results);
  if (link_through_hubs(workspace)) schedule(workspace.program, results);
  if (bound_by_nearest_witnesses(workspace, results)) schedule(workspace.program, results);
  if (answer_from_steps(workspace, results)) schedule(workspace.program, results);
  if (unfold_pair_views(workspace, results)) schedule(workspace.program, results);
  if (apply_magic_sets(workspace, results)) schedule(workspace.program, results);
  if (make_squares_linear(workspace)) schedule(workspace.program, results);
  if (merge_equal_strata(workspace, results)) schedule(workspace.program, results);
  if (share_joins(workspace)) schedule(workspace.program, results);
  if (options.inlines_ranges && inline_range_aggregates(workspace)) schedule(workspace.program, results);
  std::ranges::stable_sort(workspace.program.rules, {}, &Rule::location);
  return std::move(workspace.program);
}

}  // namespace xlog
