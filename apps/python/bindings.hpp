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

#include "engine/io/packed_table.hpp"

namespace xlog::python {

namespace nb = nanobind;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

struct Rows {
  std::shared_ptr<const PackedTable> table;
};

// Bytes that are not UTF-8 become surrogates, which turn back into them on the way in.
nb::str text_to_python(std::string_view text);
// Messages quote the user's bytes, and must stay printable.
nb::str message_to_python(std::string_view text);

void bind_facts(nb::module_& module);
void bind_results(nb::module_& module);
void bind_programs(nb::module_& module);

}  // namespace xlog::python
