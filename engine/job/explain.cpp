#include "engine/job/explain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "engine/eval/evaluate.hpp"
#include "engine/eval/scc_bounds.hpp"
#include "engine/partition/best_values.hpp"
#include "engine/partition/describe.hpp"
#include "planner/ir/print.hpp"
#include "planner/plan/bit_matrix.hpp"
#include "planner/plan/body_shape.hpp"
#include "planner/plan/equal_sets.hpp"
#include "planner/plan/holders.hpp"
#include "planner/plan/supplement.hpp"
#include "planner/rewrite/recursion/counter.hpp"

namespace xlog {
namespace {

using DescribedRule = PlanDescription::Rule;

std::vector<std::string> variable_names(const Rule& rule, std::span<const VariableId> variables) {
  std::vector<std::string> names;
  for (const VariableId v : variables) {
    if (v < rule.variables.size())
      names.push_back(rule.variables[v].empty() ? fmt::format("${}", v) : rule.variables[v]);
  }
  return names;
}

std::string shape_name(const Query& query) {
  if (query.atoms.empty()) return "no atom to read";
  if (query.atoms.size() == 1) return query.conditions.empty() && query.negations.empty() ? "projection" : "selection";
  const BodyShape shape = body_shape(query);
  return fmt::format("{} of {} atoms",
                     shape.cyclic      ? "cyclic join"
                     : shape.connected ? "acyclic join"
                                       : "cross product",
                     query.atoms.size());
}

// For a cyclic body whose joined variables form a well-known graph.
std::optional<std::string> motif_name(const Query& query) {
  std::map<VariableId, std::set<VariableId>> neighbours;
  const Holders holders(query);
  for (const Atom& atom : query.atoms) {
    for_each_variable(atom.terms, [&](VariableId a) {
      for_each_variable(atom.terms, [&](VariableId b) {
        if (a != b && holders.atoms(a).size() > 1 && holders.atoms(b).size() > 1) neighbours[a].insert(b);
      });
    });
  }
  const auto all_have = [&](std::size_t degree) {
    return std::ranges::all_of(neighbours, [&](const auto& entry) { return entry.second.size() == degree; });
  };
  const std::size_t nodes = neighbours.size();
  if (!body_shape(query).cyclic) return std::nullopt;
  if (all_have(nodes - 1)) return nodes == 3 ? "triangle" : fmt::format("{}-clique", nodes);
  return nodes == 4 && all_have(2) ? std::optional("4-cycle") : std::nullopt;
}

const char* method_of(Operator op) {
  switch (op) {
    case Operator::Join:
    case Operator::Pairwise: return "the general join, through indexes";
    case Operator::Wcoj: return "the general join, with intersections";
    case Operator::SortedRuns: return "rounds into sorted runs";
    case Operator::SparseDelta: return "rounds into a hash set";
    case Operator::DenseDelta: return "rounds into a bit matrix";
    case Operator::LabelSearch:
      return "a search in order of value or along acyclic steps, or components where symmetric steps copy it, without "
             "rounds";
    case Operator::SearchClosure: return "a breadth-first search from each source, without rounds";
    case Operator::BitClosure: return "rows of bits flow along the graph, without rounds";
    default: return "";
  }
}

// The first is the plan's, and the others are its fallbacks.
void set_operators(DescribedRule& rule, const std::vector<Operator>& operators) {
  rule.operator_name = name_of(operators[0]);
  rule.tuned = operators[0] == Operator::TunedWcoj;
  rule.fallbacks.clear();
  for (const Operator op : operators) {
    if (name_of(op) != rule.operator_name && std::ranges::count(rule.fallbacks, name_of(op)) == 0)
      rule.fallbacks.emplace_back(name_of(op));
  }
}

class Explainer {
 public:
  Explainer(const Program& source, Database& database, PlanDescription plan)
      : source_(source), database_(database), model_(database.backend().model()), plan_(std::move(plan)) {}

  PlanDescription run() {
    plan_.sources = source_.schema.sources;
    const std::vector<Scc> written = sccs_of(source_);
    std::vector<Scc> encoded = sccs_of(database_.program());
    for (std::size_t s = 0; s < encoded.size(); ++s) {
      const bool derives = derives_rows(source_, written[s]);
      for (const RelationId id : members_of(written[s].stratum)) {
        if (!derives || database_.size(id) != 0) plan_.inputs.push_back({name(id), database_.size(id)});
      }
      if (!derives) continue;
      plan_.strata.push_back(written[s].stratum.loop
                                 ? describe_loop(encoded[s], written[s])
                                 : describe_scc(with_bounds(database_, std::move(encoded[s])), written[s]));
      plan_.strata.back().number = plan_.strata.size();
    }
    return std::move(plan_);
  }

 private:
  const std::string& name(RelationId id) const { return source_.relations[id].name; }
  bool is_guessed(RelationId id) const { return guesses_.contains(id) || source_.relations[id].mirrors_records; }

  double rows_of(RelationId id) const {
    return guesses_.contains(id) ? guesses_.at(id).rows() : static_cast<double>(database_.size(id));
  }

  void guess_size(RelationId id, const Scc& scc) {
    const std::optional<HostStep>& host = source_.relations[id].host;
    double rows = std::max(rows_of(id), host ? rows_of(host->source) : 1);
    for (const Rule& rule : scc.rules) {
      for (const Atom& atom : rule.atoms) rows = std::max(rows, rule.head.relation == id ? rows_of(atom.relation) : 0);
    }
    guesses_.try_emplace(id, rows, scc.bounds.at(id), nullptr);
  }

  // The first pass only finds what an iteration hands on to the next.
  PlanDescription::Stratum describe_loop(const Scc& loop, const Scc& written) {
    const RelationId counter = *loop.stratum.loop;
    const std::vector<RelationId> members = members_of(loop.stratum);
    PlanDescription::Stratum result;
    const std::vector<RelationId> inputs = loop.inputs();
    for (const RelationId id : inputs) {
      if (std::ranges::count(members, id) == 0) lasting_.insert(id);
    }
    for (int pass = 0; pass < 2; ++pass) {
      result = {.recursive = true, .iterated = true};
      for (const RelationId id : members) guess_loop_part(id);
      for (std::size_t s = 0; s < loop.body.size(); ++s) {
        Scc step = loop.body[s];
        if (source_.relations[step.first()].loop) continue;
        for (Rule& rule : step.rules) rule = lowering::at_some_iteration(std::move(rule), counter);
        for (const RelationId id : members_of(step.stratum)) guesses_.erase(id);
        std::ranges::move(describe_scc(with_bounds(database_, std::move(step)), written.body[s]).rules,
                          std::back_inserter(result.rules));
      }
    }
    lasting_.clear();
    result.division =
        fmt::format("these rules run in order for each value of {}, and are divided as any others are", name(counter));
    for (const RelationId id : members) {
      guess_loop_part(id);
      result.relations.push_back(name(id));
    }
    return result;
  }

  void guess_loop_part(RelationId id) {
    const std::optional<LoopPart>& part = source_.relations[id].loop;
    if (!part) return;
    const RowBounds bounds = id == part->counter ? RowBounds{Bounds::all()} : database_.relation(part->source).bounds();
    guesses_.erase(id);
    guesses_.try_emplace(id, id == part->counter ? 1 : std::max(1.0, rows_of(part->source)), bounds, nullptr);
    database_.set(id, bounds, no_rows());
  }

  // `written` has the same rules before dense ids replaced their constants.
  PlanDescription::Stratum describe_scc(const Scc& scc, const Scc& written) {
    const bool known = std::ranges::none_of(scc.inputs(), [&](RelationId id) { return is_guessed(id); });
    std::unique_ptr<ClosureOperator> closure;
    const SccPlan plan =
        known ? plan_on(database_, scc, &closure)
              : plan_scc(database_.program(), scc, {[&](RelationId id) { return database_.size(id); }}, model_);
    const bool keeps_best_values = with_best_values(database_, scc).has_value();
    for (const RelationId id : members_of(scc.stratum)) guess_size(id, scc);
    PlanDescription::Stratum result{.recursive = scc.stratum.recursive,
                                    .division = describe_partitioning(database_.program(), scc)};
    for (const RelationId id : members_of(scc.stratum)) {
      const MemberPlan& member = *std::ranges::lower_bound(plan.members, id, {}, &MemberPlan::id);
      result.relations.push_back(name(id));
      if (const auto& host = source_.relations[id].host) result.rules.push_back(describe_host_step(id, *host));
      for (const auto* rules : {&member.rules, &member.erasers}) {
        for (const RulePlan& rule : *rules) {
          DescribedRule& described =
              result.rules.emplace_back(describe_text(written.rules[rule.whole.rule - scc.rules.data()]));
          describe_rule(plan, member, rule, known, described);
          if (keeps_best_values) describe_best_values(described);
        }
      }
    }
    for (const auto& [id, bounds] : scc.bounds) {
      database_.set(id, bounds, no_rows());
      if (plan.closure && !plan.closure->closure->labels) closures_.insert(id);
    }
    return result;
  }

  static void describe_best_values(DescribedRule& rule) {
    rule.method = "the best values first, as a min or a max, and then the rows that have them";
    set_operators(rule, {Operator::LabelSearch, Operator::FusedAggregate, Operator::Unfused, Operator::Scan,
                         Operator::Join, Operator::Pairwise, Operator::Wcoj, Operator::SparseDelta,
                         Operator::DenseDelta, Operator::SortedRuns, Operator::SearchClosure, Operator::BitClosure});
  }

  DescribedRule describe_host_step(RelationId id, const HostStep& step) const {
    DescribedRule result{step.location, name(id) + " = " + to_string(source_, step), name(id), {name(step.source)}};
    result.operator_name = name_of(Operator::Host);
    result.backend = "cpu";
    const auto say = [&](const char* pattern, const char* method, const char* reason) {
      result.pattern = pattern;
      result.method = method;
      if (plan_.backend != "cpu") result.reasons.push_back(fmt::format("not on the GPU: {}", reason));
    };
    switch (step.action) {
      case HostStep::Action::Evaluate:
        say("functor or record", "once for each distinct row of arguments",
            "strings, records and libraries are on the host");
        break;
      case HostStep::Action::Equivalence:
        say("equivalence", "a union-find", "the union-find is on the host in a recursion, and over sparse values");
        break;
      case HostStep::Action::StrongComponents:
        say("pairs that reach each other", "Tarjan's strong components, in place of the closure",
            "the search is depth first");
        break;
      case HostStep::Action::Lattice: say("lattice", "least upper bounds", "their functors are on the host"); break;
      case HostStep::Action::Choose:
        say("choice", "the candidates in sorted order", "each choice depends on those before");
    }
    return result;
  }

  DescribedRule describe_text(const Rule& rule) const {
    DescribedRule result{rule.location, to_string(source_, rule), name(rule.head.relation)};
    result.backend = plan_.backend;
    for (const Atom& atom : rule.atoms) result.reads.push_back(name(atom.relation));
    for (std::size_t n = 0; n < rule.negations.size(); ++n) {
      const bool is_range = std::ranges::count(rule.ranges, n, &RangeAggregate::negation) != 0;
      (is_range ? result.reads : result.negates).push_back(name(rule.negations[n].relation));
    }
    return result;
  }

  void describe_rule(const SccPlan& plan, const MemberPlan& member, const RulePlan& rule, bool known,
                     DescribedRule& result) {
    if (rule.recursive_inputs.empty()) {
      const RuleQuery* query = &rule.whole;
      if (plan.closure) query = &*std::ranges::find(plan.closure->closure->seeds, query->rule, &RuleQuery::rule);
      describe_join(*query, result);
    } else if (plan.closure) {
      describe_closure(*plan.closure, member.id, result);
    } else {
      describe_rounds(member, rule, known, result);
      result.reasons.push_back("no closure operator: " + plan.no_closure);
      if (plan.may_be_closure) {
        result.reasons.back() += ", unless its other columns turn out to have few values";
        result.fallbacks.insert(result.fallbacks.end(),
                                {name_of(Operator::BitClosure), name_of(Operator::SearchClosure)});
      }
    }
    if (plan.closure && plan.closure->closure->labels) {
      if (rule.recursive_inputs.empty()) result.method = "its rows start the search";
      return set_operators(result, plan.closure->operators);
    }
    if (!rule.op) return;
    const bool joins = rule.recursive_inputs.empty() && rule.whole.query.atoms.size() > 1;
    result.pattern += member.sink.merge == MergeRule::GrowingSum ? ", summed over the rounds" : ", aggregated";
    result.method =
        fmt::format("each match{} {}", joins ? fmt::format(" of {} ({})", result.operator_name, result.method) : "",
                    rule.op == Operator::Unfused ? "is stored first" : "goes straight to its group");
    set_operators(result, {*rule.op});
  }

  void describe_closure(const ClosurePlan& plan, RelationId id, DescribedRule& result) const {
    const Closure& closure = *plan.closure;
    const Closure::Member& member = *std::ranges::find(closure.members, id, &Closure::Member::id);
    const auto columns = [&](const Columns& picked) {
      std::vector<std::string> names;
      for (const std::uint32_t c : picked) names.push_back(source_.relations[id].columns[c].name);
      return fmt::format("({})", fmt::join(names, ", "));
    };
    result.pattern = member.source.empty() ? fmt::format("closure over {} from one source", columns(member.state))
                                           : fmt::format("closure over {} that carries {}", columns(member.state),
                                                         columns(member.source));
    if (closure.labels) result.pattern += ", with a best value";
    if (closure.steps.empty()) result.pattern += ", made linear";
    if (closure.guard) result.pattern += ", with a filter on what it carries";
    set_operators(result, plan.operators);
    result.method = method_of(plan.operators[0]);
  }

  void describe_rounds(const MemberPlan& member, const RulePlan& rule, bool known, DescribedRule& result) {
    result.pattern = rule.whole.rule->erases             ? "subsumption"
                     : rule.recursive_inputs.size() == 1 ? "linear recursion"
                                                         : "non-linear recursion";
    if (rule.whole.query.atoms.size() > 1) result.pattern += ", " + shape_name(rule.whole.query);
    // Inputs that are yet to be derived may have tighter bounds than can be inferred.
    SinkPlan tight = member.sink;
    if (!known) set_bounds(tight, RowBounds(tight.bounds.size(), {0, 0}), model_);
    std::vector<Operator> forms = member.sink.forms;
    forms.insert(forms.end(), tight.forms.begin(), tight.forms.end());
    set_operators(result, forms);
    result.method = method_of(forms[0]);
    RuleQuery delta = rule.whole;
    for (const std::size_t input : rule.recursive_inputs) delta.inputs.push_back(rule.whole.inputs[input]);
    for (const std::size_t input : rule.erasable_inputs) delta.inputs.push_back(rule.whole.inputs[input]);
    for (std::size_t r = 0; r < rule.recursive_inputs.size(); ++r) {
      delta.query = rule.delta_query(r);
      result.orders.push_back(describe_order(delta, plan_of(delta, true)));
      result.orders.back().supplement =
          rule.may_supplement && model_.supplements.least_work != CostModel::never &&
          find_supplement(rule.whole.query, rule.recursive_inputs, rule.recursive_inputs[r], rule.whole.inputs.size());
    }
  }

  std::vector<InputProfile> profiles_of(const RuleQuery& rule) const {
    std::vector<InputProfile> profiles;
    for (const RelationId id : rule.inputs) {
      profiles.push_back(guesses_.contains(id) ? InputProfile{&guesses_.at(id), static_cast<std::uint64_t>(rows_of(id))}
                                               : database_.relation(id).profile());
      profiles.back().outlasts_loop = lasting_.contains(id);
    }
    return profiles;
  }

  QueryPlan plan_of(const RuleQuery& rule, bool incremental) {
    QueryStatistics statistics{profiles_of(rule), &database_.context().domain_bounds(), database_.backend().available(),
                               incremental};
    statistics.last_column = std::max<std::size_t>(rule.query.head.size(), 1) - 1;
    return plan_query(rule.query, std::move(statistics), model_);
  }

  // Only a run can tell whether a closure becomes a large matrix.
  void note_merged_sets(const RuleQuery& rule, DescribedRule& result) const {
    std::vector<InputProfile> profiles = profiles_of(rule);
    for (std::size_t a = 0; a < rule.query.atoms.size() && model_.rewrites.least_work != CostModel::never; ++a) {
      const std::size_t input = rule.query.atoms[a].relation;
      if (!closures_.contains(rule.inputs[input])) continue;
      profiles[input].stays_compact = profiles[input].packs = true;
      profiles[input].bitmap_column = 0;
      const RewriteInput matrix{rule.query, profiles, model_.rewrites};
      std::optional<QueryRewrite> rewrite = merge_column_by_label(matrix, a, 0);
      if (!rewrite) rewrite = merge_column_by_label(matrix, a, 1);
      if (!rewrite) rewrite = merge_equal_sets(matrix, a);
      if (rewrite) {
        result.reasons.push_back(
            fmt::format("where {} is a large bit matrix, {}", name(rule.inputs[input]), rewrite->method));
        return;
      }
    }
  }

  void describe_join(const RuleQuery& rule, DescribedRule& result) {
    const QueryPlan plan = plan_of(rule, false);
    std::vector<Operator> operators{plan.op};
    // Another order may intersect or not. It follows from the sizes, from the indexes that earlier rules leave, and
    // from trials. Nothing is joined with an empty relation.
    const auto is_open = [&](RelationId id) { return is_guessed(id) || database_.size(id) == 0; };
    const std::size_t atoms = rule.query.atoms.size();
    if ((atoms > 2 && !plan.cycle && !plan.neighbourhood) || (atoms > 1 && std::ranges::any_of(rule.inputs, is_open))) {
      operators.push_back(plain_join(rule.query, model_));
      if (!model_.joins.pairwise) operators.push_back(Operator::Wcoj);
    }
    set_operators(result, operators);
    result.pattern = motif_name(rule.query).value_or(shape_name(rule.query));
    result.method = method_of(plan.op);
    if (!rule.query.summaries.empty())
      result.reasons.emplace_back("its aggregates read a range of an index, without a visit to its rows");
    note_merged_sets(rule, result);
    if (plan.rewrite) {
      // Its queries are planned when their inputs exist.
      set_operators(result, {plan.op, Operator::Wcoj, Operator::Scan, Operator::Join});
      result.method = plan.rewrite->method;
      return;
    }
    if (plan.cycle) return describe_cycle(rule, *plan.cycle, result);
    if (plan.neighbourhood) return describe_neighbourhood(rule, *plan.neighbourhood, result);
    if (!rule.query.atoms.empty()) result.orders.push_back(describe_order(rule, plan));
    if (plan.streamed) result.method += describe_streams(rule, plan);
    if (!plan.obstacle.empty()) result.reasons.push_back("no join on adjacency lists: " + plan.obstacle);
  }

  // Only the rows can show whether an edge has several labels.
  std::string describe_streams(const RuleQuery& rule, const QueryPlan& plan) const {
    const double work = rows_of(rule.inputs[plan.join.readers[0].input]) * plan.streamed->work_per_root;
    if (work < model_.streams.least_work) return "";
    const StreamPlan::Yield yield = plan_streams(plan.query, plan.order, *plan.streamed, {}, rule.inputs.size()).yield;
    return fmt::format("; long ranges of {} are streamed past bit sets{}{}",
                       fmt::join(variable_names(*rule.rule, plan.order[plan.streamed->level].variables), ""),
                       plan.streamed->sides.size() > 2 ? ", and then looked up in further ranges" : "",
                       yield == StreamPlan::Yield::Counts ? ", counting in place"
                       : yield == StreamPlan::Yield::Sums ? ", summing its labels in place"
                                                          : "");
  }

  // `input_of` gives the input of one of the edges, which are by the places of their variables.
  template <class Edges, class InputOf>
  PlanDescription::Order order_of_edges(const RuleQuery& rule, std::span<const VariableId> variables,
                                        const Edges& edges, const InputOf& input_of) const {
    PlanDescription::Order order;
    for (std::uint32_t v = 1; v < variables.size(); ++v) {
      PlanDescription::Level& level = order.levels.emplace_back();
      level.variables = variable_names(*rule.rule, variables.first(v + 1).last(v == 1 ? 2 : 1));
      for (const auto& [ends, edge] : edges) {
        if (std::max(ends.first, ends.second) == v) level.atoms.push_back(name(rule.inputs[input_of(edge)]));
      }
    }
    return order;
  }

  const char* caveat(const RuleQuery& rule) const {
    return std::ranges::any_of(rule.inputs, [&](RelationId id) { return is_guessed(id); })
               ? ", unless its inputs are small or sparse"
               : "";
  }

  void describe_cycle(const RuleQuery& rule, const FourCycle& cycle, DescribedRule& result) const {
    result.method = fmt::format("tuned for the 4-cycle{}{}", cycle.counted ? ", counting in place" : "", caveat(rule));
    result.orders.push_back(
        order_of_edges(rule, cycle.variables, cycle.edges, [](const Query& edge) { return edge.atoms[0].relation; }));
  }

  void describe_neighbourhood(const RuleQuery& rule, const Neighbourhood& around, DescribedRule& result) const {
    result.method = fmt::format("the general join, on bit matrices of the neighbours of {}{}{}{}",
                                fmt::join(variable_names(*rule.rule, std::span(around.variables).first(1)), ""),
                                around.labels.empty() ? "" : ", with the labels of their edges",
                                around.counts() ? ", counting in place" : "", caveat(rule));
    result.orders.push_back(
        order_of_edges(rule, around.variables, around.edges, [](const auto& edge) { return edge.atom.relation; }));
  }

  PlanDescription::Order describe_order(const RuleQuery& rule, const QueryPlan& plan) const {
    PlanDescription::Order result{plan.query.root.has_value()};
    for (const Move& move : plan.order) {
      PlanDescription::Level& level = result.levels.emplace_back();
      level.variables = variable_names(*rule.rule, move.variables);
      for (const std::size_t a : move.atoms) level.atoms.push_back(name(rule.inputs[plan.query.atoms[a].relation]));
    }
    result.projects_early = plan.split && model_.joins.fuses_aggregates;
    if (result.projects_early) result.projected = variable_names(*rule.rule, plan.kept);
    result.equal_sets = merged_sets(rule, plan);
    return result;
  }

  // The work of a delta is known only once it has run.
  std::vector<std::string> merged_sets(const RuleQuery& rule, const QueryPlan& plan) const {
    if (!may_merge_sets(plan)) return {};
    const double work = plan.work_per_root * rows_of(rule.inputs[plan.join.readers[0].input]);
    if (!rule.query.root && work < model_.equal_sets.least_work) return {};
    std::set<std::string> names;
    for (const EqualSets& sets :
         plan_equal_sets(rule.query, plan.join, profiles_of(rule), model_.equal_sets.least_set_rows))
      names.insert(name(rule.inputs[sets.input]));
    return {names.begin(), names.end()};
  }

  const Program& source_;
  Database& database_;
  const CostModel& model_;
  std::map<RelationId, Cardinality> guesses_;
  std::set<RelationId> lasting_;  // What the loop that is being described reads from before it.
  std::set<RelationId> closures_;
  PlanDescription plan_;
};

}  // namespace

PlanDescription describe_plan(const Program& source, Database& database, PlanDescription plan) {
  return Explainer(source, database, std::move(plan)).run();
}

}  // namespace xlog
