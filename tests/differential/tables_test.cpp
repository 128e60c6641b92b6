// Inputs given as typed columns, which may be filtered and left unsorted, against the same rows as text.
#include <algorithm>

#include "engine/job/job.hpp"
#include "tests/differential/cases.hpp"
#include "tests/differential/compare.hpp"
#include "tests/differential/seeds.hpp"
#include "tests/oracle/print.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/environment.hpp"

namespace oracle {
namespace {

template <class Values, class Read>
xlog::AnyColumn typed_values(const std::vector<Row>& rows, std::size_t column, const Read& read) {
  Values values;
  values.reserve(rows.size());
  for (const Row& row : rows) values.push_back(std::invoke(read, row[column]));
  return values;
}

xlog::AnyColumn typed_column(const std::vector<Row>& rows, std::size_t column, Type type) {
  switch (type) {
    case Type::Number: return typed_values<xlog::Numbers>(rows, column, &Datum::as_number);
    case Type::Unsigned: return typed_values<xlog::Unsigneds>(rows, column, &Datum::bits);
    case Type::Float: return typed_values<xlog::Floats>(rows, column, &Datum::as_real);
    default: return typed_values<xlog::Texts>(rows, column, &Datum::text);
  }
}

// Every output, or the error.
std::string results_text(const Program& program, const xlog::Tuning& tuning, bool as_columns) {
  xlog::Job job(xlog::compile_text(program_text(program)).program, {.backend = xlog::test::backend(), .tuning = tuning},
                xlog::test::accelerator(), true);
  for (std::size_t index = 0; index < program.relations.size(); ++index) {
    if (!is_input(program, index)) continue;
    const Relation& relation = program.relations[index];
    std::vector<xlog::AnyColumn> columns;
    columns.reserve(relation.columns.size());
    for (std::size_t c = 0; c < relation.columns.size(); ++c)
      columns.push_back(typed_column(relation.facts, c, relation.columns[c]));
    std::string text;
    for (const Row& row : relation.facts) text += row_text(row) + "\n";
    as_columns && !columns.empty() ? job.add(qualified_name(program, index), columns)
                                   : job.add_text(qualified_name(program, index), text);
  }
  try {
    job.run();
  } catch (const xlog::ProgramError&) {
    return "an error";
  }
  std::string text;
  for (const xlog::Directive& output : job.schema().directives) {
    if (output.action == xlog::Directive::Action::Output) text += output.name + "\n" + job.read_text(output.name);
  }
  return text;
}

Complaint compare_with_text(Random& random, Program program) {
  for (std::size_t index = 0; index < program.relations.size(); ++index) {
    Relation& relation = program.relations[index];
    if (!is_input(program, index) || relation.columns.empty()) continue;
    if (random.percent(80)) relation.report = Report::Nothing;
    if (random.percent(80)) {
      const std::set<Row> distinct(relation.facts.begin(), relation.facts.end());
      relation.facts.assign(distinct.rbegin(), distinct.rend());
    }
    std::ranges::stable_sort(relation.facts, {},
                             [key = random.below(relation.columns.size())](const Row& row) { return row[key]; });
  }
  xlog::Tuning tuning = random.pick(routes(random, 40)).tuning;
  tuning.checks_order = true;
  if (results_text(program, tuning, true) == results_text(program, tuning, false)) return "";
  return describe({.tuning = tuning}) + "\n" + describe(program) + "columns give other results than text";
}

TEST_CASE("inputs as columns give the results of their text", "[metamorphic][tables]") {
  for_each_seed(1, [](Random& random) {
    if (random.percent(50))
      return compare_with_text(random, random_case(random, random.one_of({Dialect::Core, Dialect::Whole})).program);
    const auto generate = random.one_of({join_program, closure_program, recursion_program, iterated_program});
    return compare_with_text(random, graph_case(random, generate, 100).program);
  });
}

}  // namespace
}  // namespace oracle
