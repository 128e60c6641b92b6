// A set of rows as joins read it: scanned in slices, or searched through an index. How the rows are held is hidden.
#pragma once

#include <functional>
#include <map>

#include "engine/base/parallel.hpp"
#include "engine/storage/table_ops.hpp"

namespace xlog {

using TableVisitor = std::function<void(const Table&)>;

// One way to hold distinct rows.
class Rows {
 public:
  virtual ~Rows() = default;

  virtual std::uint64_t size() const = 0;
  // How many entries scan() gives, if that is known.
  virtual std::uint64_t entries() const { return size(); }
  // If scan() gives bitmap tables, the column that their words hold.
  virtual std::optional<std::uint32_t> bitmap_column() const { return std::nullopt; }
  bool is_bitmap() const { return bitmap_column().has_value(); }
  // Whether the rows take far less room than an index of them would.
  virtual bool compact() const { return false; }
  // Whether they are in the backend's memory, where any number of threads may scan them.
  virtual bool is_resident() const { return true; }
  // Of the backend's memory.
  virtual std::uint64_t bytes() const { return 0; }
  // In slices that share no row, in no order.
  virtual void scan(Backend& backend, const TableVisitor& visit) const = 0;
  // Whether those are sorted bitmaps, and no two of them agree in all columns but that of the words.
  virtual bool scans_whole_sets() const { return false; }
  // As scan(), for a reader that would like bitmaps of that column, which some rows can give without being expanded.
  virtual void scan_for(Backend& backend, std::optional<std::uint32_t> /*column*/, const TableVisitor& visit) const {
    scan(backend, visit);
  }
  virtual bool gives_bitmaps(Backend& /*backend*/, std::uint32_t column) const { return bitmap_column() == column; }
  // In ascending slices of plain rows, sorted by their columns in order.
  virtual void scan_sorted(Backend& backend, const RowBounds& bounds, const TableVisitor& visit) const;
  // Some of the rows, to estimate the others by.
  virtual std::vector<Value> sample(Backend& backend) const = 0;
  // Narrows the bounds by what compact rows know of their values without a scan.
  virtual void tighten(RowBounds& /*bounds*/) const {}

  std::vector<Table> tables(Backend& backend) const;
};

// Tables that share no row, and are all bitmap or all plain.
class TableRows : public Rows {
 public:
  TableRows() = default;
  TableRows(Table table, std::uint64_t rows) { add(std::move(table), rows); }
  explicit TableRows(const Table& table) : TableRows(table, table.count) {}

  void add(Table table, std::uint64_t rows);
  std::uint64_t entries() const override { return entries_; }
  std::uint64_t bytes() const override;

  std::uint64_t size() const override { return size_; }
  std::optional<std::uint32_t> bitmap_column() const override { return bitmap_column_; }
  void scan(Backend& backend, const TableVisitor& visit) const override;
  std::vector<Value> sample(Backend& backend) const override;

 private:
  mutable LazyMutex mutex_;
  mutable std::vector<Table> tables_;
  std::optional<std::uint32_t> bitmap_column_;
  std::uint64_t size_ = 0;
  std::uint64_t entries_ = 0;
};

const std::shared_ptr<const Rows>& no_rows();
// About that share of the entries, from all of the tables.
std::shared_ptr<TableRows> sample_entries(Backend& backend, const Rows& rows, double share);

// Any number of threads may read it, and ask for indexes, while none changes its rows.
class IndexedRows {
 public:
  IndexedRows(Backend& backend, RowBounds bounds, std::shared_ptr<const Rows> rows = no_rows())
      : backend_(&backend), bounds_(std::move(bounds)), rows_(std::move(rows)) {}

  Backend& backend() const { return *backend_; }
  const RowBounds& bounds() const { return bounds_; }
  const Rows& rows() const { return *rows_; }
  const std::shared_ptr<const Rows>& shared_rows() const { return rows_; }
  std::uint64_t size() const { return rows_->size(); }
  // What a scan visits: rows, or bitmaps of them.
  double entries() const { return static_cast<double>(std::min(rows_->entries(), size())); }
  void scan(const TableVisitor& visit) const { rows_->scan(*backend_, visit); }
  InputProfile profile();
  // By the order of the columns. An index that is the rows themselves takes only its directory.
  std::map<Columns, std::uint64_t> index_bytes() const;

  // Sorted runs that together hold every row once: one run, or if `in_runs` perhaps a large and a small one.
  std::vector<Index> index(const IndexKey& key, bool in_runs = false);
  // The entries that index() would have to sort first, unless another thread is at it.
  std::uint64_t index_backlog(const IndexKey& key);
  // Does that work, and does not wait for another thread that has begun it.
  void prepare_index(const IndexKey& key, bool in_runs);

  // `rows` are the rows so far and the `added` ones. Indexes catch up only when they are next asked for.
  void grow(std::shared_ptr<const Rows> rows, const Table& added);
  // Its indexes start from those of `earlier`, which has the same bounds and all its rows but the `added` ones.
  void inherit_indexes(const IndexedRows& earlier, const Table& added);
  // The same rows, held in another way.
  void rehouse(std::shared_ptr<const Rows> rows) { rows_ = std::move(rows); }
  // Other rows, within the same bounds.
  void replace(std::shared_ptr<const Rows> rows);
  // They must hold the rows.
  void set_bounds(RowBounds bounds);
  void drop_indexes() { indexes_.clear(); }
  // Whether each iteration of a running loop reads it.
  void set_outlasts_loop(bool outlasts) { outlasts_loop_ = outlasts; }

  // Spares the pass over the rows that would find it.
  void set_edge_shape(EdgeShape shape) { edge_shape_ = shape; }

 private:
  struct GrowingIndex {
    std::vector<Index> runs;  // Empty until it is built.
    std::vector<Table> pending;
    std::uint64_t pending_entries = 0;
    bool is_shared = false;  // Its table is that of the rows.
    LazyMutex mutex;
  };

  EdgeShape edge_shape();
  bool is_key(const Columns& columns);
  GrowingIndex& entry_of(const IndexKey& key);
  void update(GrowingIndex& index, const IndexKey& key, bool in_runs);
  void build(GrowingIndex& index, const IndexKey& key);
  void catch_up(GrowingIndex& index, const IndexKey& key, bool in_runs);

  Backend* backend_;
  RowBounds bounds_;
  std::shared_ptr<const Rows> rows_;
  LazyMutex mutex_;  // For the map and the cardinality.
  std::map<IndexKey, GrowingIndex> indexes_;
  std::unique_ptr<Cardinality> cardinality_;
  bool outlasts_loop_ = false;
  std::optional<EdgeShape> edge_shape_;
};

// Arithmetic leaves bounds far wider than the values, and rows are packed by their bounds. Small relations share a
// wait.
std::vector<RowBounds> measured_bounds(Backend& backend, std::span<const IndexedRows* const> relations);
inline RowBounds measured_bounds(Backend& backend, const IndexedRows* relation) {
  return measured_bounds(backend, {&relation, 1})[0];
}

}  // namespace xlog
