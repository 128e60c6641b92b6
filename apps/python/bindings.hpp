// The parts of the module xlog._core. xlog/_core.pyi describes it, and the package around it is what users see.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "engine/io/input_table.hpp"
#include "engine/io/packed_table.hpp"

namespace xlog::python {

namespace nb = nanobind;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

// A result, on the host or on the GPU.
class Rows {
 public:
  explicit Rows(std::shared_ptr<const PackedTable> table) : table_(std::move(table)) {}
  explicit Rows(DeviceTable table) : on_gpu_(std::move(table)) {}

  std::uint64_t size() const { return on_gpu_ ? on_gpu_->rows() : table_->rows; }
  const std::optional<DeviceTable>& on_gpu() const { return on_gpu_; }
  // The first call downloads rows from the GPU. It needs the GIL.
  const std::shared_ptr<const PackedTable>& on_host() const {
    if (!table_ && on_gpu_) table_ = to_host(*on_gpu_);
    return table_;
  }

 private:
  mutable std::shared_ptr<const PackedTable> table_;
  std::optional<DeviceTable> on_gpu_;
};

// Bytes that are not UTF-8 become surrogates, which turn back into them on the way in.
nb::str text_to_python(std::string_view text);
// Messages quote the user's bytes, and must stay printable.
nb::str message_to_python(std::string_view text);
nb::list messages_to_python(const std::vector<std::string>& messages);

// These two are in dlpack.cpp.
class ProcessGpu;
// A vector is one column, and a matrix has a row for each fact.
InputTable view_of_dlpack(nb::handle array, const ProcessGpu& gpu);
// An object with `__dlpack__`, or None for texts.
nb::object column_to_dlpack(const nb::handle_t<Rows>& rows, std::size_t column);

void bind_facts(nb::module_& module);
void bind_results(nb::module_& module);
void bind_programs(nb::module_& module);
void bind_database(nb::module_& module);

}  // namespace xlog::python
