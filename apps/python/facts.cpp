// Python's tables as the engine's views. None of them needs the GIL while it is read.
#include <cmath>
#include <deque>

#include "apps/python/bindings.hpp"
#include "apps/python/process_gpu.hpp"
#include "engine/io/arrow.hpp"

namespace xlog::python {

namespace {

template <class Number>
InputColumn view_of_array(const nb::ndarray<const Number, nb::ndim<1>, nb::c_contig, nb::device::cpu>& array) {
  return view_of(std::span(array.data(), array.size()), array);
}

// A copy of Python's objects.
class CopiedCells {
 public:
  explicit CopiedCells(const nb::list& values) {
    cells_.reserve(values.size());
    for (const nb::handle value : values) cells_.push_back(cell_of(value));
  }

  const std::vector<Cell>& cells() const { return cells_; }

 private:
  Cell cell_of(nb::handle value) {
    if (PyLong_Check(value.ptr())) return integer(value);
    if (PyUnicode_Check(value.ptr())) return text(value);
    if (PyFloat_Check(value.ptr())) return PyFloat_AsDouble(value.ptr());
    if (PyBytes_Check(value.ptr())) return bytes(value);
    if (value.is_none()) return UnfitCell{};
    if (is_numpy_number(value)) return plain_number(value.attr("item")());
    return unfit(value);
  }

  static bool is_numpy_number(nb::handle value) {
    const nb::object kind = nb::getattr(nb::getattr(value, "dtype", nb::none()), "kind", nb::none());
    const bool scalar = nb::getattr(value, "ndim", nb::none()).equal(nb::int_(0));
    return scalar && nb::isinstance<nb::str>(kind) && nb::cast<std::string_view>(kind).find_first_of("biuf") == 0;
  }

  Cell plain_number(nb::handle value) { return is_numpy_number(value) ? unfit(value) : cell_of(value); }

  Cell unfit(nb::handle value) {
    const bool nested = PyList_Check(value.ptr()) || PyTuple_Check(value.ptr());
    return UnfitCell{
        keep(std::string("the value is of type ") + nb::inst_name(value).c_str() +
             (nested ? R"(; give a record as text, as in '[1, "a"]')" : "; give an int, a float or a str"))};
  }

  Cell integer(nb::handle value) {
    int overflow = 0;
    const std::int64_t number = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
    if (overflow == 0) return number;
    const std::uint64_t large = PyLong_AsUnsignedLongLong(value.ptr());
    if (PyErr_Occurred() == nullptr) return large;
    PyErr_Clear();
    return UnfitCell{"the integer does not fit 64 bits"};
  }

  Cell text(nb::handle value) {
    Py_ssize_t size = 0;
    if (const char* start = PyUnicode_AsUTF8AndSize(value.ptr(), &size)) return keep(std::string(start, size));
    PyErr_Clear();
    return bytes(value.attr("encode")("utf-8", "surrogateescape"));
  }

  Cell bytes(nb::handle value) {
    const auto bytes = nb::borrow<nb::bytes>(value);
    return keep(std::string(bytes.c_str(), bytes.size()));
  }

  std::string_view keep(std::string text) { return texts_.emplace_back(std::move(text)); }

  std::vector<Cell> cells_;
  std::deque<std::string> texts_;  // Adding one moves none.
};

template <class Struct>
Struct* unwrap(const nb::capsule& capsule, const char* name) {
  void* pointer = PyCapsule_GetPointer(capsule.ptr(), name);
  if (pointer == nullptr) throw nb::python_error();
  return static_cast<Struct*>(pointer);
}

// The producer may compute each batch, on threads that need the GIL.
InputTable view_of_stream(const nb::capsule& capsule) {
  auto* stream = unwrap<ArrowArrayStream>(capsule, "arrow_array_stream");
  const nb::gil_scoped_release unlocked;
  return import_arrow(stream, [] {
    const nb::gil_scoped_acquire locked;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  });
}

InputTable view_of_batch(const nb::capsule& schema, const nb::capsule& array) {
  return import_arrow(unwrap<ArrowSchema>(schema, "arrow_schema"), unwrap<ArrowArray>(array, "arrow_array"));
}

InputColumn view_of_list(const nb::list& values) {
  const auto copy = std::make_shared<const CopiedCells>(values);
  return view_of(std::span(copy->cells()), copy);
}

// pandas marks a missing float with NaN.
InputColumn with_nan_missing(InputColumn column) {
  column.read = [read = std::move(column.read)](std::uint64_t first, std::span<Cell> cells) {
    read(first, cells);
    for (Cell& cell : cells) {
      if (const auto* number = std::get_if<double>(&cell); number != nullptr && std::isnan(*number)) cell = UnfitCell{};
    }
  };
  if (!column.numbers) return column;
  column.numbers = [numbers = std::move(column.numbers)](std::uint64_t first, std::uint64_t most) {
    const NumberRun run = numbers(first, most);
    const auto is_nan = [](auto number) { return std::isnan(number); };
    for (std::uint64_t row = 0; run.numbers.type >= NumberType::Float32 && row < run.count; ++row) {
      if (run.numbers.with_number(row, is_nan)) return NumberRun{};
    }
    return run;
  };
  return column;
}

}  // namespace

void bind_facts(nb::module_& module) {
  nb::class_<InputColumn>(module, "InputColumn")
      .def_rw("name", &InputColumn::name)
      .def_ro("rows", &InputColumn::rows)
      .def("with_nan_missing", with_nan_missing)
      .def_static("of_list", view_of_list)
      .def_static("of_array", view_of_array<std::int64_t>, nb::arg("array").noconvert())
      .def_static("of_array", view_of_array<std::uint64_t>, nb::arg("array").noconvert())
      .def_static("of_array", view_of_array<double>, nb::arg("array").noconvert());

  nb::class_<InputTable>(module, "InputTable")
      .def(nb::init<std::vector<InputColumn>, std::uint64_t>())
      .def_prop_ro("columns", [](const InputTable& table) { return table.columns; })
      .def_static("of_dlpack", view_of_dlpack)
      .def_static("of_arrow_stream", view_of_stream)
      .def_static("of_arrow_array", view_of_batch);
}

}  // namespace xlog::python
