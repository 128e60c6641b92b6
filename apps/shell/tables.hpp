// Rows as the shell prints them.
#pragma once

#include "engine/io/context.hpp"
#include "engine/live/live_database.hpp"

namespace xlog::shell {

struct TableStyle {
  bool is_plain = true;          // For a script: every row, as in a result's file.
  std::uint64_t most_rows = 40;  // For a person.
  int word_size = 64;
  Style emphasis;
};

// For a person the columns are aligned under their names, and a count follows.
void print_table(const Answer& answer, const TableStyle& style, const TextSink& print);

// Each row that an output has lost after a `-`, and each that it has gained after a `+`.
void print_update(const Update& update, const TableStyle& style, const TextSink& print);

}  // namespace xlog::shell
