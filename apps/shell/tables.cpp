#include "apps/shell/tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cwchar>

#include "engine/base/figures.hpp"
#include "engine/base/numbers.hpp"
#include "engine/base/wording.hpp"

namespace xlog::shell {
namespace {

using Cells = std::vector<std::string>;

std::string cell_text(std::string_view text, int /*word_size*/) { return std::string(text); }
std::string cell_text(std::int64_t number, int /*word_size*/) { return std::to_string(number); }
std::string cell_text(std::uint64_t number, int /*word_size*/) { return std::to_string(number); }
std::string cell_text(double number, int word_size) {
  return format_number(Kind::Float, from_float(number), word_size);
}

Cells cells_of(const PackedTable& table, std::uint64_t row, int word_size) {
  Cells cells;
  for (const PackedColumn& column : table.columns)
    cells.push_back(std::visit([&](const auto& values) { return cell_text(values[row], word_size); }, column.values));
  return cells;
}

// No character of it can steer the terminal or break the alignment.
std::string shown(std::string_view text, bool in_quotes) {
  std::string escaped;
  for (const char c : text)
    escaped += c == '\t' ? "\\t" : in_quotes && (c == '"' || c == '\\') ? std::string{'\\', c} : std::string(1, c);
  return in_quotes ? '"' + printable(escaped) + '"' : printable(escaped);
}

// In the terminal's cells, by the user's locale.
std::size_t width_of(const std::string& text) {
  std::wstring wide(text.size(), L'\0');
  const std::size_t length = std::mbstowcs(wide.data(), text.c_str(), wide.size());
  const int width = length == SIZE_MAX ? -1 : wcswidth(wide.data(), length);
  return width < 0 ? text.size() : width;
}

void print_plain(const PackedTable& table, const std::string& prefix, int word_size, const TextSink& print) {
  constexpr std::size_t piece_bytes = 1 << 16;
  std::string text;
  for (std::uint64_t row = 0; row < table.rows; ++row) {
    text += table.columns.empty() ? prefix + "()\n"
                                  : fmt::format("{}{}\n", prefix, fmt::join(cells_of(table, row, word_size), "\t"));
    if (text.size() > piece_bytes) print(std::exchange(text, {}));
  }
  print(text);
}

std::string aligned_table(const Answer& answer, const TableStyle& style) {
  const PackedTable& table = *answer.table;
  std::vector<Cells> lines(1);
  for (const PackedColumn& column : table.columns) lines[0].push_back(column.name);
  for (std::uint64_t row = 0; row < std::min(table.rows, style.most_rows); ++row) {
    for (std::string& cell : lines.emplace_back(cells_of(table, row, style.word_size))) cell = shown(cell, false);
  }
  std::vector<std::size_t> widths(table.columns.size());
  for (const Cells& cells : lines) {
    for (std::size_t c = 0; c < widths.size(); ++c) widths[c] = std::max(widths[c], width_of(cells[c]));
  }
  std::string text;
  for (const Cells& cells : lines) {
    std::string line;
    for (std::size_t c = 0; c < widths.size(); ++c) {
      const std::string padding(widths[c] - width_of(cells[c]), ' ');
      line += (c == 0 ? "" : "  ") + (is_numeric(answer.kinds[c]) ? padding + cells[c]
                                      : c + 1 < widths.size()     ? cells[c] + padding
                                                                  : cells[c]);
    }
    text += (&cells == lines.data() ? style.emphasis.bold(line) : line) + '\n';
  }
  const std::string cut =
      table.rows > style.most_rows ? fmt::format(", of which {} are shown; see .rows", style.most_rows) : "";
  return text + style.emphasis.faint(fmt::format("({}{})", rows_text(table.rows), cut)) + '\n';
}

std::string as_facts(const Answer& answer, const std::string& prefix, const TableStyle& style) {
  std::string text;
  for (std::uint64_t row = 0; row < std::min(answer.table->rows, style.most_rows); ++row) {
    Cells cells = cells_of(*answer.table, row, style.word_size);
    for (std::size_t c = 0; c < cells.size(); ++c) cells[c] = shown(cells[c], answer.kinds[c] == Kind::Symbol);
    text += fmt::format("{}({})\n", prefix, fmt::join(cells, ", "));
  }
  if (answer.table->rows <= style.most_rows) return text;
  return text + style.emphasis.faint(fmt::format("{}: {} in all", prefix, rows_text(answer.table->rows))) + '\n';
}

}  // namespace

void print_table(const Answer& answer, const TableStyle& style, const TextSink& print) {
  if (style.is_plain) return print_plain(*answer.table, "", style.word_size, print);
  print(!answer.table->columns.empty() ? aligned_table(answer, style) : answer.table->rows != 0 ? "yes\n" : "no\n");
}

void print_update(const Update& update, const TableStyle& style, const TextSink& print) {
  bool has_changes = false;
  for (const auto& [name, rows] : update.outputs) {
    for (const auto& [sign, answer] : {std::pair{"-", &rows.lost}, std::pair{"+", &rows.gained}}) {
      has_changes = has_changes || answer->table->rows != 0;
      style.is_plain ? print_plain(*answer->table, sign + name + '\t', style.word_size, print)
                     : print(as_facts(*answer, sign + name, style));
    }
  }
  if (!has_changes && !style.is_plain) print(style.emphasis.faint("(no output has changed)") + '\n');
}

}  // namespace xlog::shell
