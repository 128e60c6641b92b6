#include "engine/io/columns.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "engine/base/numbers.hpp"
#include "engine/base/parallel.hpp"
#include "engine/base/symbols_batch.hpp"
#include "engine/base/wording.hpp"
#include "engine/io/column_names.hpp"
#include "engine/io/merged_rows.hpp"
#include "engine/io/row_order.hpp"
#include "engine/io/table_builder.hpp"
#include "engine/io/value_parser.hpp"
#include "parser/error.hpp"

namespace xlog {

namespace {

constexpr std::size_t block_cells = 1 << 15;

std::vector<std::size_t> columns_by_position(const std::vector<std::string>& given, const Endpoint& relation,
                                             const IoContext& context) {
  std::vector<std::string_view> names;
  names.reserve(relation.attributes.size());
  for (const Attribute& attribute : relation.attributes) names.emplace_back(attribute.name);
  if (given.size() != names.size()) {
    throw ProgramError(fmt::format("error: {} has {} ({}), but was given {}", relation.name,
                                   counted(names.size(), "column"), fmt::join(names, ", "), given.size()));
  }
  std::vector<std::size_t> chosen;
  for (const std::string& column : given) {
    const std::string_view name = names[chosen.size()];
    if (column != name && std::ranges::count(names, column) != 0) {
      context.warn_of(
          Warning::ColumnByPosition,
          fmt::format("warning: the column {} is read as {} of {}, by its position; to go by name, give all of {}",
                      column, name, relation.name, fmt::join(names, ", ")));
    }
    chosen.push_back(chosen.size());
  }
  return chosen;
}

bool encode_plain_number(const Cell& cell, const NumberEncoder& encoder) {
  if (const auto* number = std::get_if<std::int64_t>(&cell)) return encoder(*number);
  if (const auto* number = std::get_if<std::uint64_t>(&cell)) return encoder(*number);
  const auto* number = std::get_if<double>(&cell);
  return number != nullptr && encoder(*number);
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

}  // namespace

std::vector<std::size_t> choose_columns(const std::vector<std::string>& names, const Endpoint& relation,
                                        const IoContext& context) {
  const auto named = find_named_columns(names, relation.attributes);
  if (!named) return columns_by_position(names, relation, context);
  for (const std::size_t place : *named) {
    if (std::ranges::count(names, names[place]) == 1) continue;
    throw ProgramError(
        fmt::format("error: the table given for {} has the column {} twice", relation.name, names[place]));
  }
  return *named;
}

std::vector<std::size_t> choose_columns(const InputTable& table, const Endpoint& relation, const IoContext& context) {
  // A table without rows often has no columns either, since there was nothing to learn them from.
  if (table.rows == 0 && table.columns.empty()) return {};
  std::vector<std::string> names;
  names.reserve(table.columns.size());
  for (const InputColumn& column : table.columns) names.push_back(column.name);
  std::vector<std::size_t> chosen = choose_columns(names, relation, context);
  if (std::ranges::any_of(chosen, [&](std::size_t column) { return table.columns[column].rows != table.rows; }))
    throw ProgramError(fmt::format("error: the columns given for {} differ in length", relation.name));
  return chosen;
}

TableEncoder::TableEncoder(const Endpoint& relation, const std::vector<bool>& stored, const IoContext& context)
    : relation_(relation), context_(context), stored_(stored), builder_(stored) {
  for (const Attribute& attribute : relation.attributes) kinds_.push_back(context.schema.kind(attribute));
  // Records are interned one at a time, and their symbols with them.
  has_records_ = std::ranges::count(kinds_, Kind::Record) != 0;
  if (!has_records_ && thread_count() > 1) wave_size_ = 4 * thread_count();
}

void TableEncoder::add(const InputTable& table, std::span<const std::size_t> chosen, bool last) {
  const std::uint64_t block_rows = std::max<std::size_t>(block_cells / std::max<std::size_t>(kinds_.size(), 1), 1);
  const auto access = wave_size_ == 1 ? SymbolBatch::Access::Alone : SymbolBatch::Access::Shared;
  for (std::uint64_t next = 0; next < table.rows;) {
    context_.checkpoint();
    std::size_t count = 0;
    for (; count < wave_size_ && next < table.rows; ++count) {
      if (count == blocks_.size()) blocks_.emplace_back(context_.dictionary.symbols, access);
      blocks_[count].first = next;
      next += blocks_[count].given = std::min(block_rows, table.rows - next);
    }
    for_each_index(count, true, [&](std::size_t b) { encode_block(table, chosen, blocks_[b]); });
    // Where more tables may follow, the columns grow by doubling.
    store(count, static_cast<double>(rows_ + next) / static_cast<double>((rows_ + table.rows) * (last ? 1 : 2)));
  }
  rows_ += table.rows;
}

void TableEncoder::store(std::size_t count, double progress) {
  std::vector<SymbolBatch*> batches;
  std::vector<TableBuilder::Block> rows;
  for (std::size_t b = 0; b < count; ++b) {
    Block& block = blocks_[b];
    if (block.fault) throw ProgramError(block.fault->message);
    batches.push_back(&block.symbols);
    rows.push_back({block.values.data(), block.rows});
  }
  SymbolBatch::intern(context_.dictionary.symbols, batches);
  builder_.append(rows, progress);
}

void TableEncoder::encode_block(const InputTable& table, std::span<const std::size_t> chosen, Block& block) const {
  const std::size_t arity = kinds_.size();
  block.plain.resize(arity);
  for (std::size_t c = 0; c < arity; ++c) {
    block.plain[c] = PlainNumbers::of(table.columns[chosen[c]], block.first, block.given,
                                      {kinds_[c], context_.schema.word_size == 64});
  }
  apply_filter(table, chosen, block);
  block.values.resize(block.rows * arity);
  for (std::size_t c = 0; c < arity && block.rows != 0; ++c) {
    if (block.plain[c] && stored_[c]) block.plain[c]->encode(block.kept, &block.values[c], arity);
  }
  block.symbols.clear();
  encode_cells(table, chosen, block);
}

// Each range is asked only about the rows that have passed those before it.
void TableEncoder::apply_filter(const InputTable& table, std::span<const std::size_t> chosen, Block& block) const {
  const RowFilter& filter = relation_.filter;
  const auto passing = [&](std::span<const ColumnRange> ranges) {
    std::vector<std::uint32_t> rows(block.given);
    std::iota(rows.begin(), rows.end(), 0);
    for (const ColumnRange& range : ranges) {
      if (const std::optional<PlainNumbers>& numbers = block.plain[range.column]) numbers->keep_within(range, rows);
      if (kinds_[range.column] == Kind::Symbol)
        keep_symbol(table.columns[chosen[range.column]], range.low, block, rows);
    }
    return rows;
  };
  block.kept = filter.empty() ? passing({}) : passing(filter[0]);
  for (std::size_t a = 1; a < filter.size(); ++a) {
    const std::vector<std::uint32_t> earlier = std::exchange(block.kept, {});
    std::ranges::set_union(earlier, passing(filter[a]), std::back_inserter(block.kept));
  }
  block.rows = block.kept.size();
}

void TableEncoder::keep_symbol(const InputColumn& column, Value symbol, Block& block,
                               std::vector<std::uint32_t>& rows) const {
  if (rows.empty() || has_records_) return;
  block.cells.resize(block.given * kinds_.size());
  column.read(block.first, std::span(block.cells).first(block.given));
  const std::string_view wanted = context_.schema.symbols[symbol];
  std::erase_if(rows, [&](std::uint32_t row) {
    const auto* text = std::get_if<std::string_view>(&block.cells[row]);
    return text != nullptr && *text != wanted;
  });
}

// Row by row, which decides the ids of symbols, and which error is the first.
void TableEncoder::encode_cells(const InputTable& table, std::span<const std::size_t> chosen, Block& block) const {
  constexpr std::size_t sparse_share = 8;  // Reading one cell costs as much as so many of a run.
  std::vector<std::size_t> columns;
  std::vector<std::size_t> doubtful;  // Those in which a row that is left out may hold an error.
  for (std::size_t c = 0; c < kinds_.size(); ++c) {
    if (block.plain[c]) continue;
    const InputColumn& column = table.columns[chosen[c]];
    const bool always_fits = column.has_only_texts && kinds_[c] == Kind::Symbol;
    if (always_fits && !stored_[c]) continue;
    columns.push_back(c);
    if (!always_fits) doubtful.push_back(c);
    block.cells.resize(block.given * kinds_.size());
    const std::span cells = std::span(block.cells).subspan(c * block.given, block.given);
    if (always_fits && block.rows * sparse_share < block.given) {
      for (const std::uint32_t row : block.kept) column.read(block.first + row, cells.subspan(row, 1));
    } else {
      column.read(block.first, cells);
    }
  }
  for (std::size_t row = 0, kept = 0; row < block.given && !columns.empty(); ++row) {
    const bool is_kept = kept < block.rows && block.kept[kept] == row;
    for (const std::size_t c : is_kept ? columns : doubtful) {
      try {
        Value unused = 0;
        encode_cell(block.cells[c * block.given + row], c, is_kept ? &block.symbols : nullptr,
                    is_kept ? block.values[kept * kinds_.size() + c] : unused);
      } catch (const TextFault& fault) {
        block.fault = {nullptr, fmt::format("error: in row {}, column {} of {}, {}", rows_ + block.first + row + 1,
                                            relation_.attributes[c].name, relation_.name, fault.message)};
        return;
      }
    }
    kept += is_kept ? 1 : 0;
  }
  block.symbols.look_up();
}

inline void TableEncoder::encode_cell(const Cell& cell, std::size_t column, SymbolBatch* symbols, Value& value) const {
  const auto* text = std::get_if<std::string_view>(&cell);
  if (text != nullptr && kinds_[column] == Kind::Symbol) {
    if (!stored_[column] || symbols == nullptr) return;
    if (!has_records_) return symbols->add(*text, &value);
  }
  if (const auto* unfit = std::get_if<UnfitCell>(&cell);
      unfit && !stored_[column] && unfit->reason == UnfitCell::missing)
    return;
  if (!encode_plain_number(cell, {kinds_[column], context_.schema.word_size == 64, &value}))
    value = encode_through_text(cell, relation_.attributes[column].type, context_);
}

HostTable encode_table(const InputTable& table, std::span<const std::size_t> chosen, const Endpoint& relation,
                       const std::vector<bool>& stored, const IoContext& context) {
  TableEncoder encoder(relation, stored, context);
  encoder.add(table, chosen, true);
  HostTable rows = encoder.finish();
  rows.order = order_of_rows(rows);
  if (table.columns.size() > chosen.size() && rows.order == RowOrder::Unknown)
    warn_of_merged_rows(rows, relation, relation.name, context);
  return rows;
}

}  // namespace xlog
