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
  const PackedTable& table = *rows.table;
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
                    nb::cast<const Rows&>(rows).table->columns.at(column).values);
}

// A consumer may release the stream on any thread and at any time, so the stream holds no Python object.
nb::capsule rows_to_stream(const Rows& rows) {
  auto stream = std::make_unique<ArrowArrayStream>();
  export_arrow(rows.table, stream.get());
  return {stream.release(), "arrow_array_stream", [](void* pointer) noexcept {
            const std::unique_ptr<ArrowArrayStream> owned(static_cast<ArrowArrayStream*>(pointer));
            if (owned->release != nullptr) owned->release(owned.get());
          }};
}

}  // namespace

void bind_results(nb::module_& module) {
  nb::class_<Rows>(module, "Rows")
      .def("__len__", [](const Rows& rows) { return rows.table->rows; })
      .def("to_list", slice_to_list)
      .def("to_array", column_to_array)
      .def("to_arrow_stream", rows_to_stream);
}

}  // namespace xlog::python
