// Between other libraries' columns and the engine's, on the device.
#pragma once

#include "engine/base/device_table.hpp"
#include "engine/storage/indexed_rows.hpp"
#include "engine/storage/transfer.hpp"

namespace xlog {

// The encoded copy lies in the columns' memory, and needs nothing of the backend. Nothing, if a number does not plainly
// fit its kind. Throws OutOfMemory.
std::optional<HostTable> import_columns(Backend& backend, const DeviceTable& table, std::span<const Kind> kinds,
                                        int word_size);

// Whether export_columns() can serve a relation with these columns.
bool exports_columns(const Backend& backend, const Schema& schema, std::span<const Attribute> columns);

// The rows in sorted order, ready for any stream. Throws OutOfMemory.
DeviceTable export_columns(IndexedRows& rows, const Schema& schema, std::span<const Attribute> columns,
                           const ColumnDomains& domains, const std::shared_ptr<DeviceMemory>& memory);

}  // namespace xlog
