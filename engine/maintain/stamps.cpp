#include "engine/maintain/stamps.hpp"

#include <algorithm>

#include "engine/storage/table_ops.hpp"

namespace xlog::live {
namespace {

// The bounds have the stamp's column.
Table appending(Backend& backend, const Table& rows, Value stamp, RowBounds bounds) {
  Columns from = first_columns(bounds.size());
  from.back() = no_column;
  return gather_tables(backend, {&rows, 1}, make_layout(std::move(bounds)), false, from, stamp);
}

class StampedRows final : public Rows {
 public:
  using Parts = std::vector<std::pair<std::shared_ptr<const Rows>, Value>>;

  StampedRows(Parts parts, RowBounds bounds) : parts_(std::move(parts)), bounds_(std::move(bounds)) {
    for (const auto& part : parts_) size_ += part.first->size();
  }

  std::uint64_t size() const override { return size_; }

  void scan(Backend& backend, const TableVisitor& visit) const override {
    std::vector<Table> tables;
    in_lanes(backend, parts_, [&](const auto& part) {
      part.first->scan(backend,
                       [&](const Table& rows) { tables.push_back(appending(backend, rows, part.second, bounds_)); });
    });
    for (const Table& table : tables) visit(table);
  }

  // They are sorted into an index before any plan asks.
  std::vector<Value> sample(Backend& /*backend*/) const override { return {}; }

 private:
  Parts parts_;
  RowBounds bounds_;
  std::uint64_t size_ = 0;
};

}  // namespace

Table with_stamp(Backend& backend, const Table& rows, Value stamp, RowBounds usual) {
  if (rows.count == 0) return no_table(usual);
  RowBounds bounds = rows.layout->bounds();
  // With room for later stamps, the tables of many rounds are packed alike.
  bounds.push_back(stamp > usual.back().high ? Bounds{0, low_bits(bit_length(stamp) + 2)} : usual.back());
  widen(usual, bounds);
  Table stamped = appending(backend, rows, stamp, std::move(usual));
  stamped.sorted = true;
  return stamped;
}

Table without_stamps(Backend& backend, const Table& rows) {
  RowBounds bounds = rows.layout->bounds();
  bounds.pop_back();
  if (rows.count == 0) return no_table(std::move(bounds));
  Table plain = gather_tables(backend, {&rows, 1}, make_layout(bounds), false, first_columns(bounds.size()));
  plain.sorted = true;
  return plain;
}

void DeltaHistory::add(RelationId id, const Table& delta, bool chained) {
  if (bytes_of(delta) >= bytes_left_) return forget();
  bytes_left_ -= bytes_of(delta);
  stamp_ = chained ? stamp_ | 1 : next_exact_stamp(stamp_);
  deltas_[id].emplace_back(delta, stamp_);
}

void DeltaHistory::forget() {
  deltas_.clear();
  bytes_left_ = 0;
}

std::map<RelationId, SharedVersion> DeltaHistory::stamped(const std::map<RelationId, SharedVersion>& members) const {
  std::map<RelationId, StampedRows::Parts> parts;
  bool is_whole = true;
  for (const auto& [id, version] : members) {
    std::uint64_t size = 0;
    if (const auto found = deltas_.find(id); found != deltas_.end()) {
      for (const auto& [delta, stamp] : found->second) {
        parts[id].emplace_back(std::make_shared<TableRows>(delta, count_rows(version->base().backend(), delta)), stamp);
        size += parts[id].back().first->size();
      }
    }
    is_whole = is_whole && size == version->size();
  }
  std::map<RelationId, SharedVersion> result;
  for (const auto& [id, version] : members) {
    if (!is_whole) parts[id] = {{version->base().shared_rows(), 1}};
    RowBounds bounds = version->bounds();
    // What is computed from stamps then lies within their bounds, without being measured.
    bounds.push_back({0, is_whole ? low_bits(bit_length(last_stamp())) : 1});
    result[id] =
        Version::of(version->base().backend(), bounds, std::make_shared<StampedRows>(std::move(parts[id]), bounds));
  }
  return result;
}

}  // namespace xlog::live
