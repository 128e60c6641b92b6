#include "engine/io/text/row_printer.hpp"

#include <algorithm>
#include <array>

#include "engine/base/wording.hpp"
#include "engine/io/text/short_numbers.hpp"

namespace xlog {

namespace {

constexpr std::uint64_t rows_ahead = 16;

inline void prefetch_symbols(const SymbolTable& symbols, const HostColumn& column, std::uint64_t row,
                             std::uint64_t end) {
  if (row + 2 * rows_ahead >= end) return;
  symbols.prefetch_place(column[row + 2 * rows_ahead]);
  symbols.prefetch_text(column[row + rows_ahead]);
}

// Returns where `at` is now.
char* with_more_room(TextBuffer& out, const char* at, std::size_t bytes) {
  const std::ptrdiff_t used = at - out.data();
  out.resize(out.size() + bytes);
  return out.data() + used;
}

// The first row that differs from the given one before its last column.
std::uint64_t end_of_run(const HostTable& table, std::uint64_t row, std::uint64_t end) {
  for (std::size_t c = table.columns.size() - 1; c-- > 0;) {
    const HostColumn& column = table.columns[c];
    std::uint64_t next = row + 1;
    for (const Value value = column[row]; next < end && column[next] == value;) ++next;
    end = next;
  }
  return end;
}

Notation notation_of(const Endpoint& endpoint) {
  if (endpoint.format == Format::Json) return endpoint.json_objects ? Notation::JsonObjects : Notation::JsonLists;
  return endpoint.rfc4180 ? Notation::QuotedSymbols : Notation::Plain;
}

// Whether a record's first bracket is closed by its last byte, for a reader that also counts those in its symbols.
bool closes_at_its_end(std::string_view record) {
  std::size_t depth = 0;
  for (std::size_t at = 0; at < record.size(); ++at) {
    if (record[at] == '[' || record[at] == '(') ++depth;
    if ((record[at] == ']' || record[at] == ')') && --depth == 0) return at + 1 == record.size();
  }
  return false;
}

void append_quoted_field(TextBuffer& out, std::string_view text) {
  out.push_back('"');
  for (std::size_t quote = 0; (quote = text.find('"')) != std::string_view::npos; text.remove_prefix(quote + 1)) {
    append(out, text.substr(0, quote + 1));
    out.push_back('"');
  }
  append(out, text);
  out.push_back('"');
}

}  // namespace

RowPrinter::RowPrinter(const Endpoint& endpoint, const IoContext& context)
    : endpoint_(endpoint),
      symbols_(context.dictionary.symbols),
      word_size_(context.schema.word_size),
      delimiter_(endpoint.delimiter_or_default()),
      delimiter_in_numbers_(delimiter_.find_first_of("0123456789+-.aefin") == 0),
      may_end_lines_(!context.strict && endpoint.ends_lines),
      values_(context.schema, context.dictionary, notation_of(endpoint)) {
  for (const Attribute& attribute : endpoint.attributes) kinds_.push_back(context.schema.kind(attribute));
}

void RowPrinter::print_header(TextBuffer& out) const {
  for (std::size_t c = 0; c < kinds_.size(); ++c) {
    if (c > 0) append(out, delimiter_);
    append(out, endpoint_.attributes[c].name);
  }
  out.push_back('\n');
}

void RowPrinter::print(const HostTable& table, std::uint64_t begin, std::uint64_t end, TextBuffer& out) {
  if (endpoint_.format == Format::Json) {
    for (std::uint64_t row = begin; row < end; ++row) print_json_row(table, row, out);
    return;
  }
  const bool plain = !kinds_.empty() && delimiter_.size() == 1 && !delimiter_in_numbers_ && !has(Kind::Record);
  if (plain && !has(Kind::Symbol)) return print_plain<false>(table, begin, end, out);
  if (plain && !endpoint_.rfc4180) return print_plain<true>(table, begin, end, out);
  for (std::uint64_t row = begin; row < end; ++row) {
    if (kinds_.empty()) append(out, "()");
    for (std::size_t c = 0; c < kinds_.size(); ++c) {
      if (c > 0) append(out, delimiter_);
      if (kinds_[c] == Kind::Symbol) prefetch_symbols(symbols_, table.columns[c], row, end);
      kinds_[c] == Kind::Record ? print_record(c, table.columns[c][row], out)
                                : print_field(c, table.columns[c][row], out);
    }
    out.push_back('\n');
  }
}

// Rows are sorted, so most begin as the row before did. That beginning is printed once, and then copied.
template <bool WithSymbols>
void RowPrinter::print_plain(const HostTable& table, std::uint64_t begin, std::uint64_t end, TextBuffer& out) {
  // A symbol may take a number's room. A longer one adds its own.
  constexpr std::size_t field_room = max_number_length + 1;
  const std::size_t start = out.size();
  out.resize(start + (end - begin) * kinds_.size() * field_room);
  char* at = out.data() + start;
  // The compiler must assume that a written byte changes any member, so the loop reads locals.
  const std::size_t last = kinds_.size() - 1;
  const HostColumn last_column = table.columns[last];
  const Kind last_kind = kinds_[last];
  const SymbolTable& symbols = symbols_;
  const char delimiter = delimiter_[0];
  const int word_size = word_size_;
  const auto print = [&](const HostColumn& column, std::size_t c, Kind kind, std::uint64_t row, char ending)
      __attribute__((always_inline)) {
    const Value value = column[row];
    if (WithSymbols && kind == Kind::Symbol) {
      prefetch_symbols(symbols, column, row, end);
      if (value >= symbols.size()) refuse_cast(value, "symbol");
      const std::string_view text = symbols.text(value);
      if (text.size() > max_number_length) at = with_more_room(out, at, text.size());
      if (word_scan::copy_and_spot(text, delimiter, at)) check_reads_back(text, c);
      at += text.size();
    } else {
      at = write_padded_number(at, kind, value, word_size);
    }
    *at++ = ending;
  };
  for (std::uint64_t row = begin; row < end;) {
    const std::size_t line = at - out.data();
    for (std::size_t c = 0; c < last; ++c) print(table.columns[c], c, kinds_[c], row, delimiter);
    const std::size_t length = at - out.data() - line;
    std::array<char, max_number_length> beginning;
    const std::uint64_t run_end = length <= beginning.size() ? end_of_run(table, row, end) : row + 1;
    if (run_end != row + 1) std::memcpy(beginning.data(), out.data() + line, beginning.size());
    for (;; at += length) {
      print(last_column, last, last_kind, row, '\n');
      if (++row == run_end) break;
      std::memcpy(at, beginning.data(), beginning.size());
    }
  }
  out.resize(at - out.data());
}

void RowPrinter::print_json_row(const HostTable& table, std::uint64_t row, TextBuffer& out) {
  append(out, endpoint_.json_objects ? ",\n{" : ",\n[");
  for (std::size_t c = 0; c < kinds_.size(); ++c) {
    if (c > 0) append(out, ", ");
    if (endpoint_.json_objects) {
      append_json_string(out, endpoint_.attributes[c].name);
      append(out, ": ");
    }
    values_.print(endpoint_.attributes[c].type, table.columns[c][row], out);
  }
  out.push_back(endpoint_.json_objects ? '}' : ']');
}

// A column of records, such as contexts, has few that come again and again.
void RowPrinter::print_record(std::size_t column, Value id, TextBuffer& out) {
  constexpr std::size_t kept_records = 509;
  if (printed_.empty()) printed_.resize(kept_records);
  Printed& kept = printed_[(id * kinds_.size() + column) % kept_records];
  if (kept.id == id && kept.column == column) return append(out, kept.text);
  const std::size_t start = out.size();
  print_field(column, id, out);
  kept.text = view(out).substr(start);
  kept.id = id;
  kept.column = column;
}

void RowPrinter::print_field(std::size_t column, Value value, TextBuffer& out) {
  constexpr std::size_t padding = 16;  // For copy_and_spot().
  std::string_view text;
  if (kinds_[column] == Kind::Symbol) {
    text = values_.symbol(value);
  } else {
    field_.clear();
    values_.print(endpoint_.attributes[column].type, value, field_);
    field_.reserve(field_.size() + padding);
    text = view(field_);
  }
  if (endpoint_.rfc4180 && (!is_numeric(kinds_[column]) || delimiter_in_numbers_))
    return append_quoted_field(out, text);
  const std::size_t start = out.size();
  out.reserve(start + text.size() + padding);
  out.resize(start + text.size());
  if (word_scan::copy_and_spot(text, delimiter_[0], out.data() + start)) check_reads_back(text, column);
}

void RowPrinter::check_reads_back(std::string_view text, std::size_t column) {
  if (may_end_lines_ && text.size() > 1 && text.ends_with('\n')) {
    text.remove_suffix(1);
    wrote_blank_line_ = true;
  }
  const bool line_end = text.find_first_of("\r\n") != std::string_view::npos;
  // Any delimiter but the tab may stand between a record's brackets.
  const bool sheltered = kinds_[column] == Kind::Record && delimiter_ != "\t" && closes_at_its_end(text);
  // A delimiter of several bytes may begin in the text and end after it.
  const std::string followed = std::string(text) + (column + 1 < kinds_.size() ? delimiter_ : "");
  if (!line_end && (sheltered || followed.find(delimiter_) >= text.size())) return;
  throw Unprintable{
      fmt::format("{} in column {} holds {}, so it would read back as other rows; give rfc4180=true to quote it",
                  in_quotes(text), endpoint_.attributes[column].name, line_end ? "a line end" : "the delimiter")};
}

}  // namespace xlog
