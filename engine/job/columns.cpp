#include "engine/job/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/io/for_each.hpp"
#include "engine/io/numbers.hpp"
#include "engine/io/table_builder.hpp"
#include "engine/io/value_parser.hpp"
#include "engine/io/wording.hpp"
#include "engine/symbols_batch.hpp"
#include "parser/error.hpp"

namespace xlog {

namespace {

using ChosenColumns = std::vector<const InputColumn*>;

std::optional<ChosenColumns> columns_by_name(const InputTable& table, const Endpoint& relation) {
  ChosenColumns chosen;
  for (const Attribute& attribute : relation.attributes) {
    if (std::ranges::count(table.columns, attribute.name, &InputColumn::name) != 1) return std::nullopt;
    chosen.push_back(&*std::ranges::find(table.columns, attribute.name, &InputColumn::name));
  }
  if (chosen.empty() && !table.columns.empty()) return std::nullopt;
  return chosen;
}

ChosenColumns columns_by_position(const InputTable& table, const Endpoint& relation, const IoContext& context) {
  std::vector<std::string_view> names;
  names.reserve(relation.attributes.size());
  for (const Attribute& attribute : relation.attributes) names.emplace_back(attribute.name);
  if (table.columns.size() != names.size()) {
    throw ProgramError(fmt::format("error: {} has {} ({}), but was given {}", relation.name,
                                   counted(names.size(), "column"), fmt::join(names, ", "), table.columns.size()));
  }
  ChosenColumns chosen;
  for (const InputColumn& column : table.columns) {
    const std::string_view name = names[chosen.size()];
    if (column.name != name && std::ranges::count(names, column.name) != 0) {
      context.warn(
          fmt::format("warning: the column {} is read as {} of {}, by its position; to go by name, give all of {}",
                      column.name, name, relation.name, fmt::join(names, ", ")));
    }
    chosen.push_back(&column);
  }
  return chosen;
}

ChosenColumns choose_columns(const InputTable& table, const Endpoint& relation, const IoContext& context) {
  const std::optional<ChosenColumns> named = columns_by_name(table, relation);
  ChosenColumns chosen = named ? *named : columns_by_position(table, relation, context);
  if (std::ranges::any_of(chosen, [&](const InputColumn* column) { return column->rows != table.rows; }))
    throw ProgramError(fmt::format("error: the columns given for {} differ in length", relation.name));
  return chosen;
}

// The common cases, which need no check that a fact file's text would get.
template <class Integer>
std::optional<Value> plain_integer(Integer number, Kind wanted, int word_size) {
  if (word_size != 64 && !std::in_range<std::int32_t>(number)) return std::nullopt;
  if (wanted == Kind::Signed && std::in_range<std::int64_t>(number)) return from_signed(number);
  if (wanted == Kind::Unsigned && std::in_range<std::uint64_t>(number)) return static_cast<Value>(number);
  if (wanted == Kind::Float && word_size == 64) return from_float(static_cast<double>(number));
  return std::nullopt;
}

std::optional<Value> plain_number(const Cell& cell, Kind wanted, int word_size) {
  if (const auto* number = std::get_if<std::int64_t>(&cell)) return plain_integer(*number, wanted, word_size);
  if (const auto* number = std::get_if<std::uint64_t>(&cell)) return plain_integer(*number, wanted, word_size);
  const auto* number = std::get_if<double>(&cell);
  if (number == nullptr) return std::nullopt;
  if (wanted == Kind::Float && word_size == 64) return from_float(*number);
  // Beyond 2^53, a float has probably lost digits of the integer that it stands for.
  const bool exact = *number >= -0x1p53 && *number <= 0x1p53;
  if (!exact || static_cast<double>(static_cast<std::int64_t>(*number)) != *number) return std::nullopt;
  return plain_integer(static_cast<std::int64_t>(*number), wanted, word_size);
}

Value encode_through_text(const Cell& cell, TypeId type, const IoContext& context) {
  const auto parse = [&](std::string_view text) { return parse_value(context.schema, context.dictionary, type, text); };
  if (const auto* unfit = std::get_if<UnfitCell>(&cell)) throw TextFault{nullptr, std::string(unfit->reason)};
  if (const auto* text = std::get_if<std::string_view>(&cell)) return parse(*text);
  const Type& wanted = context.schema.types[type];
  if (!is_numeric(wanted.kind))
    throw TextFault{nullptr, fmt::format("a value of type {} must be given as text", wanted.name)};
  if (const auto* number = std::get_if<std::int64_t>(&cell)) return parse(std::to_string(*number));
  if (const auto* number = std::get_if<std::uint64_t>(&cell)) return parse(std::to_string(*number));
  return parse(format_number(Kind::Float, from_float(std::get<double>(cell))));
}

// Works in rounds of a few blocks for each thread.
class TableEncoder {
 public:
  TableEncoder(ChosenColumns columns, const Endpoint& relation, const std::vector<bool>& stored,
               const IoContext& context)
      : columns_(std::move(columns)), relation_(relation), context_(context), builder_(stored) {
    for (const Attribute& attribute : relation.attributes) kinds_.push_back(context.schema.kind(attribute));
    parallel_ = std::ranges::count(kinds_, Kind::Record) == 0;
  }

  HostTable encode(std::uint64_t rows) {
    const std::uint64_t block_rows = std::max<std::size_t>(block_cells / std::max<std::size_t>(columns_.size(), 1), 1);
    std::vector<Block> blocks(4 * thread_count());
    for (std::uint64_t next = 0; next < rows;) {
      context_.checkpoint();
      std::size_t count = 0;
      for (; count < blocks.size() && next < rows; next += blocks[count++].rows) {
        blocks[count].first = next;
        blocks[count].rows = std::min(block_rows, rows - next);
      }
      encode_round(std::span(blocks).first(count), static_cast<double>(next) / static_cast<double>(rows));
    }
    return builder_.finish();
  }

 private:
  static constexpr std::size_t block_cells = 1 << 15;

  struct Block {
    std::uint64_t first = 0;
    std::size_t rows = 0;
    std::vector<Cell> cells;    // Column after column.
    std::vector<Value> values;  // Row after row.
    SymbolBatch symbols;
    std::string fault;
  };

  void encode_round(std::span<Block> blocks, double progress) {
    for_each_index(blocks.size(), parallel_, [&](std::size_t b) { encode_block(blocks[b]); });
    std::vector<SymbolBatch*> batches;
    std::vector<TableBuilder::Block> rows;
    for (Block& block : blocks) {
      if (!block.fault.empty()) throw ProgramError(block.fault);
      if (!block.symbols.texts.empty()) batches.push_back(&block.symbols);
      rows.push_back({block.values.data(), block.rows});
    }
    if (!batches.empty()) {
      SymbolBatch::intern(context_.dictionary.symbols, batches);
      for_each_index(blocks.size(), true, [&](std::size_t b) { place_symbols(blocks[b]); });
    }
    builder_.append(rows, progress);
  }

  void encode_block(Block& block) const {
    const std::size_t arity = columns_.size();
    block.cells.resize(block.rows * arity);
    block.values.resize(block.rows * arity);
    block.symbols.texts.clear();
    for (std::size_t c = 0; c < arity; ++c)
      columns_[c]->read(block.first, std::span(block.cells).subspan(c * block.rows, block.rows));
    for (std::size_t row = 0; row < block.rows; ++row) {
      for (std::size_t c = 0; c < arity; ++c) {
        try {
          block.values[row * arity + c] = encode_cell(block.cells[c * block.rows + row], c, block.symbols);
        } catch (const TextFault& fault) {
          block.fault = fmt::format("error: in row {}, column {} of {}, {}", block.first + row + 1,
                                    relation_.attributes[c].name, relation_.name, fault.message);
          return;
        }
      }
    }
    if (!block.symbols.texts.empty()) block.symbols.look_up(context_.dictionary.symbols);
  }

  // In parallel, a symbol is its place in the batch until place_symbols().
  Value encode_cell(const Cell& cell, std::size_t column, SymbolBatch& symbols) const {
    if (const auto number = plain_number(cell, kinds_[column], context_.schema.word_size)) return *number;
    const auto* text = std::get_if<std::string_view>(&cell);
    if (text == nullptr || kinds_[column] != Kind::Symbol || !parallel_)
      return encode_through_text(cell, relation_.attributes[column].type, context_);
    symbols.texts.push_back(*text);
    return symbols.texts.size() - 1;
  }

  void place_symbols(Block& block) const {
    for (std::size_t c = 0; c < kinds_.size(); ++c) {
      if (kinds_[c] != Kind::Symbol) continue;
      for (std::size_t at = c; at < block.values.size(); at += kinds_.size())
        block.values[at] = block.symbols.id(block.values[at]);
    }
  }

  ChosenColumns columns_;
  const Endpoint& relation_;
  const IoContext& context_;
  std::vector<Kind> kinds_;
  bool parallel_;  // Records are interned one at a time.
  TableBuilder builder_;
};

}  // namespace

HostTable encode_table(const InputTable& table, const Endpoint& relation, const std::vector<bool>& stored,
                       const IoContext& context) {
  // A table without rows often has no columns either, since there was nothing to learn them from.
  if (table.rows == 0 && table.columns.empty()) return TableBuilder(stored).finish();
  return TableEncoder(choose_columns(table, relation, context), relation, stored, context).encode(table.rows);
}

}  // namespace xlog
