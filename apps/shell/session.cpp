#include "apps/shell/session.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <iterator>
#include <sstream>

#include "engine/base/figures.hpp"
#include "engine/base/wording.hpp"
#include "engine/show/plan.hpp"
#include "parser/error.hpp"

namespace xlog::shell {
namespace {

constexpr std::string_view help = R"(path(1, y), !closed(y)?     Ask a query. So does ?- path(1, y).
+edge(1, 2). -edge(2, 3).   Insert and delete facts. All on one line are one update
-edge(x, 5) :- edge(x, 5).  Delete, or insert, the rows that a rule gives
.insert edge FILE           Insert the rows of a file
.delete edge FILE           Delete them
.decl far(x: number)        Add a declaration, a rule or a directive to the program
.why path(1, 3)             Show a derivation of the fact, or why there is none
.explain [NAME...]          Show the plan
.sizes [NAME...]            Show the number of rows of each relation
.rows N                     Show at most so many rows of an answer
.help                       Show this
.quit                       End, as Ctrl-D does. Ctrl-C stops only the statement
)";

std::vector<std::string> words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

std::uint64_t count_in(const std::string& text) {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || end != text.data() + text.size())
    throw UsageError("error: .rows takes a number, as in .rows 100");
  return count;
}

Facts clauses(const std::string& text) { return text.empty() ? Facts() : Facts().add_clauses(text); }

}  // namespace

bool Session::run(const Statement& statement) {
  switch (statement.form) {
    case Statement::Form::Query: print_table(database_.query(statement.text), style_, print_); break;
    case Statement::Form::Update: update(clauses(statement.text), clauses(statement.deleted)); break;
    case Statement::Form::Program: database_.extend(statement.text); break;
    case Statement::Form::Command:
      if (statement.command == "quit") return false;
      run_command(statement.command, statement.text);
  }
  return true;
}

void Session::run_command(const std::string& command, const std::string& argument) {
  if (command == "why") {
    if (argument.empty()) throw UsageError("error: name the fact, as in .why path(1, 9)");
    print_(format_derivation(database_.why(argument), ShownAs::Text, style_.emphasis));
  } else if (command == "explain") {
    explain(words_of(argument));
  } else if (command == "sizes") {
    print_sizes(words_of(argument));
  } else if (command == "rows") {
    style_.most_rows = count_in(argument);
  } else if (command == "help") {
    print_(help);
  } else {
    update_from_file(command, argument);
  }
}

void Session::update(const Facts& inserted, const Facts& deleted) {
  const Update done = database_.update(inserted, deleted);
  try {
    print_update(done, style_, print_);
  } catch (const LimitError&) {
    throw LimitError("error: the update was made, but printing its changes was stopped");
  }
}

void Session::update_from_file(const std::string& command, const std::string& argument) {
  const std::size_t gap = argument.find_first_of(" \t");
  if (gap == std::string::npos)
    throw UsageError(fmt::format("error: name the relation and the file, as in .{} edge more.facts", command));
  const Facts rows = Facts().add_file(argument.substr(0, gap), trim(std::string_view(argument).substr(gap)));
  command == "insert" ? update(rows, {}) : update({}, rows);
}

void Session::explain(const std::vector<std::string>& relations) {
  PlanDescription plan = database_.plan();
  if (!relations.empty()) restrict_plan(plan, relations);
  std::string text = format_plan(plan, ShownAs::Text, style_.emphasis);
  for (const auto& recomputed : database_.recomputed_strata()) {
    const auto has_it = [&](const PlanDescription::Stratum& stratum) {
      return std::ranges::count(stratum.relations, recomputed.first) != 0;
    };
    if (std::ranges::any_of(plan.strata, has_it))
      text +=
          fmt::format("an update computes the stratum of {} again, since {}\n", recomputed.first, recomputed.second);
  }
  print_(text);
}

void Session::print_sizes(const std::vector<std::string>& relations) {
  PackedTexts names;
  Unsigneds sizes;
  const auto add = [&](const std::string& name, std::uint64_t rows) {
    names.offsets.push_back(std::ssize(names.bytes += name));
    sizes.push_back(rows);
  };
  for (const std::string& name : relations) add(name, database_.size(name));
  for (const RelationInfo& relation : database_.relations()) {
    if (relations.empty() && relation.rows) add(relation.name, *relation.rows);
  }
  TableStyle whole = style_;
  whole.most_rows = sizes.size();
  const auto table = std::make_shared<PackedTable>(PackedTable{{{"relation", names}, {"rows", sizes}}, sizes.size()});
  print_table({table, {}, {Kind::Symbol, Kind::Unsigned}}, whole, print_);
}

std::vector<std::string> Session::words() {
  std::vector<std::string> all = command_names();
  all.insert(all.end(),
             {".comp", ".decl", ".functor", ".include", ".init", ".input", ".output", ".printsize", ".type"});
  for (const RelationInfo& relation : database_.relations()) all.push_back(relation.name);
  return all;
}

}  // namespace xlog::shell
