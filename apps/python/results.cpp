// The engine's results as Python's lists, NumPy's arrays and Arrow's streams.
#include "apps/python/bindings.hpp"
#include "engine/io/arrow.hpp"

namespace xlog::python {

namespace {

nb::object value_to_python(std::string_view text) { return text_to_python(text); }

template <class Number>
nb::object value_to_python(Number number) {
  return nb::cast(number);
}

nb::list slice_to_list(const Rows& rows, std::size_t column, std::uint64_t start, std::uint64_t stop) {
  const PackedTable& table = *rows.on_host();
  nb::list list;
  const auto append = [&](const auto& values) {
    for (std::uint64_t row = start; row < std::min(stop, table.rows); ++row) list.append(value_to_python(values[row]));
  };
  std::visit(append, table.columns.at(column).values);
  return list;
}

nb::object values_to_array(const PackedTexts& /*texts*/, nb::handle /*owner*/) { return nb::none(); }

template <class Number>
nb::object values_to_array(const std::vector<Number>& numbers, nb::handle owner) {
  return nb::cast(nb::ndarray<nb::numpy, const Number, nb::ndim<1>>(numbers.data(), {numbers.size()}, owner));
}

nb::object column_to_array(const nb::handle_t<Rows>& rows, std::size_t column) {
  return std::visit([&](const auto& values) { return values_to_array(values, rows); },
                    nb::cast<const Rows&>(rows).on_host()->columns.at(column).values);
}

std::optional<int> gpu_number(const Rows& rows) {
  return rows.on_gpu() ? std::optional(rows.on_gpu()->columns[0].memory->number()) : std::nullopt;
}

// Has at least the first `count` rows, and downloads no others.
Rows first_rows(const Rows& rows, std::uint64_t count) {
  if (!rows.on_gpu()) return rows;
  DeviceTable first = *rows.on_gpu();
  for (DeviceColumn& column : first.columns) column.rows = std::min(column.rows, count);
  return Rows(std::move(first));
}

// A consumer may release the stream on any thread and at any time, so the stream holds no Python object.
nb::capsule rows_to_stream(const Rows& rows) {
  auto stream = std::make_unique<ArrowArrayStream>();
  export_arrow(rows.on_host(), stream.get());
  return {stream.release(), "arrow_array_stream", [](void* pointer) noexcept {
            const std::unique_ptr<ArrowArrayStream> owned(static_cast<ArrowArrayStream*>(pointer));
            if (owned->release != nullptr) owned->release(owned.get());
          }};
}

}  // namespace

void bind_results(nb::module_& module) {
  nb::class_<Rows>(module, "Rows")
      .def("__len__", &Rows::size)
      .def("gpu_number", gpu_number)
      .def("head", first_rows)
      .def("to_dlpack", column_to_dlpack)
      .def("to_list", slice_to_list)
      .def("to_array", column_to_array)
      .def("to_arrow_stream", rows_to_stream);
}

}  // namespace xlog::python
