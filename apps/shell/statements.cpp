#include "apps/shell/statements.hpp"

#include <algorithm>

#include "engine/base/wording.hpp"

namespace xlog::shell {
namespace {

constexpr std::string_view spaces = " \t\r\n";

// The text with blanks for its comments and letters for the content of its strings, so that what is left is structure.
// Nothing inside a comment that is still open.
std::optional<std::string> structure_of(std::string_view text) {
  std::string shape(text);
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      // A string that its line leaves open is for the parser to report.
      for (++at; at < text.size() && text[at] != '"' && text[at] != '\n'; ++at) {
        if (text[at] == '\\' && at + 1 < text.size()) shape[at++] = 'x';
        shape[at] = 'x';
      }
    } else if (text.substr(at, 2) == "//" || text.substr(at, 2) == "/*") {
      const bool is_block = text[at + 1] == '*';
      const std::size_t close = text.find(is_block ? "*/" : "\n", at + 2);
      if (is_block && close == std::string_view::npos) return std::nullopt;
      const std::size_t end = is_block ? close + 2 : std::min(close, text.size());
      shape.replace(at, end - at, end - at, ' ');
      at = end - 1;
    }
  }
  return shape;
}

// Just past the dot or question mark that ends the clause from `start`. A dot counts only before a space. At the end
// of the text it counts inside round brackets too, so that a missing one is an error, and no endless wait.
std::optional<std::size_t> clause_end(std::string_view shape, std::size_t start) {
  const std::size_t last = shape.find_last_not_of(spaces);
  int depth = 0;
  for (std::size_t at = start; at <= last; ++at) {
    const char c = shape[at];
    depth += c == '(' || c == '[' || c == '{' ? 1 : c == ')' || c == ']' || c == '}' ? -1 : 0;
    if ((c == '.' || c == '?') && (at == last || (depth <= 0 && spaces.find(shape[at + 1]) != std::string_view::npos)))
      return at + 1;
  }
  return std::nullopt;
}

// A directive has no mark at its end, so it goes on only where it plainly must.
bool is_whole_directive(std::string_view shape) {
  const auto is_open = [&](char open, char close) {
    return std::ranges::count(shape, open) > std::ranges::count(shape, close);
  };
  const std::string_view text = trim(shape, spaces);
  return !is_open('(', ')') && !is_open('[', ']') && !is_open('{', '}') && !text.ends_with(":-") &&
         std::string_view(",|=;").find(text.back()) == std::string_view::npos;
}

void add_clause(std::vector<Statement>& statements, std::string_view clause) {
  using Form = Statement::Form;
  if (clause.starts_with("?-") || clause.ends_with('?')) {
    clause.remove_suffix(1);
    return statements.push_back(
        {Form::Query, std::string(trim(clause.substr(clause.starts_with("?-") ? 2 : 0), spaces))});
  }
  const Form form = clause[0] == '+' || clause[0] == '-' ? Form::Update : Form::Program;
  if (statements.empty() || statements.back().form != form) statements.push_back({form});
  std::string& text = clause[0] == '-' ? statements.back().deleted : statements.back().text;
  text.append(clause.substr(form == Form::Update ? 1 : 0)).push_back('\n');
}

}  // namespace

const std::vector<std::string>& command_names() {
  static const std::vector<std::string> names{".delete", ".explain", ".help",  ".insert",
                                              ".quit",   ".rows",    ".sizes", ".why"};
  return names;
}

std::optional<std::vector<Statement>> read_statements(std::string_view lines) {
  // What people type first, and what would otherwise wait for the rest of a clause.
  const std::string_view all = trim(lines, spaces);
  if (all == "help" || all == "quit" || all == "exit") return read_statements(all == "help" ? ".help" : ".quit");
  const std::string_view first_word = all.substr(0, all.find_first_of(spaces));
  if (std::ranges::count(command_names(), first_word) != 0) {
    const std::string_view argument = trim(all.substr(first_word.size()), spaces);
    return {{{.form = Statement::Form::Command,
              .text = std::string(argument),
              .command = std::string(first_word.substr(1))}}};
  }
  const std::optional<std::string> shape = structure_of(lines);
  if (!shape) return std::nullopt;
  std::vector<Statement> statements;
  for (std::size_t at = 0; (at = shape->find_first_not_of(spaces, at)) != std::string::npos;) {
    if ((*shape)[at] == '.') {
      if (!is_whole_directive(std::string_view(*shape).substr(at))) return std::nullopt;
      statements.push_back({Statement::Form::Program, std::string(lines.substr(at))});
      break;
    }
    const std::optional<std::size_t> end = clause_end(*shape, at);
    if (!end) return std::nullopt;
    add_clause(statements, lines.substr(at, *end - at));
    at = *end;
  }
  return statements;
}

}  // namespace xlog::shell
