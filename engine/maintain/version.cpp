#include "engine/maintain/version.hpp"

namespace xlog::live {
namespace {

// A layer that has only grown by those rows merges them into its indexes.
SharedRows next_layer(const IndexedRows& layer, const Table& rows, const Table& more) {
  SharedRows next = indexed(layer.backend(), rows);
  if (layer.size() > more.count && rows.count == layer.size() + more.count && next->bounds() == layer.bounds())
    next->inherit_indexes(layer, more);
  return next;
}

}  // namespace

Version::Version(SharedRows base)
    : base_(std::move(base)),
      bounds_(base_->bounds()),
      edit_(Edit::none(bounds_)),
      added_(indexed(base_->backend(), edit_.gained)),
      removed_(added_) {}

SharedVersion Version::of(Backend& backend, RowBounds bounds, std::shared_ptr<const Rows> rows) {
  return std::make_shared<Version>(std::make_shared<IndexedRows>(backend, std::move(bounds), std::move(rows)));
}

SharedVersion Version::of(Backend& backend, const Table& rows) {
  return std::make_shared<Version>(indexed(backend, rows));
}

SharedVersion Version::edited(const Edit& edit, std::uint64_t flat_rows) const {
  Backend& backend = base_->backend();
  const auto next = std::make_shared<Version>(*this);
  next->flat_ = nullptr;
  next->edit_ = edit_.then(backend, edit);
  if (edit.gained.count != 0) widen(next->bounds_, edit.gained.layout->bounds());
  // A layer that is as it was keeps its indexes.
  if (next->edit_.gained.data != edit_.gained.data) next->added_ = next_layer(*added_, next->edit_.gained, edit.gained);
  if (next->edit_.lost.data != edit_.lost.data) next->removed_ = next_layer(*removed_, next->edit_.lost, edit.lost);
  return base_->size() <= flat_rows ? next->flattened() : next;
}

SharedVersion Version::flattened() const {
  if (flat_) return flat_;
  if (layered_rows() == 0) return std::make_shared<Version>(base_);
  Backend& backend = base_->backend();
  const Table sorted = base_->index({first_columns(bounds_.size())})[0].table();
  const Table rows = united(backend, difference(backend, sorted, edit_.lost), edit_.gained);
  return of(backend, bounds_, std::make_shared<TableRows>(rows));
}

void Version::sort_base() const {
  const Table sorted = base_->index({first_columns(bounds_.size())})[0].table();
  if (!base_->rows().is_bitmap()) base_->rehouse(std::make_shared<TableRows>(sorted));
}

const SharedVersion& Version::flat() const { return flat_ = flattened(); }

}  // namespace xlog::live
