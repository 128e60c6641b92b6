#include "engine/storage/parked_rows.hpp"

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
  const std::uint64_t most = std::min(backend.available() / 8 / sizeof(Value), 4 * backend.traits().slice_rows);
  return std::max<std::uint64_t>(most / words, 1);
}

}  // namespace

void ParkedRows::add(Depot& depot, Backend& backend, const Rows& rows, const RowBounds& bounds) {
  if (const auto* parked = dynamic_cast<const ParkedRows*>(&rows)) return add(*parked);
  const auto* grid = dynamic_cast<const Grid*>(&rows);
  const auto add_table = [&](const Table& table) { add(depot, backend, table, bounds); };
  if (grid != nullptr && grid->view().bits != nullptr && grid->size() != 0) {
    pieces_.push_back({bounds, grid->size(), {}, std::make_shared<Bits>(park_bits(depot, backend, *grid))});
    size_ += grid->size();
  } else if (const auto* divided = dynamic_cast<const DividedRows*>(&rows)) {
    divided->for_each_piece(backend,
                            [&](const StoredRelation& piece) { add(depot, backend, piece.rows(), piece.bounds()); });
  } else {
    rows.scan(backend, add_table);
  }
}

void ParkedRows::add(Depot& depot, Backend& backend, const Table& table, const RowBounds& bounds) {
  if (table.count == 0) return;
  backend.poll();
  pieces_.push_back({bounds, count_rows(backend, table), depot.park(backend, table)});
  size_ += pieces_.back().rows;
}

void ParkedRows::add(const ParkedRows& other) {
  pieces_.insert(pieces_.end(), other.pieces_.begin(), other.pieces_.end());
  size_ += other.size_;
}

ParkedRows::Bits ParkedRows::park_bits(Depot& depot, Backend& backend, const Grid& grid) {
  const GridView& view = grid.view();
  Bits bits{.row_words = view.row_words,
            .row_of = std::vector<NodeId>(grid.majors().rows.count),
            .majors = grid.majors(),
            .minors = grid.minors()};
  for (Grid::Side* side : {&bits.majors, &bits.minors}) side->rows = depot.park(backend, side->rows);
  std::iota(bits.row_of.begin(), bits.row_of.end(), 0);
  if (view.row_of != nullptr) bits.row_of = backend.to_host(view.row_of, bits.row_of.size());
  bits.rows = std::uint64_t{std::ranges::max(bits.row_of)} + 1;
  bits.words = depot.park(backend, view.bits, bits.rows * bits.row_words);
  return bits;
}

// Some rows of the matrix are a grid of their own, with the majors that have those rows.
void ParkedRows::scan_bits(Backend& backend, const Bits& bits, Range rows, const TableVisitor& visit) {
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
  const Grid::Side majors{{bits.majors.rows.layout, backend.to_backend(keys), row_of.size()}, {0, row_of.size()}};
  const Grid::Side minors{fetch(backend, bits.minors.rows), bits.minors.ids};
  const GridView view{.bits = words.get(), .row_words = bits.row_words, .row_of = places.get()};
  Grid(backend, view, majors, minors, {}).scan(backend, visit);
}

void ParkedRows::scan_within(Backend& backend, const RowBounds& box, const TableVisitor& visit) const {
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
std::optional<std::uint32_t> ParkedRows::word_column() const {
  const auto worded = std::ranges::find_if(pieces_, [](const Piece& piece) { return piece.table.worded; });
  if (worded == pieces_.end()) return std::nullopt;
  const std::uint32_t column = word_column_of(worded->table);
  std::uint64_t rows = 0;
  for (const Piece& piece : pieces_) {
    if (piece.bits || layout_for(piece.table.layout->bounds(), column)->words() > 1) return std::nullopt;
    if (word_column_of(piece.table) == column) rows += piece.rows;
  }
  return 2 * rows > size_ ? std::optional(column) : std::nullopt;
}

std::uint64_t ParkedRows::scanned_bytes() const {
  const std::uint32_t column = word_column().value_or(no_column);
  std::uint64_t words = 0;
  for (const Piece& piece : pieces_) {
    const Table& table = piece.bits ? piece.bits->majors.rows : piece.table;
    const bool as_it_is = !piece.bits && word_column_of(table) == column;
    words += as_it_is ? table.count * table.stride() : piece.rows * (column != no_column ? 2 : table.layout->words());
  }
  return words * sizeof(Value);
}

std::vector<Value> ParkedRows::sample(Backend& backend) const {
  constexpr std::uint64_t most = 512;
  const auto largest = std::ranges::max_element(pieces_, {}, [](const Piece& piece) { return piece.table.count; });
  if (largest == pieces_.end() || largest->table.count == 0) return {};
  Table picked = largest->table;
  if (picked.count <= most) return sample_rows(backend, fetch(backend, picked));
  std::vector<Value> entries(most * picked.stride());
  const Gather gather{picked.view(), nullptr, entries.data()};
  for (std::uint64_t i = 0; i < most; ++i) gather(i);
  picked.data = backend.to_backend(entries);
  picked.count = most;
  return sample_rows(backend, picked);
}

std::shared_ptr<ParkedRows> park_relation(Depot& depot, Backend& backend, const StoredRelation& relation) {
  auto parked = std::make_shared<ParkedRows>();
  parked->add(depot, backend, relation.rows(), relation.bounds());
  return parked;
}

}  // namespace xlog
