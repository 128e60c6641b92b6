#include "engine/storage/grid.hpp"

namespace xlog {

Grid::Grid(Backend& backend, GridView view, Side majors, Side minors, std::vector<std::shared_ptr<void>> storage)
    : view_(view), majors_(std::move(majors)), minors_(std::move(minors)), storage_(std::move(storage)) {
  view_.majors = majors_.rows.view();
  view_.minors = minors_.rows.view();
  const auto [kernel, items] = reader(backend, majors_.ids, minors_.ids);
  size_ = backend.count(items, kernel).total;
}

std::pair<ExpandKernel, std::uint64_t> Grid::reader(const Backend& backend, Range majors, Range minors) const {
  const auto first = static_cast<NodeId>(majors.begin);
  const bool is_host = backend.traits().is_host;
  if (view_.bits == nullptr) {
    const std::uint32_t lane_bits = bit_length(size_ / majors_.ids.size() / (is_host ? 65536 : 4));
    return {GridLists{view_, first, minors, lane_bits}, majors.size() << lane_bits};
  }
  const std::uint32_t grain = is_host ? 256 : size_ == 0 ? 4 : 1;
  const auto per_major = static_cast<std::uint32_t>(divide_up(divide_up(minors.end, 64) - minors.begin / 64, grain));
  return {GridBits{view_, first, minors, grain, per_major}, majors.size() * per_major};
}

void Grid::in_slices(Backend& backend, bool by_major, const std::function<bool(std::uint64_t)>& may_end_at,
                     const std::function<void(Table)>& visit) const {
  const Range ids = by_major ? majors_.ids : minors_.ids;
  const std::uint64_t row_bytes = majors_.rows.layout->words() * sizeof(Value);
  const std::uint64_t aim =
      std::clamp<std::uint64_t>(backend.available() / 16 / row_bytes, 1, backend.traits().slice_rows);
  const std::uint64_t usual = std::max<std::uint64_t>(1, aim / (size_ / ids.size() + 1));
  for (std::uint64_t begin = ids.begin, step = usual; begin < ids.end;) {
    backend.poll();
    Range range{begin, std::min(begin + step, ids.end)};
    while (range.end < ids.end && !may_end_at(range.end)) ++range.end;
    auto [kernel, items] = by_major ? reader(backend, range, minors_.ids) : reader(backend, majors_.ids, range);
    const Counted counted = backend.count(items, kernel);
    if (counted.total > 3 * aim && step > 1) {
      step = divide_up(step, 4);
      continue;
    }
    if (counted.total != 0) {
      Table table = allocate_table(backend, majors_.rows.layout, counted.total);
      std::visit([&](auto& concrete) { concrete.out = table.data.get(); }, kernel);
      backend.write(items, kernel, counted);
      visit(std::move(table));
    }
    begin = range.end;
    if (counted.total < aim / 2) step = std::min(2 * step, 16 * usual);
  }
}

void Grid::scan(Backend& backend, const TableVisitor& visit) const {
  in_slices(
      backend, true, [](std::uint64_t) { return true; }, visit);
}

void Grid::scan_sorted(Backend& backend, const RowBounds& bounds, const TableVisitor& visit) const {
  if (!majors_.leads && (!minors_.leads || view_.bits == nullptr)) return Rows::scan_sorted(backend, bounds, visit);
  // Rows that share their first column must be sorted together.
  const Table& leading = majors_.leads ? majors_.rows : minors_.rows;
  const std::vector<Value> keys = backend.to_host(leading.data.get(), leading.count * leading.stride());
  const auto first_column = [&](std::uint64_t id) { return leading.field(0).get(&keys[id * leading.stride()]); };
  in_slices(
      backend, majors_.leads, [&](std::uint64_t id) { return first_column(id - 1) != first_column(id); },
      [&](Table table) { visit(sort_owned(backend, std::move(table), false)); });
}

}  // namespace xlog
