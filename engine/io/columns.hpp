// From a caller's table to the engine's values.
#pragma once

#include <deque>

#include "engine/io/context.hpp"
#include "engine/io/endpoint.hpp"
#include "engine/io/input_table.hpp"
#include "engine/io/parsed_rows.hpp"
#include "engine/io/table_builder.hpp"

namespace xlog {

// The place among `names` of each column of the relation: by name where all are there, and else by position. Throws
// ProgramError where neither fits.
std::vector<std::size_t> choose_columns(const std::vector<std::string>& names, const Endpoint& relation,
                                        const IoContext& context);

// Encodes one table after another, each in waves of a few blocks for each thread. Symbols get the ids that a fact file
// of the same rows would give them.
class TableEncoder {
 public:
  TableEncoder(const Endpoint& relation, const std::vector<bool>& stored, const IoContext& context);

  // `chosen` is as from choose_columns(). Throws ProgramError where a value does not fit.
  void add(const InputTable& table, std::span<const std::size_t> chosen, bool last);
  HostTable finish() { return builder_.finish(); }

 private:
  struct Block : ParsedRows {
    using ParsedRows::ParsedRows;

    std::uint64_t first = 0;
    std::vector<Cell> cells;  // Column after column.
  };

  void encode_block(const InputTable& table, std::span<const std::size_t> chosen, Block& block) const;
  void encode_cell(const Cell& cell, std::size_t column, SymbolBatch& symbols, Value& value) const;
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

// Chooses the columns of one table, and encodes it.
HostTable encode_table(const InputTable& table, const Endpoint& relation, const std::vector<bool>& stored,
                       const IoContext& context);

}  // namespace xlog
