#include "engine/eval/explain.hpp"

#include <fmt/format.h>

#include "engine/eval/strata.hpp"
#include "planner/lower/print.hpp"
#include "planner/plan/patterns.hpp"
#include "planner/plan/split.hpp"

namespace xlog {
namespace {

class Explainer {
 public:
  Explainer(const Program& source, Database& database)
      : source_(source), database_(database), rules_(rules_by_head(source)) {}

  std::string run() {
    const BackendChoice choice = database_.backend().options().backend;
    backend_ = choice == BackendChoice::Cpu   ? "cpu"
               : choice == BackendChoice::Gpu ? "gpu"
                                              : "cpu, or gpu once that is ready";
    std::size_t number = 0;
    for (const Stratum& stratum : source_.strata) explain_stratum(stratum, number);
    return std::move(text_);
  }

 private:
  void line(std::string_view label, std::string_view what) { text_ += fmt::format("    {:<9} {}\n", label, what); }

  void explain_stratum(const Stratum& stratum, std::size_t& number) {
    const std::vector<RelationId> members = members_of(stratum);
    std::vector<const Rule*> rules;
    std::vector<std::string> names;
    for (const RelationId id : members) {
      rules.insert(rules.end(), rules_[id].begin(), rules_[id].end());
      names.push_back(source_.relations[id].name);
      guess_size(id);
    }
    if (rules.empty() && !source_.relations[members[0]].host) {
      text_ += fmt::format("{}: {} rows of input\n", names[0], database_.size(members[0]));
      return;
    }
    const char* kind = stratum.plain_rounds ? " (recursive, in plain rounds)" : stratum.recursive ? " (recursive)" : "";
    text_ += fmt::format("stratum {}{}: {}\n", ++number, kind, fmt::join(names, ", "));
    const std::optional<Closure> closure =
        rounds_forced(database_.backend()) ? std::nullopt : find_closure(source_, stratum, rules);
    for (const RelationId id : members) {
      if (const auto& host = source_.relations[id].host) {
        text_ += fmt::format("  line {}: {}\n", host->location.line, to_string(source_, *host));
        line("operator", "host");
        line("backend", "cpu, since this step needs the host's strings, records or libraries");
      }
      for (const Rule* rule : rules_[id]) explain_rule(*rule, members, closure);
    }
  }

  void guess_size(RelationId id) {
    const std::optional<HostStep>& host = source_.relations[id].host;
    if (rules_[id].empty() && !host) return;
    double rows = std::max(rows_of(id), host ? rows_of(host->source) : 1);
    for (const Rule* rule : rules_[id]) {
      for (const Atom& atom : rule->atoms) rows = std::max(rows, rows_of(atom.relation));
    }
    guesses_.try_emplace(id, rows, RowBounds(source_.relations[id].arity(), {0, static_cast<Value>(rows / 4)}),
                         nullptr);
  }

  double rows_of(RelationId id) const {
    return guesses_.contains(id) ? guesses_.at(id).rows() : static_cast<double>(database_.size(id));
  }

  void explain_rule(const Rule& rule, const std::vector<RelationId>& members, const std::optional<Closure>& closure) {
    text_ += fmt::format("  line {}: {}\n", rule.location.line, to_string(source_, rule));
    const Rule& encoded = database_.program().rules[&rule - source_.rules.data()];
    RuleQuery query = rule_query(database_.program(), encoded);
    std::vector<std::size_t> recursive;
    for (std::size_t a = 0; a < rule.atoms.size(); ++a) {
      if (std::ranges::count(members, rule.atoms[a].relation) != 0) recursive.push_back(a);
    }
    if (closure && !recursive.empty()) {
      explain_closure(*closure, source_.relations[closure->members[0].id]);
    } else if (recursive.empty()) {
      explain_once(query);
    } else {
      line("operator", !query.query.folds.empty() ? "fused-aggregate" : delta_operator());
      line("why", "rounds are needed: no columns pass through one linear recursion over a stored graph");
      for (const std::size_t atom : recursive) {
        query.query.root = atom;
        line("order", describe_order(query).first);
      }
    }
    line("backend", backend_);
  }

  std::string delta_operator() const {
    for (const char* name : {"sorted-runs", "sparse-delta", "dense-delta"}) {
      if (database_.backend().forced(name)) return name;
    }
    return "sparse-delta, then dense-delta once a bit matrix is small beside its rows";
  }

  void explain_closure(const Closure& closure, const Relation& relation) {
    std::vector<std::string> carried;
    for (const std::uint32_t c : closure.members[0].source) carried.push_back(relation.columns[c].name);
    line("pattern", carried.empty() ? "closure from one source"
                                    : fmt::format("closure that carries {}", fmt::join(carried, ", ")));
    line("operator", "bit-closure, or search-closure if a source reaches few states");
  }

  void explain_once(const RuleQuery& query) {
    const bool general = database_.backend().forced("wcoj") || database_.backend().forced("pairwise");
    const std::optional<Pattern> pattern = general ? std::nullopt : find_pattern(query.query, query.inputs.size());
    auto [order, intersects] = describe_order(query);
    if (pattern) {
      constexpr const char* shapes[] = {"triangle", "4-cycle", "4-clique"};
      line("pattern",
           fmt::format("{}{}", shapes[static_cast<int>(pattern->shape)], pattern->counted ? ", counted" : ""));
      order = names_of(*query.rule, pattern->variables);
    }
    const char* join = join_name(database_.backend(), *query.rule, pattern || intersects);
    line("operator", query.query.folds.empty() ? join : fmt::format("fused-aggregate over {}", join));
    if (query.query.atoms.size() > 1) line("order", order);
  }

  static std::string names_of(const Rule& rule, const std::vector<VariableId>& variables) {
    std::vector<std::string> names;
    names.reserve(variables.size());
    for (const VariableId v : variables) names.push_back(rule.variables[v]);
    return fmt::format("{}", fmt::join(names, ", "));
  }

  // Also says whether the order has an intersection.
  std::pair<std::string, bool> describe_order(const RuleQuery& query) {
    std::vector<InputProfile> profiles;
    for (const RelationId id : query.inputs) {
      profiles.push_back(guesses_.contains(id) ? InputProfile{&guesses_.at(id)} : database_.relation(id).profile());
    }
    const Order order = choose_order(query.query, profiles, {database_.backend().forced("pairwise")});
    std::vector<std::string> moves;
    for (const Move& move : order) {
      std::vector<std::string> atoms;
      for (const std::size_t a : move.atoms)
        atoms.push_back((a == query.query.root ? "new " : "") + source_.relations[query.inputs[a]].name);
      moves.push_back(fmt::format("({}) from {}", names_of(*query.rule, move.variables), fmt::join(atoms, " & ")));
    }
    std::string text = fmt::format("{}", fmt::join(moves, ", then "));
    if (const auto split =
            split_early(query.query, order, query.inputs.size(), {database_.backend().traits().least_cut_work})) {
      std::vector<VariableId> kept;
      for_each_variable(split->first.head, [&](VariableId v) { kept.push_back(v); });
      text += fmt::format("; projected early to ({})", names_of(*query.rule, kept));
    }
    return {text, std::ranges::any_of(order, [](const Move& move) { return move.atoms.size() > 1; })};
  }

  const Program& source_;
  Database& database_;
  std::vector<std::vector<const Rule*>> rules_;
  std::map<RelationId, Estimates> guesses_;
  std::string backend_;
  std::string text_;
};

}  // namespace

std::string explain_plan(const Program& source, Database& database) { return Explainer(source, database).run(); }

}  // namespace xlog
