#include "engine/show/plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "engine/base/wording.hpp"
#include "engine/show/relation_graph.hpp"
#include "parser/error.hpp"
#include "parser/suggest.hpp"

namespace xlog {
namespace {

using PlannedRule = PlanDescription::Rule;

const char* kind_text(const PlanDescription::Stratum& stratum) {
  return stratum.iterated ? " (iterated)" : stratum.recursive ? " (recursive)" : "";
}

std::string order_text(const PlanDescription::Order& order) {
  std::vector<std::string> levels;
  for (const PlanDescription::Level& level : order.levels) {
    const std::string atoms =
        fmt::format("{}{}", order.from_delta && levels.empty() ? "new " : "", fmt::join(level.atoms, " & "));
    levels.push_back(level.variables.empty() ? "test " + atoms
                                             : fmt::format("{} from {}", fmt::join(level.variables, ", "), atoms));
  }
  const std::string cut =
      order.projects_early ? fmt::format("; cut early, keeping ({})", fmt::join(order.projected, ", ")) : "";
  const std::string sets =
      order.equal_sets.empty() ? "" : fmt::format("; may merge equal sets of {}", fmt::join(order.equal_sets, ", "));
  return fmt::format("{}{}{}{}", fmt::join(levels, "; then "), cut, sets,
                     order.supplement ? "; may store the join of the other atoms" : "");
}

std::string rule_paragraph(const PlanDescription& plan, const PlannedRule& rule, Style style) {
  std::string text = fmt::format("  {} {}\n", style.cyan(printable(place_text(*plan.sources, rule.location)) + ":"),
                                 printable(rule.text));
  const auto add = [&](std::string_view label, const std::string& what) {
    text += fmt::format("    {} {}\n", style.faint(fmt::format("{:<8}", label)), what);
  };
  add("pattern", rule.pattern);
  add("operator", style.bold(rule.operator_name) + (rule.method.empty() ? "" : ": " + rule.method));
  if (!rule.fallbacks.empty()) add("or else", fmt::format("{}", fmt::join(rule.fallbacks, ", ")));
  for (const PlanDescription::Order& order : rule.orders) add("order", order_text(order));
  add("backend", rule.backend);
  for (const std::string& reason : rule.reasons) add("why", reason);
  return text;
}

std::string plan_text(const PlanDescription& plan, Style style) {
  std::string text = fmt::format("{} {}{}\n", style.bold("backend"), plan.backend,
                                 plan.backend_reason.empty() ? "" : ": " + plan.backend_reason);
  for (const PlanDescription::Input& input : plan.inputs)
    text += fmt::format("{}   {}: {}\n", style.bold("input"), input.name, rows_text(input.rows));
  for (const PlanDescription::Stratum& stratum : plan.strata) {
    const std::string title =
        fmt::format("stratum {}{}: {}", stratum.number, kind_text(stratum), fmt::join(stratum.relations, ", "));
    text += fmt::format("\n{}\n", style.bold(title));
    if (!stratum.division.empty()) text += fmt::format("  {}\n", stratum.division);
    for (const PlannedRule& rule : stratum.rules) text += rule_paragraph(plan, rule, style);
  }
  return plan.strata.empty() ? text + "\nNo rule is needed for an .output or a .printsize.\n" : text;
}

std::string order_json(const PlanDescription::Order& order) {
  std::vector<std::string> levels;
  levels.reserve(order.levels.size());
  for (const PlanDescription::Level& level : order.levels)
    levels.push_back(
        fmt::format(R"({{"variables": {}, "atoms": {}}})", json_strings(level.variables), json_strings(level.atoms)));
  return fmt::format(R"({{"from_delta": {}, "levels": [{}], "projected": {}, "equal_sets": {}, "supplement": {}}})",
                     order.from_delta, fmt::join(levels, ", "),
                     order.projects_early ? json_strings(order.projected) : "null", json_strings(order.equal_sets),
                     order.supplement);
}

std::string rule_json(const PlanDescription& plan, const PlannedRule& rule) {
  std::vector<std::string> orders(rule.orders.size());
  std::ranges::transform(rule.orders, orders.begin(), order_json);
  return fmt::format(R"({{"file": {}, "line": {}, "text": {},
     "head": {}, "reads": {}, "negates": {},
     "pattern": {}, "operator": {}, "tuned": {}, "fallbacks": {}, "method": {},
     "orders": {},
     "backend": {}, "why": {}}})",
                     json_string(plan.sources->name(rule.location.file)), rule.location.line, json_string(rule.text),
                     json_string(rule.head), json_strings(rule.reads), json_strings(rule.negates),
                     json_string(rule.pattern), json_string(rule.operator_name), rule.tuned,
                     json_strings(rule.fallbacks), json_string(rule.method), json_lines(orders, 6),
                     json_string(rule.backend), json_strings(rule.reasons));
}

std::string plan_json(const PlanDescription& plan) {
  std::vector<std::string> inputs;
  inputs.reserve(plan.inputs.size());
  for (const PlanDescription::Input& input : plan.inputs)
    inputs.push_back(fmt::format(R"({{"name": {}, "rows": {}}})", json_string(input.name), input.rows));
  std::vector<std::string> strata;
  for (const PlanDescription::Stratum& stratum : plan.strata) {
    std::vector<std::string> rules;
    rules.reserve(stratum.rules.size());
    for (const PlannedRule& rule : stratum.rules) rules.push_back(rule_json(plan, rule));
    strata.push_back(fmt::format(R"({{"number": {}, "relations": {}, "recursive": {}, "iterated": {},
   "division": {}, "rules": {}}})",
                                 stratum.number, json_strings(stratum.relations), stratum.recursive, stratum.iterated,
                                 json_string(stratum.division), json_lines(rules, 4)));
  }
  return fmt::format("{{\"backend\": {}, \"backend_reason\": {},\n \"inputs\": {},\n \"strata\": {}}}\n",
                     json_string(plan.backend), json_string(plan.backend_reason), json_lines(inputs),
                     json_lines(strata));
}

// Relations are ellipses, and rules are boxes between them.
std::string plan_dot(const PlanDescription& plan) {
  std::string text = "digraph plan {\n  node [fontname=monospace, fontsize=11];\n";
  for (const PlanDescription::Input& input : plan.inputs)
    text += fmt::format("  {} [label={}, style=filled];\n", dot_string(input.name),
                        dot_string(input.name + ": " + rows_text(input.rows)));
  std::string edges;
  std::size_t number = 0;
  for (const PlanDescription::Stratum& stratum : plan.strata) {
    text += fmt::format("  subgraph cluster_{0} {{\n    label=\"stratum {0}{1}\"; color=gray;\n", stratum.number,
                        kind_text(stratum));
    for (const std::string& relation : stratum.relations) text += fmt::format("    {};\n", dot_string(relation));
    for (const PlannedRule& rule : stratum.rules) {
      std::string label = fmt::format("{}: {}\n{}: {}, on {}\n", printable(place_text(*plan.sources, rule.location)),
                                      printable(rule.text), rule.pattern, rule.operator_name, rule.backend);
      for (const PlanDescription::Order& order : rule.orders) label += order_text(order) + "\n";
      const std::string node = fmt::format("\"rule {}\"", ++number);
      text += fmt::format("    {} [shape=box, label={}];\n", node, dot_string(label));
      for (const std::string& read : rule.reads) edges += fmt::format("  {} -> {};\n", dot_string(read), node);
      for (const std::string& read : rule.negates)
        edges += fmt::format("  {} -> {} [style=dashed, label=not];\n", dot_string(read), node);
      edges += fmt::format("  {} -> {};\n", node, dot_string(rule.head));
    }
    text += "  }\n";
  }
  return text + edges + "}\n";
}

}  // namespace

void restrict_plan(PlanDescription& plan, const std::vector<std::string>& relations) {
  std::vector<std::string_view> known;
  known.reserve(plan.inputs.size() + plan.strata.size());
  for (const PlanDescription::Input& input : plan.inputs) known.emplace_back(input.name);
  for (const PlanDescription::Stratum& stratum : plan.strata)
    known.insert(known.end(), stratum.relations.begin(), stratum.relations.end());
  for (const std::string& name : relations) {
    if (std::ranges::none_of(known, [&](std::string_view other) { return declared_name(std::string(other)) == name; }))
      throw UsageError(
          fmt::format("error: no result needs a relation {}{}", in_quotes(name), did_you_mean(name, known)));
  }
  const auto is_other = [&](const std::string& name) {
    return std::ranges::count(relations, declared_name(name)) == 0;
  };
  std::set<std::string> read;
  for (PlanDescription::Stratum& stratum : plan.strata) {
    std::erase_if(stratum.relations, is_other);
    std::erase_if(stratum.rules, [&](const PlannedRule& rule) { return is_other(rule.head); });
    for (const PlannedRule& rule : stratum.rules) {
      read.insert(rule.reads.begin(), rule.reads.end());
      read.insert(rule.negates.begin(), rule.negates.end());
    }
  }
  std::erase_if(plan.strata, [](const PlanDescription::Stratum& stratum) { return stratum.relations.empty(); });
  std::erase_if(plan.inputs, [&](const PlanDescription::Input& input) {
    return is_other(input.name) && !read.contains(input.name);
  });
}

std::string format_plan(const PlanDescription& plan, ShownAs format, Style style) {
  if (format == ShownAs::Json) return plan_json(plan);
  return format == ShownAs::Dot ? plan_dot(plan) : plan_text(plan, style);
}

}  // namespace xlog
