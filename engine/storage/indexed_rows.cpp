#include "engine/storage/indexed_rows.hpp"
#include "engine/backend/kernels/table_kernels.hpp"

#include <cmath>

namespace xlog {

void Rows::scan_sorted(Backend& backend, const RowBounds& bounds, const TableVisitor& visit) const {
  const std::vector<Table> parts = tables(backend);
  if (parts.empty()) return;
  const bool natural = parts.size() == 1 && parts[0].layout->order() == first_columns(bounds.size());
  const bool in_words = bitmap_column() == bounds.size() - 1;
  const SharedLayout layout = natural ? parts[0].layout : make_layout(bounds, {}, in_words);
  const Table all = sorted_copy(backend, parts, layout, in_words && layout->words() == 1);
  const std::uint64_t step = std::max<std::uint64_t>(1, backend.model().tables.slice_rows / (all.is_bitmap ? 64 : 1));
  for (std::uint64_t at = 0; at < all.count; at += step) {
    visit(expand_bitmaps(backend, all.slice({at, std::min(at + step, all.count)})));
  }
}

std::vector<Table> Rows::tables(Backend& backend) const {
  std::vector<Table> parts;
  scan(backend, [&](const Table& table) { parts.push_back(table); });
  return parts;
}

void TableRows::add(Table table, std::uint64_t rows) {
  size_ += rows;
  entries_ += table.count;
  if (table.count != 0 && table.is_bitmap) bitmap_column_ = table.layout->order().back();
  if (table.count != 0) tables_.push_back(std::move(table));
}

std::uint64_t TableRows::bytes() const {
  std::uint64_t total = 0;
  for (const Table& table : tables_) total += bytes_of(table);
  return total;
}

void TableRows::scan(Backend& backend, const TableVisitor& visit) const {
  std::unique_lock lock(mutex_);
  // Each table costs its reader a kernel, so many small ones are joined, once.
  if (tables_.size() > 8 && entries_ / tables_.size() < backend.model().tables.small_rows) {
    const auto alike = [&](const Table& table) { return table.layout->packs_like(*tables_[0].layout); };
    if (std::ranges::all_of(tables_, alike))
      in_isolation([&] { tables_ = {gather_tables(backend, tables_, tables_[0].layout, is_bitmap())}; });
  }
  const std::vector<Table> tables = tables_;
  lock.unlock();
  for (const Table& table : tables) visit(table);
}

std::vector<Value> TableRows::sample(Backend& backend) const {
  const std::lock_guard lock(mutex_);
  if (tables_.empty()) return {};
  return sample_rows(backend, *std::ranges::max_element(tables_, {}, &Table::count));
}

const std::shared_ptr<const Rows>& no_rows() {
  static const std::shared_ptr<const Rows> none = std::make_shared<TableRows>();
  return none;
}

std::shared_ptr<TableRows> sample_entries(Backend& backend, const Rows& rows, double share) {
  auto sample = std::make_shared<TableRows>();
  rows.scan(backend, [&](const Table& table) {
    Table picked = table;
    if (const auto count = static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(table.count)));
        2 * count < table.count) {
      picked = allocate_table(backend, table.layout, count, table.is_bitmap);
      backend.for_each(count, Gather{table.view(), nullptr, picked.data.get()});
      picked = sort_owned(backend, std::move(picked));
    }
    sample->add(picked, count_rows(backend, picked));
  });
  return sample;
}

std::vector<RowBounds> measured_bounds(Backend& backend, std::span<const IndexedRows* const> relations) {
  std::vector<RowBounds> all;
  all.reserve(relations.size());
  std::vector<TableColumn> waiting;
  std::vector<Bounds*> places;
  const auto measure = [&] {
    const std::vector<Bounds> found = measure_columns(backend, std::exchange(waiting, {}));
    for (std::size_t w = 0; w < found.size(); ++w) *places[w] = *places[w] | found[w];
    places.clear();
  };
  for (const IndexedRows* relation : relations) {
    const Rows& rows = relation->rows();
    RowBounds& bounds = all.emplace_back(relation->bounds());
    rows.tighten(bounds);
    Columns wide = first_columns(bounds.size());
    std::erase_if(wide, [&](std::uint32_t c) { return bounds[c].high - bounds[c].low < UINT32_MAX; });
    if (wide.empty() || rows.is_bitmap() || rows.compact() || rows.size() == 0) continue;
    for (const std::uint32_t c : wide) bounds[c] = {};
    rows.scan(backend, [&](const Table& table) {
      for (const std::uint32_t c : wide) {
        waiting.push_back({table, c});
        places.push_back(&bounds[c]);
      }
      // A scan may make its tables, and only small ones can be held.
      if (rows.size() > backend.model().tables.least_renumbered_rows) measure();
    });
  }
  measure();
  return all;
}

EdgeShape IndexedRows::edge_shape() {
  if (const std::lock_guard lock(mutex_); edge_shape_) return *edge_shape_;
  const EdgeShape shape = check_edges(*backend_, index({{0, 1}})[0]).shape;
  const std::lock_guard lock(mutex_);
  return edge_shape_.emplace(shape);
}

bool IndexedRows::is_key(const Columns& columns) {
  Columns order = first_columns(bounds_.size());
  std::ranges::stable_partition(order, [&](std::uint32_t c) { return std::ranges::count(columns, c) != 0; });
  return !index({order})[0].repeats(*backend_, order[columns.size() - 1]);
}

void IndexedRows::set_bounds(RowBounds bounds) {
  bounds_ = std::move(bounds);
  indexes_.clear();
  cardinality_ = nullptr;
}

std::map<Columns, std::uint64_t> IndexedRows::index_bytes() const {
  std::map<Columns, std::uint64_t> bytes;
  for (const auto& [key, index] : indexes_) {
    for (const Index& run : index.runs)
      bytes[key.order] += run.directory_bytes() + (index.is_shared ? 0 : bytes_of(run.table()));
  }
  return bytes;
}

InputProfile IndexedRows::profile() {
  const std::lock_guard lock(mutex_);
  const auto rows = static_cast<double>(size());
  if (!cardinality_ || rows > 2 * cardinality_->rows() || 2 * rows < cardinality_->rows()) {
    cardinality_ = std::make_unique<Cardinality>(rows, bounds_, [this] {
      std::vector<Value> sample;
      in_isolation([&] { sample = rows_->sample(*backend_); });
      return sample;
    });
  }
  InputProfile profile{.cardinality = cardinality_.get(),
                       .rows = size(),
                       .compact = rows_->compact(),
                       .bitmap_column = rows_->bitmap_column()};
  for (const auto& [key, index] : indexes_) {
    if (!key.order.empty()) profile.indexes.push_back(&key);
  }
  std::uint32_t bits = 6;
  for (const Bounds& column : bounds_) bits += std::max(1U, bit_length(column.high - column.low));
  profile.packs = bits <= 64;
  profile.outlasts_loop = outlasts_loop_;
  const bool may_list = !profile.compact || size() <= backend_->model().joins.least_narrowed_rows;
  if (bounds_.size() == 2 && may_list && size() != 0) {
    profile.edge_shape = [this] { return edge_shape(); };
    profile.has_loops = [this] { return check_edges(*backend_, index({{0, 1}})[0]).may_have_loops; };
  }
  if (may_list) profile.is_key = [this](const Columns& columns) { return is_key(columns); };
  if (profile.bitmap_column)
    profile.gives_bitmaps = [this](std::uint32_t column) { return rows_->gives_bitmaps(*backend_, column); };
  return profile;
}

IndexedRows::GrowingIndex& IndexedRows::entry_of(const IndexKey& key) {
  const std::lock_guard lock(mutex_);
  return indexes_[key];
}

std::vector<Index> IndexedRows::index(const IndexKey& key, bool in_runs) {
  GrowingIndex& index = entry_of(key);
  const std::lock_guard lock(index.mutex);
  update(index, key, in_runs);
  return index.runs;
}

std::uint64_t IndexedRows::index_backlog(const IndexKey& key) {
  GrowingIndex& index = entry_of(key);
  const std::unique_lock<std::mutex> lock(index.mutex, std::try_to_lock);
  if (!lock) return 0;
  if (index.runs.empty()) return std::max<std::uint64_t>(1, rows_->entries());
  // Merging a row costs about a sixteenth of sorting one.
  return index.pending.empty() ? 0 : index.pending_entries + index.runs.back().table().count / 16;
}

void IndexedRows::prepare_index(const IndexKey& key, bool in_runs) {
  GrowingIndex& index = entry_of(key);
  if (const std::unique_lock<std::mutex> lock(index.mutex, std::try_to_lock); lock) update(index, key, in_runs);
}

void IndexedRows::update(GrowingIndex& index, const IndexKey& key, bool in_runs) {
  if (index.runs.empty() || !index.pending.empty() || (!in_runs && index.runs.size() > 1))
    in_isolation([&] { index.runs.empty() ? build(index, key) : catch_up(index, key, in_runs); });
}

void IndexedRows::build(GrowingIndex& index, const IndexKey& key) {
  std::vector<Table> parts;
  rows_->scan_for(*backend_, key.is_bitmap ? std::optional(key.order.back()) : std::nullopt,
                  [&](const Table& table) { parts.push_back(table); });
  const Lane lane(*backend_, &index);
  const SharedLayout layout = make_layout(bounds_, key.order, key.is_bitmap);
  // The slices of a compact relation were made for this, and go before the sort takes as much again.
  if (rows_->compact() && parts.size() > 1 && parts[0].is_bitmap) {
    Table all = gather_tables(*backend_, std::exchange(parts, {}), layout, key.is_bitmap);
    index.runs.emplace_back(*backend_, sort_owned(*backend_, std::move(all)), key);
  } else {
    index.runs.emplace_back(*backend_, sorted_copy(*backend_, parts, layout, key.is_bitmap), key);
  }
  index.is_shared = parts.size() == 1 && parts[0].data == index.runs[0].table().data;
}

// With r rows in the small run and d added in a round, merging the runs once r * r > d * all makes a round cost about
// the square root of d * all.
void IndexedRows::catch_up(GrowingIndex& index, const IndexKey& key, bool in_runs) {
  const Lane lane(*backend_, &index);
  const Table& large = index.runs[0].table();
  Table recent = sorted_copy(*backend_, index.pending, large.layout, large.is_bitmap);
  const double added = static_cast<double>(recent.count) + 256;
  if (index.runs.size() > 1) recent = merge(*backend_, index.runs[1].table(), recent);
  const bool apart = in_runs && large.count * large.stride() > backend_->model().tables.small_rows &&
                     static_cast<double>(recent.count) < std::sqrt(2 * added * static_cast<double>(large.count)) &&
                     recent.count < large.count / 8;
  std::vector<Index> runs;
  if (apart) runs.push_back(index.runs[0]);
  runs.emplace_back(*backend_, apart ? recent : merge(*backend_, large, recent), key);
  index = {std::move(runs)};
}

void IndexedRows::grow(std::shared_ptr<const Rows> rows, const Table& added) {
  rows_ = std::move(rows);
  if (added.count == 0) return;
  edge_shape_.reset();
  for (auto entry = indexes_.begin(); entry != indexes_.end();) {
    GrowingIndex& index = entry->second;
    // An index that has fallen this far behind is quicker to build anew, if anyone still wants it. One that has long
    // been idle mostly belongs to a plan that is gone, so it goes sooner, and a large one in any case.
    const std::uint64_t idle_rounds = index.pending.size();
    const std::uint64_t entries = index.runs.empty() ? 0 : index.runs[0].table().count;
    const bool is_behind = idle_rounds > 1 && index.pending_entries * (idle_rounds < 8 ? 1 : 8) > entries;
    const bool forgotten =
        index.runs.empty() || is_behind || (idle_rounds >= 12 && entries > backend_->model().tables.most_idle_entries);
    index.pending.push_back(added);
    index.pending_entries += added.count;
    entry = forgotten ? indexes_.erase(entry) : std::next(entry);
  }
}

void IndexedRows::inherit_indexes(const IndexedRows& earlier, const Table& added) {
  XLOG_ASSERT(bounds_ == earlier.bounds_ && size() == earlier.size() + added.count);
  indexes_ = earlier.indexes_;
  std::erase_if(indexes_, [](const auto& entry) { return entry.second.is_shared; });
  grow(rows_, added);
}

void IndexedRows::replace(std::shared_ptr<const Rows> rows) {
  edge_shape_.reset();
  rows_ = std::move(rows);
  indexes_.clear();
}

}  // namespace xlog
