#include "engine/storage/spilled_rows.hpp"
#include "engine/backend/kernels/table_kernels.hpp"

#include <numeric>

namespace xlog {
namespace {

bool overlap(const RowBounds& a, const RowBounds& b) {
  for (std::size_t c = 0; c < std::min(a.size(), b.size()); ++c) {
    if ((a[c] & b[c]).empty()) return false;
  }
  return true;
}

// How many entries of so many words to fetch at once.
std::uint64_t fetch_step(const Backend& backend, std::uint64_t words) {
  const std::uint64_t most = std::min(backend.available() / 8 / sizeof(Value), 4 * backend.model().tables.slice_rows);
  return std::max<std::uint64_t>(most / words, 1);
}

}  // namespace

void SpilledRows::add(SpillStore& spills, Backend& backend, const Rows& rows, const RowBounds& bounds) {
  if (const auto* spilled = dynamic_cast<const SpilledRows*>(&rows)) return add(*spilled);
  const auto* closure = dynamic_cast<const ClosureRows*>(&rows);
  const auto add_table = [&](const Table& table) { add(spills, backend, table, bounds); };
  if (closure != nullptr && closure->view().is_matrix() && closure->size() != 0) {
    pieces_.push_back({bounds, closure->size(), {}, std::make_shared<Bits>(spill_bits(spills, backend, *closure))});
    size_ += closure->size();
  } else if (const auto* divided = dynamic_cast<const PartitionedRows*>(&rows)) {
    divided->for_each_piece(backend,
                            [&](const IndexedRows& piece) { add(spills, backend, piece.rows(), piece.bounds()); });
  } else {
    rows.scan(backend, add_table);
  }
}

void SpilledRows::add(SpillStore& spills, Backend& backend, const Table& table, const RowBounds& bounds) {
  if (table.count == 0) return;
  backend.poll();
  pieces_.push_back({bounds, count_rows(backend, table), spills.spill(backend, table)});
  size_ += pieces_.back().rows;
}

void SpilledRows::add(const SpilledRows& other) {
  pieces_.insert(pieces_.end(), other.pieces_.begin(), other.pieces_.end());
  size_ += other.size_;
}

SpilledRows::Bits SpilledRows::spill_bits(SpillStore& spills, Backend& backend, const ClosureRows& closure) {
  const ClosureView& view = closure.view();
  Bits bits{.row_words = view.row_words,
            .row_of = std::vector<NodeId>(closure.majors().rows.count),
            .majors = closure.majors(),
            .minors = closure.minors()};
  for (ClosureRows::Side* side : {&bits.majors, &bits.minors}) side->rows = spills.spill(backend, side->rows);
  std::iota(bits.row_of.begin(), bits.row_of.end(), 0);
  if (view.row_of != nullptr) bits.row_of = backend.to_host(view.row_of, bits.row_of.size());
  bits.rows = std::uint64_t{std::ranges::max(bits.row_of)} + 1;
  bits.words = spills.spill(backend, view.bits, bits.rows * bits.row_words);
  return bits;
}

// Some rows of the matrix are a closure of their own, with the majors that have those rows.
void SpilledRows::scan_bits(Backend& backend, const Bits& bits, Range rows, const TableVisitor& visit) {
  std::vector<NodeId> row_of;
  std::vector<Value> keys;
  const RowsView all = bits.majors.rows.view();
  for (std::uint64_t major = bits.majors.ids.begin; major < bits.majors.ids.end; ++major) {
    if (bits.row_of[major] < rows.begin || bits.row_of[major] >= rows.end) continue;
    row_of.push_back(bits.row_of[major] - rows.begin);
    keys.insert(keys.end(), all[major], all[major + 1]);
  }
  if (row_of.empty()) return;
  const Array<Value> first(bits.words, bits.words.get() + rows.begin * bits.row_words);
  const Array<Value> words = fetch(backend, first, rows.size() * bits.row_words);
  const Array<NodeId> places = backend.to_backend(row_of);
  const ClosureRows::Side majors{{bits.majors.rows.layout, backend.to_backend(keys), row_of.size()},
                                 {0, row_of.size()}};
  const ClosureRows::Side minors{fetch(backend, bits.minors.rows), bits.minors.ids};
  const ClosureView view{.bits = words.get(), .row_words = bits.row_words, .row_of = places.get()};
  ClosureRows(backend, view, majors, minors, {}).scan(backend, visit);
}

void SpilledRows::scan_within(Backend& backend, const RowBounds& box, const TableVisitor& visit) const {
  for (const Piece& piece : pieces_) {
    if (!overlap(piece.bounds, box)) continue;
    const std::uint64_t count = piece.bits ? piece.bits->rows : piece.table.count;
    for (Range part; part.end < count;) {
      backend.poll();
      const std::uint64_t step = fetch_step(backend, piece.bits ? piece.bits->row_words : piece.table.stride());
      part = {part.end, std::min(part.end + step, count)};
      piece.bits ? scan_bits(backend, *piece.bits, part, visit) : visit(fetch(backend, piece.table.slice(part)));
    }
  }
}

// Words, if most of the rows have them and all could.
std::optional<std::uint32_t> SpilledRows::bitmap_column() const {
  const auto is_bitmap = std::ranges::find_if(pieces_, [](const Piece& piece) { return piece.table.is_bitmap; });
  if (is_bitmap == pieces_.end()) return std::nullopt;
  const std::uint32_t column = bitmap_column_of(is_bitmap->table);
  std::uint64_t rows = 0;
  for (const Piece& piece : pieces_) {
    if (piece.bits || layout_for(piece.table.layout->bounds(), column)->words() > 1) return std::nullopt;
    if (bitmap_column_of(piece.table) == column) rows += piece.rows;
  }
  return 2 * rows > size_ ? std::optional(column) : std::nullopt;
}

std::uint64_t SpilledRows::scanned_bytes() const {
  const std::uint32_t column = bitmap_column().value_or(no_column);
  std::uint64_t words = 0;
  for (const Piece& piece : pieces_) {
    const Table& table = piece.bits ? piece.bits->majors.rows : piece.table;
    const bool as_it_is = !piece.bits && bitmap_column_of(table) == column;
    words += as_it_is ? table.count * table.stride() : piece.rows * (column != no_column ? 2 : table.layout->words());
  }
  return words * sizeof(Value);
}

std::vector<Value> SpilledRows::sample(Backend& backend) const {
  constexpr std::uint64_t most = 512;
  const auto largest = std::ranges::max_element(pieces_, {}, [](const Piece& piece) { return piece.table.count; });
  if (largest == pieces_.end() || largest->table.count == 0) return {};
  const Table& table = largest->table;
  if (table.count <= most) return sample_rows(backend, fetch(backend, table));
  std::vector<Value> entries(most * table.stride());
  const Gather gather{table.view(), nullptr, entries.data()};
  for (std::uint64_t i = 0; i < most; ++i) gather(i);
  return sample_rows(backend, {table.layout, backend.to_backend(entries), most, table.is_bitmap});
}

std::shared_ptr<SpilledRows> spill_relation(SpillStore& spills, Backend& backend, const IndexedRows& relation) {
  auto spilled = std::make_shared<SpilledRows>();
  spilled->add(spills, backend, relation.rows(), relation.bounds());
  return spilled;
}

}  // namespace xlog
