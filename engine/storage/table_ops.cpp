#include "engine/storage/table_ops.hpp"
#include "engine/backend/kernels/hashed_level.hpp"
#include "engine/backend/kernels/segment_tree.hpp"
#include "engine/backend/kernels/table_kernels.hpp"
#include "engine/base/parallel.hpp"

#include <algorithm>

namespace xlog {
namespace {

// Keys are judged by the pairs of sampled rows that share one. Among many millions of rows, 512 would find hardly any.
std::uint64_t sample_size(std::uint64_t rows) {
  return std::min(rows, std::clamp<std::uint64_t>(rows / 2048, 512, 4096));
}

void repack_into(Backend& backend, const Table& part, const Table& result, std::uint64_t at, const Columns& from,
                 std::optional<Value> filler) {
  Value* out = result.data.get() + at * result.stride();
  if (from.empty() && part.is_bitmap == result.is_bitmap && part.layout->packs_like(*result.layout)) {
    return backend.copy(out, part.data.get(), part.count * part.stride() * sizeof(Value));
  }
  std::vector<FieldMove> moves;
  for (const std::uint32_t column : result.layout->order()) {
    const std::uint32_t source = from.empty() ? column : from[column];
    const Field to = result.field(column);
    moves.push_back({source == no_column ? Field{filler.value_or(to.low)} : part.field(source), to});
  }
  Repack kernel{.rows = part.view(), .out = out, .words = result.layout->words(), .to_bitmaps = result.is_bitmap};
  const auto spilled = fill_small_array(backend, kernel.moves, moves);
  backend.for_each(part.count, kernel);
}

bool ascends(Backend& backend, const Table& table) {
  const std::vector<Value> words = backend.to_host(table.data.get(), table.count * table.stride());
  for (std::size_t at = table.stride(); at < words.size(); at += table.stride()) {
    if (!key_less(&words[at - table.stride()], &words[at], table.layout->words())) return false;
  }
  return true;
}

// A kernel that keeps every entry need not copy them.
template <class Kernel>
Table filter(Backend& backend, Table table, Kernel kernel) {
  const Counted counted = backend.count(table.count, kernel);
  table.sorted = true;
  if (counted.total == table.count) return table;
  Table result = allocate_table(backend, table.layout, counted.total, table.is_bitmap);
  kernel.out = result.data.get();
  backend.write(table.count, kernel, counted);
  result.sorted = true;
  return result;
}

}  // namespace

Table allocate_table(Backend& backend, SharedLayout layout, std::uint64_t count, bool is_bitmap) {
  Table table{.layout = std::move(layout), .count = count, .is_bitmap = is_bitmap, .sorted = count <= 1};
  table.data = backend.allocate(count * table.stride());
  return table;
}

Table gather_tables(Backend& backend, std::span<const Table> parts, const SharedLayout& layout, bool is_bitmap,
                    const Columns& from, std::optional<Value> filler) {
  std::vector<Table> ready;
  std::uint64_t count = 0;
  for (const Table& part : parts) {
    const bool keeps_bitmaps = is_bitmap && from.empty() && part.layout->order().back() == layout->order().back();
    ready.push_back(part.is_bitmap && !keeps_bitmaps ? expand_bitmaps(backend, part) : part);
    count += ready.back().count;
  }
  Table result = allocate_table(backend, layout, count, is_bitmap);
  std::uint64_t at = 0;
  for (const Table& part : ready) {
    repack_into(backend, part, result, at, from, filler);
    at += part.count;
  }
  return result;
}

Table sort_owned(Backend& backend, Table table, bool may_repeat) {
  if (table.count > 1 && !table.sorted) {
    backend.sort(table.data, table.count, table.stride(), table.layout->bits());
    if (may_repeat || table.is_bitmap) return without_repeats(backend, table);
  }
  table.sorted = true;
  return table;
}

Table sorted_copy(Backend& backend, std::span<const Table> parts, const SharedLayout& layout, bool is_bitmap) {
  const bool in_order = parts.size() == 1 && parts[0].sorted && parts[0].layout->order() == layout->order();
  if (in_order && parts[0].is_bitmap == is_bitmap && parts[0].layout->packs_like(*layout)) return parts[0];
  // Plain rows are half as long as words, and sort without a permutation.
  if (is_bitmap && !in_order && std::ranges::none_of(parts, &Table::is_bitmap)) {
    const Table plain = sorted_copy(backend, parts, layout);
    return sorted_copy(backend, {&plain, 1}, layout, true);
  }
  Table table = gather_tables(backend, parts, layout, is_bitmap);
  if (!in_order) return sort_owned(backend, std::move(table), std::ranges::any_of(parts, &Table::may_repeat));
  table.sorted = true;
  return is_bitmap ? without_repeats(backend, table) : table;
}

Table without_repeats(Backend& backend, const Table& table) { return filter(backend, table, Unique{table.view()}); }

Table merge(Backend& backend, const Table& a, const Table& b) {
  if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
  XLOG_ASSERT(a.sorted && b.sorted && a.layout->packs_like(*b.layout));
  const CostModel::Tables& model = backend.model().tables;
  // Bitmaps whose keys are there already only add their bits, which spares two more passes over the whole.
  const bool pools =
      a.is_bitmap && static_cast<double>(a.count) >= model.least_pooling_ratio * static_cast<double>(b.count);
  const Table added = pools ? subtract(backend, b, a) : b;
  Table result = allocate_table(backend, a.layout, a.count + added.count, a.is_bitmap);
  backend.for_each(divide_up(result.count, model.merge_grain),
                   Merge{a.view(), added.view(), model.merge_grain, result.data.get()});
  result.sorted = true;
  if (pools && added.count != b.count)
    backend.for_each(b.count, PoolBitmaps{b.view(), result.data.get(), result.count});
  return result.is_bitmap && !pools ? without_repeats(backend, result) : result;
}

Table subtract(Backend& backend, const Table& rows, const Table& known) {
  if (rows.count == 0 || known.count == 0) return rows;
  XLOG_ASSERT(rows.sorted && known.sorted && rows.layout->packs_like(*known.layout));
  return filter(backend, rows, Subtract{rows.view(), known.view()});
}

Table expand_bitmaps(Backend& backend, const Table& table) {
  if (!table.is_bitmap) return table;
  if (table.known_rows != 0 && !table.sorted && table.count <= backend.model().tables.most_spread_bitmaps) {
    Table rows = allocate_table(backend, table.layout, table.known_rows);
    const Array<Value> placed = backend.allocate(1, Backend::Fill::Zero);
    backend.for_each(table.count, SpreadBitmaps{{table.view(), rows.data.get()}, placed.get()});
    return rows;
  }
  const Expanded rows = expand(backend, table.count, ExpandBitmaps{table.view()}, 1);
  return {table.layout, rows.data, rows.count, false, table.sorted};
}

std::uint64_t count_rows(Backend& backend, const Table& table) {
  if (!table.is_bitmap) return table.count;
  return table.known_rows != 0 ? table.known_rows : backend.count(table.count, ExpandBitmaps{table.view()}).total;
}

std::vector<Bounds> measure_columns(Backend& backend, std::span<const TableColumn> columns) {
  if (columns.empty()) return {};
  const Array<Value> extremes = backend.allocate(2 * columns.size(), Backend::Fill::Zero);
  for (Value* out = extremes.get(); const auto& [table, column] : columns) {
    backend.for_each(divide_up(table.count, MeasureColumn::grain),
                     MeasureColumn{table.view(), table.field(column), out});
    out += 2;
  }
  const std::vector<Value> found = backend.to_host(extremes.get(), 2 * columns.size());
  std::vector<Bounds> bounds(columns.size());
  for (std::size_t c = 0; c < columns.size(); ++c) bounds[c] = {~found[2 * c], found[2 * c + 1]};
  return bounds;
}

std::vector<Value> sample_rows(Backend& backend, const Table& table) {
  Table picked = table;
  if (const std::uint64_t size = sample_size(table.count); size < table.count) {
    picked = allocate_table(backend, table.layout, size, table.is_bitmap);
    backend.for_each(size, Gather{table.view(), nullptr, picked.data.get()});
  }
  const std::vector<Value> packed = backend.to_host(picked.data.get(), picked.count * picked.stride());
  const std::uint32_t words = table.layout->words();
  std::vector<const Value*> rows;
  for (std::size_t at = 0; at < packed.size(); at += picked.stride()) rows.push_back(&packed[at]);
  // A random sample may take a row twice.
  if (picked.count < table.count) {
    std::ranges::sort(rows, [&](const Value* a, const Value* b) { return key_less(a, b, words); });
    const auto same = [&](const Value* a, const Value* b) { return key_equal(a, b, words); };
    rows.erase(std::unique(rows.begin(), rows.end(), same), rows.end());
  }

  std::vector<Value> values;
  for (const Value* row : rows) {
    const Value member = table.is_bitmap ? row[0] + nth_one(row[1], mix(row[0]) % count_ones(row[1])) : 0;
    for (std::uint32_t c = 0; c < table.layout->arity(); ++c)
      values.push_back(table.field(c).get(table.is_bitmap ? &member : row));
  }
  return values;
}

Index::Index(Backend& backend, Table table) : table_(std::move(table)) {
  XLOG_ASSERT(table_.sorted && (!backend.model().tables.checks_order || ascends(backend, table_)));
  if (table_.count < 16 || table_.count >= UINT32_MAX) return;
  // Bounds may be far wider than the rows, but only the host can look at those for free.
  const Layout& layout = *table_.layout;
  const Bounds keys = backend.is_host() ? Bounds{table_.view()[0][0], table_.view()[table_.count - 1][0]}
                                        : Bounds{0, layout.last_key()};
  // One bucket for each value of the first column where they are dense, and never many rows to a bucket.
  const std::uint32_t length = bit_length(keys.high - keys.low);
  const std::uint32_t coarsest =
      length - std::min(length, bit_length(table_.count / backend.model().tables.rows_per_bucket));
  const std::uint32_t finest = length - std::min(length, bit_length(2 * table_.count));
  const auto first =
      std::ranges::find_if(layout.order(), [&](std::uint32_t c) { return layout.bounds()[c].span() > 1; });
  shift_ = std::clamp(first != layout.order().end() && layout.field(*first).word == 0 ? layout.field(*first).shift : 0,
                      finest, coarsest);
  first_bucket_ = keys.low >> shift_;
  buckets_ = (keys.high >> shift_) - first_bucket_ + 1;
  directory_ = backend.allocate<std::uint32_t>(buckets_ + 1);
  const std::uint64_t grain = backend.model().tables.offsets_grain;
  backend.for_each(divide_up(buckets_ + 1, grain),
                   FillDirectory{table_.view(), buckets_, shift_, grain, directory_.get(), first_bucket_});
}

Index::Index(Backend& backend, Table table, const IndexKey& key) : Index(backend, std::move(table)) {
  if (const Field column = key.hashed_level ? table_.field(key.order[*key.hashed_level]) : Field{};
      key.hashed_level && table_.stride() == 1 && column.mask < UINT32_MAX && table_.count < INT32_MAX) {
    hashed_ = backend.allocate<std::uint32_t>(2 * table_.count, Backend::Fill::Zero);
    backend.for_each(table_.count, HashLevel{view(), column});
  }
  if (key.summary == Op::Constant) return;
  tree_ = backend.allocate(table_.count);
  for (std::uint64_t end = table_.count; end > 1; end = divide_up(end, 2))
    backend.for_each(
        end / 2, FillTree{{table_.view(), table_.field(key.summary_column), tree_.get(), key.summary, key.summary_kind},
                          divide_up(end, 2)});
}

std::uint64_t Index::directory_bytes() const {
  const std::lock_guard lock(trie_->mutex);
  return (buckets_ + ((hashed_ ? 2 : 0) + trie_->keys.size()) * table_.count) * sizeof(std::uint32_t);
}

Array<std::uint32_t> Index::narrow_keys(Backend& backend, std::uint32_t column, Value low, std::uint32_t below) const {
  constexpr std::uint64_t longest_vector = 64;
  const std::lock_guard lock(trie_->mutex);
  const auto known = trie_->keys.find({column, low, below});
  if (known != trie_->keys.end()) return known->second;
  const Array<std::uint32_t> keys = backend.allocate<std::uint32_t>(table_.count + longest_vector);
  const Field key = table_.field(column);
  const Field bits{(key.low - low) << below, key.mask << below | low_bits(below), key.word, key.shift - below};
  in_isolation([&] {
    backend.for_each(table_.count, UnpackColumn{table_.view(), bits, nullptr, {keys.get(), 0, true}});
  });
  return trie_->keys[{column, low, below}] = keys;
}

bool Index::repeats(Backend& backend, std::uint32_t column) const {
  if (column == table_.layout->order().back()) return false;
  const std::lock_guard lock(trie_->mutex);
  if (!trie_->repeats.contains(column)) {
    in_isolation([&] {
      const Counted groups = backend.count(table_.count, GroupStarts{table_.view(), table_.field(column)});
      trie_->repeats[column] = groups.total != table_.count;
    });
  }
  return trie_->repeats[column];
}

EdgeFacts check_edges(Backend& backend, const Index& edges) {
  const Table& table = edges.table();
  if (table.stride() != 1) return {};
  const Array<Value> found = backend.allocate(3, Backend::Fill::Zero);
  backend.for_each(table.count, CheckEdges{edges.view(), table.field(0), table.field(1), found.get()});
  const std::vector<Value> flags = backend.to_host(found.get(), 3);
  return {flags[0] == 0   ? EdgeShape::Ascending
          : flags[1] == 0 ? EdgeShape::Symmetric
                          : EdgeShape::Directed,
          flags[2] != 0};
}

}  // namespace xlog
