// What the planner knows of a relation's data: its size, its bounds, and what a sample says of its keys.
#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "planner/plan/bounds.hpp"

namespace xlog {

Columns first_columns(std::size_t count);

class Cardinality {
 public:
  struct Keys {
    double distinct = 1;
    double fan_out = 1;  // Rows for a key that a join asks for. Skew raises it, since joins ask most for heavy keys.
  };

  // Gives random rows, one after another, perhaps none. It is called only once a plan depends on it.
  using Sampler = std::function<std::vector<Value>()>;

  Cardinality(double rows, RowBounds bounds, Sampler sampler)
      : rows_(rows), bounds_(std::move(bounds)), sampler_(std::move(sampler)), distinct_(bounds_.size()) {}

  double rows() const { return rows_; }
  const RowBounds& bounds() const { return bounds_; }
  // `columns` ascend.
  Keys keys(const Columns& columns) const;
  // The same for one column, which a search for an order asks most often.
  double distinct(std::uint32_t column) const;
  // The share of the rows that hold the atom's constants.
  double share_matching(const Atom& atom) const;

 private:
  const std::vector<Value>& sample() const;
  Keys measure(const Columns& columns) const;

  double rows_;
  RowBounds bounds_;
  Sampler sampler_;
  mutable std::recursive_mutex mutex_;  // Several queries may be planned at once.
  mutable std::optional<std::vector<Value>> sample_;
  mutable std::map<Columns, Keys> keys_;
  mutable std::vector<std::atomic<double>> distinct_;  // Zero until it is asked for.
};

enum class EdgeShape : std::uint8_t {
  Directed,
  Symmetric,  // It has (y, x) for each (x, y).
  Ascending,  // x < y in each (x, y).
};

struct IndexKey;

// One input of a query, as the planner sees it.
struct InputProfile {
  const Cardinality* cardinality = nullptr;  // It may be from when there were half or twice as many rows.
  std::uint64_t rows = 0;
  bool compact = false;  // The rows take far less room than an index of them would.

  double index_cost = 1;  // For each row, to build an index that is not there yet. A step of a join costs 1.
  std::vector<const IndexKey*> indexes;        // Those that are there, until its rows change.
  std::optional<std::uint32_t> bitmap_column;  // A scan yields it as words of 64 bits.
  bool stays_compact = false;                  // It is too large to expand, and no round changes it.
  bool outlasts_loop = false;                  // Its indexes will serve every iteration.
  bool packs = false;                          // A row fits one word, so an index can be bitmap on any column.
  // Of a relation of two columns. It takes a pass over the rows, so it is asked only where a plan depends on it.
  std::function<EdgeShape()> edge_shape;
  std::function<bool()> has_loops = [] { return true; };  // Likewise: whether it may have a row (x, x).
  // Whether no two rows agree in the columns. It takes an index and a pass, and is absent for a large compact one.
  std::function<bool(const Columns&)> is_key;
  // Whether it can give bitmaps of the column without listing its rows. Absent unless it has a bitmap_column.
  std::function<bool(std::uint32_t)> gives_bitmaps;

  bool is_probed_by_bit() const { return stays_compact && packs && bitmap_column; }
  // How many its rows make at most.
  double bitmaps() const {
    double cells = 1;
    for (const Bounds& column : cardinality->bounds()) cells *= column.span();
    return std::min(cells / 64, static_cast<double>(rows));
  }
  EdgeShape shape() const { return edge_shape ? edge_shape() : EdgeShape::Directed; }
};

}  // namespace xlog
