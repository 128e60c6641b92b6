// Rows are compared as text and in order, so the order of the output is tested too.
#include "tests/differential/compare.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "parser/error.hpp"
#include "tests/oracle/print.hpp"

namespace oracle {
namespace {

using xlog::test::Outcome;
using xlog::test::Rows;
using xlog::test::RunOptions;

Rows row_texts(const std::vector<Row>& rows) {
  Rows texts;
  texts.reserve(rows.size());
  for (const Row& row : rows) texts.push_back(row_text(row));
  return texts;
}

xlog::test::Relations inputs_of(const Program& program) {
  xlog::test::Relations inputs;
  for (std::size_t index = 0; index < program.relations.size(); ++index) {
    if (is_input(program, index)) inputs[qualified_name(program, index)] = row_texts(program.relations[index].facts);
  }
  return inputs;
}

// A float has several spellings that read back exactly.
std::string with_oracle_floats(const std::string& line, const std::vector<Type>& columns) {
  std::vector<std::string> fields;
  std::size_t start = 0;
  for (const Type type : columns) {
    const std::size_t end = std::min(line.find('\t', start), line.size());
    std::string& field = fields.emplace_back(line, start, end - start);
    if (type == Type::Float) field = Datum::real(std::strtod(field.c_str(), nullptr)).text();
    start = end + 1;
  }
  return join(fields, "\t");
}

Outcome expected_outcome(const Program& program, const Answer& answer) {
  Outcome outcome;
  for (std::size_t index = 0; index < program.relations.size(); ++index) {
    const Report report = program.relations[index].report;
    if (report == Report::Rows) outcome.outputs[qualified_name(program, index)] = row_texts(answer.relations[index]);
    if (report == Report::Size) outcome.sizes[qualified_name(program, index)] = answer.relations[index].size();
  }
  return outcome;
}

std::string some_rows_only_in(const Rows& rows, const Rows& others, const char* label) {
  const std::set<std::string> known(others.begin(), others.end());
  std::string text;
  std::size_t shown = 0;
  for (const std::string& row : rows) {
    if (!known.contains(row) && shown++ < 5) text.append("\n  ").append(label).append(row);
  }
  return text;
}

Difference other_size(const std::string& name, std::uint64_t got, std::uint64_t expected) {
  return {Difference::Kind::Rows,
          name + " has " + std::to_string(got) + " rows, and should have " + std::to_string(expected)};
}

}  // namespace

std::string unexplained_operators(const Program& program, const RunOptions& route) {
  const xlog::PlanDescription plan = xlog::test::explain(program_text(program), inputs_of(program), route);
  for (const xlog::RuleStatistics& ran : run_on_xlog(program, route).statistics.rules) {
    // A rule may have become several.
    bool named = false;
    for (const xlog::PlanDescription::Stratum& stratum : plan.strata) {
      for (const xlog::PlanDescription::Rule& rule : stratum.rules) {
        const bool is_planned =
            rule.operator_name == ran.operator_name && (rule.tuned == ran.tuned || !rule.fallbacks.empty());
        named = named || (rule.location == ran.location &&
                          (is_planned || std::ranges::count(rule.fallbacks, ran.operator_name) != 0));
      }
    }
    if (!named)
      return "line " + std::to_string(ran.line) + " ran as " + ran.operator_name + ", but the plan is\n" +
             xlog::format_plan(plan);
  }
  return "";
}

Outcome run_on_xlog(const Program& program, const RunOptions& route) {
  Outcome outcome = xlog::test::run(program_text(program), inputs_of(program), route);
  for (std::size_t index = 0; index < program.relations.size(); ++index) {
    const Relation& relation = program.relations[index];
    if (relation.report != Report::Rows || std::ranges::count(relation.columns, Type::Float) == 0) continue;
    for (std::string& line : outcome.outputs.at(qualified_name(program, index))) {
      line = with_oracle_floats(line, relation.columns);
    }
  }
  return outcome;
}

std::optional<Difference> difference(const Outcome& got, const Outcome& expected) {
  for (const auto& [name, rows] : expected.outputs) {
    const Rows& actual = got.outputs.at(name);
    if (actual == rows) continue;
    Difference result = other_size(name, actual.size(), rows.size());
    const std::string examples =
        some_rows_only_in(rows, actual, "missing: ") + some_rows_only_in(actual, rows, "extra:   ");
    result.text += examples.empty() ? ", in another order" : examples;
    return result;
  }
  for (const auto& [name, size] : expected.sizes) {
    if (got.sizes.at(name) != size) return other_size(name, got.sizes.at(name), size);
  }
  return std::nullopt;
}

std::optional<Difference> difference(const Program& program, const Answer& answer, const RunOptions& route) {
  const std::string cause = answer.verdict == Verdict::DivisionByZero ? "division by zero"
                            : answer.verdict == Verdict::NegativeTerm ? "may only grow"
                                                                      : "the data has a cycle";
  try {
    const Outcome outcome = run_on_xlog(program, route);
    if (is_error(answer.verdict)) return Difference{Difference::Kind::NotRefused, "no error said: " + cause};
    return difference(outcome, expected_outcome(program, answer));
  } catch (const xlog::ProgramError& error) {
    const std::string message = error.what();
    if (is_error(answer.verdict) && message.find(cause) != std::string::npos) return std::nullopt;
    return Difference{Difference::Kind::Refused, message};
  } catch (const std::exception& error) {
    return Difference{Difference::Kind::Failed, error.what()};
  }
}

std::string describe(const RunOptions& route) {
  const xlog::Tuning& tuning = route.tuning;
  return "backend " + xlog::test::backend_name() + ", operators [" + join(tuning.operators, " ") + "], hash slots " +
         std::to_string(tuning.hash_slots) + ", slice work " + std::to_string(tuning.slice_work) + ", parts " +
         std::to_string(tuning.parts) + (tuning.gpu_model ? ", the GPU's model" : "") + ", memory " +
         std::to_string(route.memory) + ", threads " + std::to_string(route.threads);
}

std::string describe(Program program) {
  std::string inputs;
  for (std::size_t index = 0; index < program.relations.size(); ++index) {
    if (is_input(program, index)) inputs += " " + program.relations[index].name;
    program.relations[index].facts_in_program = true;
  }
  return (inputs.empty() ? "" : "// Given as input rather than as facts:" + inputs + "\n") + program_text(program);
}

}  // namespace oracle
