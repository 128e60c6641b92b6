// From rows to the lines of a delimited or JSON file.
#pragma once

#include <algorithm>

#include "engine/base/host_table.hpp"
#include "engine/base/value_printer.hpp"
#include "engine/io/context.hpp"
#include "engine/io/endpoint.hpp"

namespace xlog {

// One for each thread.
class RowPrinter {
 public:
  RowPrinter(const Endpoint& endpoint, const IoContext& context);

  // Appends rows [begin, end). A JSON row starts with a comma and a newline; any other ends with a newline.
  // Throws Unprintable.
  void print(const HostTable& table, std::uint64_t begin, std::uint64_t end, TextBuffer& out);
  void print_header(TextBuffer& out) const;

  // Unless strict, a symbol may end with a newline where its endpoint `ends_lines`. This says that one did.
  bool wrote_blank_line() const { return wrote_blank_line_; }

 private:
  struct Printed {
    Value id = 0;
    std::size_t column = SIZE_MAX;
    std::string text;
  };

  bool has(Kind kind) const { return std::ranges::find(kinds_, kind) != kinds_.end(); }
  // The common rows: a delimiter of one byte, no quotes and no records.
  template <bool WithSymbols>
  void print_plain(const HostTable& table, std::uint64_t begin, std::uint64_t end, TextBuffer& out);
  void print_json_row(const HostTable& table, std::uint64_t row, TextBuffer& out);
  void print_record(std::size_t column, Value id, TextBuffer& out);
  void print_field(std::size_t column, Value value, TextBuffer& out);
  void check_reads_back(std::string_view text, std::size_t column);

  const Endpoint& endpoint_;
  const SymbolTable& symbols_;
  int word_size_;
  std::string delimiter_;
  std::vector<Kind> kinds_;
  bool delimiter_in_numbers_;
  bool may_end_lines_;
  bool wrote_blank_line_ = false;
  ValuePrinter values_;
  TextBuffer field_;
  std::vector<Printed> printed_;
};

}  // namespace xlog
