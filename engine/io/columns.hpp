// From a caller's table to the engine's values.
#pragma once

#include <deque>

#include "engine/io/context.hpp"
#include "engine/io/endpoint.hpp"
#include "engine/io/input_table.hpp"
#include "engine/io/parsed_rows.hpp"
#include "engine/io/plain_numbers.hpp"
#include "engine/io/table_builder.hpp"

namespace xlog {

// The place among `names` of each column of the relation: by name where all are there, and else by position. Throws
// ProgramError where neither fits.
std::vector<std::size_t> choose_columns(const std::vector<std::string>& names, const Endpoint& relation,
                                        const IoContext& context);

// Likewise, for a table. It also throws where those columns differ in length.
std::vector<std::size_t> choose_columns(const InputTable& table, const Endpoint& relation, const IoContext& context);

// Encodes one table after another, each in waves of a few blocks for each thread. Symbols get the ids that a fact file
// of the same rows would give them.
class TableEncoder {
 public:
  TableEncoder(const Endpoint& relation, const std::vector<bool>& stored, const IoContext& context);

  // `chosen` is as from choose_columns(). Throws ProgramError where a value does not fit.
  void add(const InputTable& table, std::span<const std::size_t> chosen, bool last);
  std::uint64_t rows_given() const { return rows_; }
  HostTable finish() { return builder_.finish(); }

 private:
  struct Block : ParsedRows {
    using ParsedRows::ParsedRows;

    std::uint64_t first = 0;
    std::size_t given = 0;                           // Rows of the table, of which the filter keeps `rows`.
    std::vector<std::optional<PlainNumbers>> plain;  // For each column.
    std::vector<Cell> cells;                         // Of the others, column after column.
    std::vector<std::uint32_t> kept;
  };

  void encode_block(const InputTable& table, std::span<const std::size_t> chosen, Block& block) const;
  void apply_filter(const InputTable& table, std::span<const std::size_t> chosen, Block& block) const;
  void keep_symbol(const InputColumn& column, Value symbol, Block& block, std::vector<std::uint32_t>& rows) const;
  void encode_cells(const InputTable& table, std::span<const std::size_t> chosen, Block& block) const;
  // Without `symbols`, it only checks the cell.
  void encode_cell(const Cell& cell, std::size_t column, SymbolBatch* symbols, Value& value) const;
  void store(std::size_t count, double progress);

  const Endpoint& relation_;
  const IoContext& context_;
  std::vector<bool> stored_;
  std::vector<Kind> kinds_;
  bool has_records_;
  std::size_t wave_size_ = 1;
  std::deque<Block> blocks_;
  std::uint64_t rows_ = 0;  // Of the tables before this one.
  TableBuilder builder_;
};

// Encodes one table, and finds what it can of the order of its rows.
HostTable encode_table(const InputTable& table, std::span<const std::size_t> chosen, const Endpoint& relation,
                       const std::vector<bool>& stored, const IoContext& context);

}  // namespace xlog
