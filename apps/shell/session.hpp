// Carries out the shell's statements on a live database.
#pragma once

#include "apps/shell/statements.hpp"
#include "apps/shell/tables.hpp"

namespace xlog::shell {

class Session {
 public:
  Session(LiveDatabase& database, TableStyle style, TextSink print)
      : database_(database), style_(style), print_(std::move(print)) {}

  // False after `.quit`. Throws an xlog::Error, and the database is then as it was before the statement.
  bool run(const Statement& statement);

  // All that a word could be completed to: commands, directives and the names of relations.
  std::vector<std::string> words();

 private:
  void run_command(const std::string& command, const std::string& argument);
  void update(const Facts& inserted, const Facts& deleted);
  void update_from_file(const std::string& command, const std::string& argument);
  void explain(const std::vector<std::string>& relations);
  void print_sizes(const std::vector<std::string>& relations);

  LiveDatabase& database_;
  TableStyle style_;
  TextSink print_;
};

}  // namespace xlog::shell
