#include "engine/storage/transfer.hpp"
#include "engine/backend/kernels/table_kernels.hpp"
#include "engine/base/device_table.hpp"

namespace xlog {
namespace {

const Domain* domain_of(const ColumnDomains& domains, std::size_t column) {
  return domains.empty() ? nullptr : domains[column];
}

bool is_small(const Domain* domain) { return domain == nullptr || domain->size <= 1 << 20; }

const Value* values_on_host(Backend& backend, const Domain& domain) {
  if (domain.values_on_host.empty()) domain.values_on_host = backend.to_host(domain.values.get(), domain.size);
  return domain.values_on_host.data();
}

Table sorted_distances(Backend& backend, const std::vector<StagedColumn>& columns, const SharedLayout& layout,
                       std::uint64_t rows) {
  Table table = allocate_table(backend, layout, rows);
  Value* out = table.data.get();
  for (const StagedColumn& column : columns) {
    backend.for_each(column.rows,
                     PackColumn{.column = column.view, .field = layout->field(0), .first_in_word = true, .out = out});
    out += column.rows;
  }
  return sort_owned(backend, std::move(table));
}

Table marked_distances(Backend& backend, const std::vector<StagedColumn>& columns, const SharedLayout& layout) {
  const Bounds bounds = layout->bounds()[0];
  const std::uint64_t words = (bounds.high - bounds.low) / 64 + 1;
  const Array<Value> bits = backend.allocate(words, Backend::Fill::Zero);
  for (const StagedColumn& column : columns)
    backend.for_each(column.rows, MarkValues{column.view, bounds.low, bits.get()});
  const Expanded found = expand(backend, words, ListBits{bits.get()}, 1);
  return {layout, found.data, found.count, false, true};
}

// Rows of several words sort faster once they have their dense ids, and those need every column first.
bool sorts_on_the_way(const Backend& backend, const HostTable& table) {
  if (table.columns.empty() || table.device || table.order != RowOrder::Unknown ||
      table.rows < backend.model().tables.least_streamed_rows || 64 * table.rows >= backend.available())
    return false;
  RowBounds bounds;
  for (const HostColumn& column : table.columns) bounds.push_back({column.low(), column.high()});
  return Layout(bounds).words() == 1;
}

// The pieces shrink, so that little is left to do when the last has come.
Table upload_sorted(Backend& backend, const HostTable& table) {
  std::vector<Array<char>> arrays;
  std::vector<ColumnUpload> uploads;
  for (const HostColumn& column : table.columns) {
    arrays.push_back(backend.allocate<char>(table.rows * column.width()));
    uploads.push_back({arrays.back().get(), static_cast<const char*>(column.data()), column.width()});
  }
  const std::uint64_t ends[] = {table.rows / 2, table.rows / 8 * 7, table.rows};
  Table sorted;
  backend.upload_in_pieces(uploads, ends, [&](Range rows) {
    StagedTable piece{.rows = rows.size()};
    for (std::size_t c = 0; c < uploads.size(); ++c) {
      const HostColumn& column = table.columns[c];
      const ColumnView view{uploads[c].to + rows.begin * column.width(), column.low(), column.narrow()};
      piece.columns.push_back({nullptr, view, {column.low(), column.high()}, rows.size()});
    }
    Table packed = pack(backend, {&piece, 1}, uploads.size());
    if (rows.end == table.rows) arrays.clear();
    sorted = merge(backend, sorted, sort_owned(backend, std::move(packed), false));
  });
  return without_repeats(backend, sorted);
}

}  // namespace

StagedTable stage_sorting(Backend& backend, const HostTable& table) {
  if (!sorts_on_the_way(backend, table)) return stage(backend, table);
  return stage(backend, upload_sorted(backend, table));
}

StagedTable stage(Backend& backend, const Table& table) {
  StagedTable staged{.rows = table.count};
  if (table.sorted && table.layout->order() == first_columns(table.layout->arity())) staged.sorted = table;
  for (std::uint32_t c = 0; c < table.layout->arity(); ++c) {
    const Array<Value> data = table.stride() == 1 ? table.data : backend.allocate(table.count);
    if (table.stride() != 1)
      backend.for_each(table.count, UnpackColumn{table.view(), table.field(c), nullptr, {data.get()}});
    const ColumnView view =
        table.stride() == 1 ? ColumnView{.data = data.get(), .field = table.field(c)} : ColumnView{data.get()};
    const Bounds bounds = table.layout->bounds()[c];
    staged.columns.push_back(
        {data, view, bounds.span() <= 0x1p32 ? bounds : measure_column(backend, table, c), table.count});
  }
  return staged;
}

StagedTable stage(Backend& backend, const HostTable& table) {
  StagedTable staged{.rows = table.rows, .order = table.order};
  for (const HostColumn& column : table.columns) {
    std::shared_ptr<void> storage = column.storage();
    if (backend.is_host() == (table.device != nullptr)) {
      const std::uint64_t bytes = table.rows * column.width();
      storage = backend.allocate<char>(bytes);
      table.device ? table.device->download(storage.get(), column.data(), bytes)
                   : backend.upload(storage.get(), column.data(), bytes);
    }
    const Bounds bounds = table.rows == 0 ? Bounds{} : Bounds{column.low(), column.high()};
    staged.columns.push_back({storage, {storage.get(), column.low(), column.narrow()}, bounds, table.rows});
  }
  return staged;
}

Table distinct_values(Backend& backend, const std::vector<StagedColumn>& columns, Bounds bounds) {
  std::uint64_t rows = 0;
  for (const StagedColumn& column : columns) rows += column.rows;
  const SharedLayout layout = make_layout({bounds});
  const bool marks = rows != 0 && bounds.span() <= 128.0 * static_cast<double>(rows) + 65536;
  return marks ? marked_distances(backend, columns, layout) : sorted_distances(backend, columns, layout, rows);
}

std::optional<Domain> make_domain(Backend& backend, const std::vector<StagedColumn>& columns, double dense_share) {
  Domain domain;
  for (const StagedColumn& column : columns) domain.bounds = domain.bounds | column.bounds;
  if (domain.bounds.span() <= 64) return std::nullopt;
  const Table distances = distinct_values(backend, columns, domain.bounds);
  if (static_cast<double>(distances.count) > dense_share * domain.bounds.span()) return std::nullopt;
  domain.size = distances.count;
  domain.values = backend.allocate(domain.size);
  backend.for_each(domain.size, UnpackColumn{distances.view(), distances.field(0), nullptr, {domain.values.get()}});
  domain.distances.emplace(backend, distances);
  return domain;
}

Table pack(Backend& backend, std::span<const StagedTable> parts, std::size_t arity, const ColumnDomains& domains) {
  const bool sorted = parts.size() == 1 && parts[0].sorted;
  if (sorted && std::ranges::count(domains, nullptr) == std::ssize(domains)) return *parts[0].sorted;
  RowBounds bounds(arity);
  std::uint64_t rows = 0;
  for (const StagedTable& part : parts) {
    rows += part.rows;
    for (std::size_t c = 0; c < arity && part.rows != 0; ++c) {
      const Domain* domain = domain_of(domains, c);
      bounds[c] = bounds[c] | (domain != nullptr ? Bounds{0, domain->size - 1} : part.columns[c].bounds);
    }
  }
  const SharedLayout layout = make_layout(std::move(bounds));
  if (arity == 0)
    return {layout, backend.allocate(1, Backend::Fill::Zero), std::min<std::uint64_t>(rows, 1), false, true};
  Table table = allocate_table(backend, layout, rows);
  Value* out = table.data.get();
  for (const StagedTable& part : parts) {
    for (std::uint32_t c = 0; c < arity && part.rows != 0; ++c) {
      PackColumn kernel{
          .column = part.columns[c].view, .field = layout->field(c), .out = out, .words = layout->words()};
      kernel.first_in_word = c == 0 || layout->field(c - 1).shift == 0;
      if (const Domain* domain = domain_of(domains, c)) {
        kernel.domain = domain->distances->view();
        kernel.domain_low = domain->bounds.low;
      }
      backend.for_each(part.rows, kernel);
    }
    out += part.rows * layout->words();
  }
  // Dense ids keep the order of their values.
  table.sorted = table.sorted || sorted || (parts.size() == 1 && parts[0].order == RowOrder::Ascending);
  return table;
}

Table upload_rows(Backend& backend, const HostTable& rows) {
  if (backend.is_host() || rows.device || rows.columns.empty() || rows.rows == 0 ||
      rows.rows > backend.model().tables.most_rows_packed_on_host) {
    const StagedTable staged = stage(backend, rows);
    return pack(backend, {&staged, 1}, rows.columns.size());
  }
  RowBounds bounds;
  for (const HostColumn& column : rows.columns) bounds.push_back({column.low(), column.high()});
  const SharedLayout layout = make_layout(std::move(bounds));
  std::vector<Value> words(rows.rows * layout->words());
  for (std::uint32_t c = 0; c < rows.columns.size(); ++c) {
    const Field& field = layout->field(c);
    for (std::uint64_t row = 0; row < rows.rows; ++row)
      words[row * layout->words() + field.word] |= field.bits_of(rows.columns[c][row]);
  }
  return {layout, backend.to_backend(words), rows.rows, false, rows.rows == 1 || rows.order == RowOrder::Ascending};
}

HostTable unpack(Backend& backend, const Table& table, const ColumnDomains& domains) {
  const Table rows = expand_bitmaps(backend, table);
  const bool travels_packed = !backend.is_host() && rows.count <= backend.model().tables.most_rows_packed_on_host &&
                              std::ranges::all_of(domains, is_small);
  std::vector<Value> packed;
  if (travels_packed) packed = backend.to_host(rows.data.get(), rows.count * rows.stride());
  HostTable result{.rows = rows.count};
  for (std::uint32_t c = 0; c < rows.layout->arity(); ++c) {
    const Domain* domain = domain_of(domains, c);
    Bounds bounds = domain != nullptr ? domain->bounds : rows.layout->bounds()[c];
    if (bounds.empty()) bounds = {0, 0};
    const HostColumn& column = result.columns.emplace_back(rows.count, bounds.low, bounds.high);
    UnpackColumn kernel{rows.view(),
                        rows.field(c),
                        domain != nullptr ? domain->values.get() : nullptr,
                        {column.data(), bounds.low, column.narrow()}};
    if (backend.is_host()) {
      backend.for_each(rows.count, kernel);
    } else if (travels_packed) {
      kernel.rows.data = packed.data();
      if (domain != nullptr) kernel.domain = values_on_host(backend, *domain);
      for (std::uint64_t row = 0; row < rows.count; ++row) kernel(row);
    } else {
      const Array<char> out = backend.allocate<char>(rows.count * column.width());
      kernel.out.data = out.get();
      backend.for_each(rows.count, kernel);
      backend.download(column.data(), out.get(), rows.count * column.width());
    }
  }
  return result;
}

Table move_table(Backend& from, Backend& to, const Table& table) {
  Table moved = allocate_table(to, table.layout, table.count, table.is_bitmap);
  moved.sorted = table.sorted;
  const std::uint64_t bytes = table.count * table.stride() * sizeof(Value);
  if (from.is_host()) {
    to.upload(moved.data.get(), table.data.get(), bytes);
  } else {
    from.download(moved.data.get(), table.data.get(), bytes);
  }
  return moved;
}

}  // namespace xlog
