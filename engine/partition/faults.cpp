#include "engine/partition/faults.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/base/value_printer.hpp"
#include "engine/partition/host_rows.hpp"
#include "parser/diagnostics.hpp"
#include "parser/error.hpp"

namespace xlog {
namespace {

using HostRow = std::vector<Value>;

std::string value_text(const Database& database, TypeId type, Value value) {
  TextBuffer text;
  try {
    ValuePrinter(database.program().schema, database.dictionary(), Notation::QuotedSymbols).print(type, value, text);
  } catch (const Unprintable&) {
    return "?";
  }
  const bool is_symbol = database.program().schema.types[type].kind == Kind::Symbol;
  return fmt::format("{0}{1}{0}", is_symbol ? "\"" : "", view(text));
}

std::string group_text(const Database& database, const Fault& fault, const HostRow& node) {
  std::size_t next = 1;
  for (std::size_t s = 0; s < node[0]; ++s) next += fault.subjects[s].group.size();
  const Fault::Subject& subject = fault.subjects[node[0]];
  const Relation& relation = database.program().relations[subject.relation];
  std::vector<std::string> arguments(relation.arity(), "_");
  for (const std::uint32_t c : subject.group)
    arguments[c] = value_text(database, relation.columns[c].type, node[next++]);
  return fmt::format("{}({})", relation.name, fmt::join(arguments, ", "));
}

// Each group that waits does so for another that waits, so a walk must come back to one. That one lies on a cycle,
// where the first may only depend on one.
std::vector<HostRow> find_cycle(const std::vector<HostRow>& edges) {
  std::map<HostRow, HostRow> next;
  for (const HostRow& edge : edges) {
    const auto middle = edge.begin() + std::ssize(edge) / 2;
    next.try_emplace({edge.begin(), middle}, middle, edge.end());
  }
  HostRow node = next.begin()->first;
  for (std::set<HostRow> seen; seen.insert(node).second;) node = next.at(node);
  std::vector<HostRow> cycle{node};
  while (next.at(cycle.back()) != node) cycle.push_back(next.at(cycle.back()));
  return cycle;
}

std::string cycle_message(const Database& database, const Fault& fault, const std::vector<HostRow>& edges) {
  constexpr std::size_t most_named = 4;
  const std::vector<HostRow> cycle = find_cycle(edges);
  std::vector<std::string> names;
  for (std::size_t i = 0; i < std::min(cycle.size(), most_named); ++i)
    names.push_back(group_text(database, fault, cycle[i]));
  if (cycle.size() > most_named) names.push_back(fmt::format("{} more", cycle.size() - most_named));
  return fmt::format(
      "the data has a cycle, so {0} has no value: it depends on itself through {1} -> {0}; remove the cycle, or give "
      "the "
      "recursion an iteration column",
      names[0], fmt::join(names, " -> "));
}

std::string fault_message(const Database& database, const Relation& relation, const std::vector<HostRow>& rows) {
  const Fault& fault = *relation.fault;
  if (fault.cause == Fault::Cause::Cycle) return cycle_message(database, fault, rows);
  const std::string& name = database.program().relations[fault.subjects[0].relation].name;
  if (fault.cause == Fault::Cause::Overflow)
    return fmt::format("a recursive sum for '{}' overflows, so it does not only grow; sum smaller terms, or floats",
                       name);
  return fmt::format(
      "a rule for '{}' adds the term {} to a recursive sum, which may only grow; rule out negative terms by a "
      "condition",
      name, value_text(database, relation.columns[0].type, rows[0][0]));
}

}  // namespace

void check_fault(Database& database, const Scc& scc, const SccRunner& run) {
  const RelationId id = scc.first();
  // The bounds of the data often prove that no term is negative.
  if (scc.bounds.at(id)[0].empty()) return;
  run(database, scc, {});
  const std::vector<HostRow> rows = host_rows(database, id);
  if (rows.empty()) return;
  const Program& program = database.program();
  const Relation& relation = program.relations[id];
  const std::string message = fault_message(database, relation, rows);
  throw ProgramError(
      program.schema.sources->render(relation.location, "error", in_instance(message, relation.fault->instance)));
}

}  // namespace xlog
