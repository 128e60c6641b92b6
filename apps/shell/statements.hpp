// Cuts what is typed into the shell's statements.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace xlog::shell {

struct Statement {
  enum class Form { Query, Update, Command, Program };

  Form form = Form::Program;
  std::string text;     // A query's body, the clauses to insert, a command's argument, or a part of a program.
  std::string deleted;  // The clauses to delete.
  std::string command;  // Without its dot.
};

// With their dots.
const std::vector<std::string>& command_names();

// Nothing while more lines must follow. All the `+` and `-` that follow each other make one update.
std::optional<std::vector<Statement>> read_statements(std::string_view lines);

}  // namespace xlog::shell
