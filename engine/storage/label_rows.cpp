#include "engine/storage/label_rows.hpp"

#include <bit>

namespace xlog {
namespace {

ListLabels lister(const Backend& backend, const LabelKeys& keys, Range sources, const LabelMatrix& matrix) {
  return {keys.is_max,
          matrix,
          keys.sources.slice(sources).view(),
          keys.states.view(),
          keys.states.field(keys.column),
          backend.is_host() ? 64U : 1U};
}

std::uint64_t items_of(const ListLabels& kernel) { return kernel.sources.count * kernel.items_per_source(); }

Table write_labels(Backend& backend, const LabelKeys& keys, ListLabels kernel, const Counted& counted) {
  Table rows = allocate_table(backend, keys.states.layout, counted.total);
  rows.sorted = keys.ascend;
  kernel.out = rows.data.get();
  backend.write(items_of(kernel), kernel, counted);
  return rows;
}

}  // namespace

LabelSlice LabelSlice::packed(Backend& backend, Range sources, std::uint64_t states, const Value* merits) {
  const std::uint64_t cells = sources.size() * states;
  const Array<Value> extremes = backend.allocate(2, Backend::Fill::Zero);
  backend.for_each(divide_up(cells, MeasureLabels::grain), MeasureLabels{merits, cells, extremes.get()});
  const std::vector<Value> found = backend.to_host(extremes.get(), 2);

  LabelSlice slice{.sources = sources, .merits = {-found[0], found[1]}};
  XLOG_ASSERT(slice.merits.low != 0);  // Each source has a seed.
  LabelMatrix& matrix = slice.matrix;
  matrix.floor = slice.merits.low - 1;
  matrix.shift = std::countr_zero(64 / std::bit_ceil(bit_length(slice.merits.high - matrix.floor)));
  matrix.row_words = divide_up(states, std::uint64_t{1} << matrix.shift);
  slice.storage = backend.allocate(sources.size() * matrix.row_words);
  matrix.words = slice.storage.get();
  backend.for_each(sources.size() * matrix.row_words, PackLabels{merits, states, matrix, slice.storage.get()});
  return slice;
}

Table list_labels(Backend& backend, const LabelKeys& keys, Range sources, const LabelMatrix& matrix) {
  const ListLabels kernel = lister(backend, keys, sources, matrix);
  return write_labels(backend, keys, kernel, backend.count(items_of(kernel), kernel));
}

LabelRows::LabelRows(Backend& backend, LabelKeys keys, std::vector<LabelSlice> slices)
    : keys_(std::move(keys)), slices_(std::move(slices)) {
  for (const LabelSlice& slice : slices_) {
    const ListLabels kernel = lister(backend, keys_, slice.sources, slice.matrix);
    size_ += counted_.emplace_back(backend.count(items_of(kernel), kernel)).total;
  }
}

std::uint64_t LabelRows::bytes() const {
  std::uint64_t words = 0;
  for (const LabelSlice& slice : slices_) words += slice.sources.size() * slice.matrix.row_words;
  return words * sizeof(Value);
}

void LabelRows::scan(Backend& backend, const TableVisitor& visit) const {
  for (std::size_t s = 0; s < slices_.size(); ++s) {
    backend.poll();
    visit(write_labels(backend, keys_, lister(backend, keys_, slices_[s].sources, slices_[s].matrix), counted_[s]));
  }
}

void LabelRows::scan_sorted(Backend& backend, const RowBounds& bounds, const TableVisitor& visit) const {
  keys_.ascend ? scan(backend, visit) : Rows::scan_sorted(backend, bounds, visit);
}

void LabelRows::tighten(RowBounds& bounds) const {
  Bounds merits;
  for (const LabelSlice& slice : slices_) merits = merits | slice.merits;
  bounds[keys_.column] = keys_.is_max ? merits : Bounds{~merits.high, ~merits.low};
}

}  // namespace xlog
