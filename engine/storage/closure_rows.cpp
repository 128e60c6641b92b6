#include "engine/storage/closure_rows.hpp"
#include "engine/storage/partition_rows.hpp"

namespace xlog {

template <class Read>
auto ClosureRows::with_reader(const Backend& backend, Range majors, const Read& read) const {
  const Range minors = minors_.ids;
  const auto first = static_cast<NodeId>(majors.begin);
  const bool is_host = backend.is_host();
  if (view_.bits == nullptr) {
    const std::uint32_t lane_bits = bit_length(size_ / majors_.ids.size() / (is_host ? 65536 : 4));
    return read(ClosureLists{view_, first, minors, lane_bits}, majors.size() << lane_bits);
  }
  const std::uint32_t grain = is_host ? 256 : size_ == 0 ? 4 : 1;
  const auto per_major = static_cast<std::uint32_t>(divide_up(divide_up(minors.end, 64) - minors.begin / 64, grain));
  return read(ClosureBits{view_, first, minors, grain, per_major}, majors.size() * per_major);
}

ClosureRows::ClosureRows(Backend& backend, ClosureView view, Side majors, Side minors,
                         std::vector<std::shared_ptr<void>> storage)
    : view_(view), majors_(std::move(majors)), minors_(std::move(minors)), storage_(std::move(storage)) {
  view_.majors = majors_.rows.view();
  view_.minors = minors_.rows.view();
  size_ = with_reader(backend, majors_.ids,
                      [&](auto kernel, std::uint64_t items) { return backend.count(items, kernel).total; });
}

void ClosureRows::in_slices(Backend& backend, const std::function<bool(std::uint64_t)>& may_end_at,
                            const std::function<void(Table)>& visit) const {
  const Range ids = majors_.ids;
  const std::uint64_t most_words =
      std::min(backend.available() / 16 / sizeof(Value), backend.model().tables.slice_rows);
  const std::uint64_t aim = std::max<std::uint64_t>(1, most_words / majors_.rows.layout->words());
  const std::uint64_t usual = std::max<std::uint64_t>(1, aim / (size_ / ids.size() + 1));
  for (std::uint64_t begin = ids.begin, step = usual; begin < ids.end;) {
    backend.poll();
    Range range{begin, std::min(begin + step, ids.end)};
    while (range.end < ids.end && !may_end_at(range.end)) ++range.end;
    const Counted counted =
        with_reader(backend, range, [&](auto kernel, std::uint64_t items) { return backend.count(items, kernel); });
    if (counted.total > 3 * aim && step > 1) {
      step = divide_up(step, 4);
      continue;
    }
    if (counted.total != 0) {
      Table table = allocate_table(backend, majors_.rows.layout, counted.total);
      with_reader(backend, range, [&](auto kernel, std::uint64_t items) {
        kernel.out = table.data.get();
        backend.write(items, kernel, counted);
      });
      visit(std::move(table));
    }
    begin = range.end;
    if (counted.total < aim / 2) step = std::min(2 * step, 16 * usual);
  }
}

std::optional<ClosureRows::Bitmaps> ClosureRows::bitmaps_of(Backend& backend, const Side& side) const {
  if (!view_.is_matrix() || side.columns.size() != 1 || side.rows.layout->arity() < 2) return std::nullopt;
  const SharedLayout layout = layout_for(side.rows.layout->bounds(), side.columns[0]);
  if (layout->words() != 1) return std::nullopt;
  Columns from(layout->arity(), no_column);
  from[side.columns[0]] = side.columns[0];
  const Table own = side.rows.slice(side.ids);
  const Table words = without_repeats(backend, gather_tables(backend, {&own, 1}, layout, true, from));
  if (static_cast<double>(own.count) <
      backend.model().closures.least_minors_per_bitmap * static_cast<double>(words.count))
    return std::nullopt;
  const std::vector<Value> entries = backend.to_host(words.data.get(), 2 * words.count);
  std::vector<ClosureWords::Group> groups;
  for (std::uint64_t at = 0, first = side.ids.begin; at < entries.size(); first += count_ones(entries[at + 1]), at += 2)
    groups.emplace_back(entries[at], entries[at + 1], first);
  return Bitmaps{layout, backend.to_backend(groups), static_cast<std::uint32_t>(groups.size())};
}

void ClosureRows::scan_bitmaps(Backend& backend, const Bitmaps& bitmaps, const TableVisitor& visit) const {
  Columns from = first_columns(bitmaps.layout->arity());
  from[bitmaps.layout->order().back()] = no_column;
  const std::uint64_t most = std::min(backend.available() / 256, backend.model().tables.slice_rows / 2);
  for (Range majors{0, majors_.ids.begin}; majors.end < majors_.ids.end;) {
    backend.poll();
    majors = {majors.end, std::min(majors.end + most / bitmaps.count + 1, majors_.ids.end)};
    const Table own = majors_.rows.slice(majors);
    const Table keys = gather_tables(backend, {&own, 1}, bitmaps.layout, false, from);
    const ClosureWords kernel{view_, keys.data.get(), static_cast<NodeId>(majors.begin), bitmaps.groups.get(),
                              bitmaps.count};
    const Expanded words = expand(backend, majors.size() * bitmaps.count, kernel, 2);
    if (words.count != 0) visit({bitmaps.layout, words.data, words.count, true, majors_.columns.size() == 1});
  }
}

std::optional<ClosureRows::Bitmaps> ClosureRows::bitmaps_across(Backend& backend, std::uint32_t column) const {
  if (majors_.columns != Columns{column}) return std::nullopt;
  Side side = majors_;
  side.ids = {majors_.ids.begin % 64, majors_.ids.end - majors_.ids.begin / 64 * 64};
  side.rows = majors_.rows.slice({majors_.ids.begin / 64 * 64, majors_.ids.end});
  return bitmaps_of(backend, side);
}

bool ClosureRows::gives_bitmaps(Backend& backend, std::uint32_t column) const {
  return bitmap_column() == column || bitmaps_across(backend, column);
}

void ClosureRows::scan_for(Backend& backend, std::optional<std::uint32_t> column, const TableVisitor& visit) const {
  const std::optional<Bitmaps> across = column ? bitmaps_across(backend, *column) : std::nullopt;
  if (!across) return scan(backend, visit);
  for (Range strip{0, minors_.ids.begin}; strip.end < minors_.ids.end;) {
    strip = {strip.end, std::min(strip.end / 64 * 64 + strip_width(backend), minors_.ids.end)};
    transposed(backend, strip).scan_bitmaps(backend, *across, visit);
  }
}

std::uint64_t ClosureRows::strip_width(const Backend& backend) const {
  const std::uint64_t most_words = std::min(backend.available() / 128, backend.model().tables.slice_rows / 4);
  return 64 * std::max<std::uint64_t>(1, most_words / majors_.ids.size());
}

void ClosureRows::scan(Backend& backend, const TableVisitor& visit) const {
  if (bitmaps_) return scan_bitmaps(backend, *bitmaps_, visit);
  in_slices(
      backend, [](std::uint64_t) { return true; }, visit);
}

std::function<bool(std::uint64_t)> ClosureRows::first_column_changes(Backend& backend) const {
  const Table& leading = majors_.leads ? majors_.rows : minors_.rows;
  return [keys = backend.to_host(leading.data.get(), leading.count * leading.stride()), field = leading.field(0),
          stride = leading.stride()](std::uint64_t id) {
    return field.get(&keys[(id - 1) * stride]) != field.get(&keys[id * stride]);
  };
}

ClosureRows ClosureRows::transposed(Backend& backend, Range minors) const {
  const auto whole_words = [](Range ids) { return Range{ids.begin / 64, divide_up(ids.end, 64)}; };
  const Range across = whole_words(minors);
  const Range down = whole_words(majors_.ids);
  const Array<Value> bits = backend.allocate(64 * across.size() * down.size());
  backend.for_each(across.size() * down.size(),
                   TransposeBits{view_, majors_.ids, across.begin, across.size(), down.size(), bits.get()});
  const auto from_first_word = [](const Side& side, Range ids) {
    const std::uint64_t first = ids.begin / 64 * 64;
    return Side{side.rows.slice({first, ids.end}), {ids.begin - first, ids.end - first}, side.leads, side.columns};
  };
  return {backend,
          {.bits = bits.get(), .row_words = down.size()},
          from_first_word(minors_, minors),
          from_first_word(majors_, majors_.ids),
          {bits}};
}

void ClosureRows::scan_sorted(Backend& backend, const RowBounds& bounds, const TableVisitor& visit) const {
  if (!majors_.leads && (!minors_.leads || !view_.is_matrix())) return Rows::scan_sorted(backend, bounds, visit);
  const auto may_end_at = first_column_changes(backend);
  if (majors_.leads) {
    // Bits are read in the order of the ids.
    const bool in_order = view_.bits != nullptr && bounds.size() == 2 && minors_.ascends;
    return in_slices(backend, may_end_at, [&](Table table) {
      table.sorted = table.sorted || in_order;
      visit(sort_owned(backend, std::move(table), false));
    });
  }
  // Turning the bits over costs far less than sorting their rows.
  const std::uint64_t step = strip_width(backend);
  for (Range strip{0, minors_.ids.begin}; strip.end < minors_.ids.end;) {
    strip = {strip.end, std::min(strip.end / 64 * 64 + step, minors_.ids.end)};
    while (strip.end < minors_.ids.end && !may_end_at(strip.end)) ++strip.end;
    transposed(backend, strip).scan_sorted(backend, bounds, visit);
  }
}

}  // namespace xlog
