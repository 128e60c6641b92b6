#include "engine/storage/device_columns.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/backend/kernels/exchange_kernels.hpp"
#include "engine/storage/partitioned_rows.hpp"

namespace xlog {
namespace {

// Room for the columns, each at a multiple of 256 bytes, as DLPack asks. They share one block, since a block is slow to
// get and to free.
std::vector<std::shared_ptr<void>> allocate_columns(DeviceMemory& memory, std::uint64_t rows,
                                                    const std::vector<std::uint64_t>& widths) {
  constexpr std::uint64_t alignment = 256;
  std::vector<std::uint64_t> starts{0};
  for (const std::uint64_t width : widths)
    starts.push_back(starts.back() + divide_up(rows * width, alignment) * alignment);
  std::vector<std::shared_ptr<void>> columns(widths.size());
  if (rows == 0) return columns;
  const std::shared_ptr<void> block = memory.allocate(starts.back());
  if (!block) throw OutOfMemory(fmt::format("out of memory: the GPU has no room for a table of {} rows", rows));
  for (std::size_t c = 0; c < widths.size(); ++c) columns[c] = {block, static_cast<char*>(block.get()) + starts[c]};
  return columns;
}

NumberType number_type(Kind kind) {
  return kind == Kind::Signed ? NumberType::Int64 : kind == Kind::Unsigned ? NumberType::UInt64 : NumberType::Float64;
}

}  // namespace

std::optional<HostTable> import_columns(Backend& backend, const DeviceTable& table, std::span<const Kind> kinds,
                                        int word_size) {
  constexpr std::uint64_t findings = ImportColumn::findings;
  const Array<Value> measures = backend.allocate(findings * kinds.size(), Backend::Fill::Zero);
  const auto kernel = [&](std::size_t c, ColumnView out) {
    return ImportColumn{table.columns[c].values, kinds[c], word_size == 64, measures.get() + findings * c, out};
  };
  for (std::size_t c = 0; c < kinds.size(); ++c) backend.for_each(table.rows(), kernel(c, {}));
  const std::vector<Value> found = backend.to_host(measures.get(), findings * kinds.size());

  HostTable result{.rows = table.rows(), .device = table.columns[0].memory};
  std::vector<std::uint64_t> widths;
  for (std::size_t c = 0; c < kinds.size(); ++c) {
    if (found[findings * c + 2] != 0) return std::nullopt;
    widths.push_back(result.columns.emplace_back(nullptr, ~found[findings * c], found[findings * c + 1]).width());
  }
  const std::vector<std::shared_ptr<void>> storage = allocate_columns(*result.device, result.rows, widths);
  for (std::size_t c = 0; c < kinds.size(); ++c) {
    HostColumn& column = result.columns[c];
    column = {storage[c], column.low(), column.high()};
    backend.for_each(result.rows, kernel(c, {column.data(), column.low(), column.narrow()}));
  }
  backend.wait();
  return result;
}

bool exports_columns(const Backend& backend, const Schema& schema, std::span<const Attribute> columns) {
  const auto is_number = [&](const Attribute& column) { return schema.kind(column) < Kind::Symbol; };
  return !backend.is_host() && !columns.empty() && std::ranges::all_of(columns, is_number);
}

DeviceTable export_columns(IndexedRows& rows, const Schema& schema, std::span<const Attribute> columns,
                           const ColumnDomains& domains, const std::shared_ptr<DeviceMemory>& memory) {
  Backend& backend = rows.backend();
  const std::uint64_t size = rows.size();
  const std::vector<std::shared_ptr<void>> storage =
      allocate_columns(*memory, size, std::vector<std::uint64_t>(columns.size(), sizeof(Value)));
  std::uint64_t written = 0;
  const auto write = [&](const Table& slice) {
    backend.poll();
    XLOG_ASSERT(!slice.is_bitmap && written + slice.count <= size);
    for (std::uint32_t c = 0; c < columns.size(); ++c) {
      const Value* domain = domains.empty() || domains[c] == nullptr ? nullptr : domains[c]->values.get();
      backend.for_each(slice.count, ExportColumn{slice.view(), slice.field(c), domain, schema.kind(columns[c]),
                                                 static_cast<Value*>(storage[c].get()) + written});
    }
    written += slice.count;
  };
  if (size != 0) scan_in_order(backend, rows, write);
  backend.wait();
  DeviceTable table;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    table.columns.push_back(
        {columns[c].name, size, {storage[c].get(), number_type(schema.kind(columns[c]))}, memory, storage[c]});
  }
  return table;
}

}  // namespace xlog
