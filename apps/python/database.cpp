// The live database. Whatever may take long runs without the GIL.
#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>

#include "apps/python/bindings.hpp"
#include "apps/python/process_gpu.hpp"
#include "apps/python/session.hpp"
#include "engine/show/plan.hpp"

namespace xlog::python {

namespace {

// The rows, and the name and the type of each column.
using TypedRows = std::pair<Rows, std::vector<std::pair<std::string, std::string>>>;

TypedRows typed_rows(const Answer& answer) {
  TypedRows rows{answer.on_gpu ? Rows(*answer.on_gpu) : Rows(answer.table), {}};
  for (std::size_t c = 0; c < answer.types.size(); ++c)
    rows.second.emplace_back(answer.on_gpu ? answer.on_gpu->columns[c].name : answer.table->columns[c].name,
                             answer.types[c]);
  return rows;
}

std::string string_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

// Texts come as bytes, since a symbol need not be UTF-8.
Parameters parameters_of(const nb::dict& given) {
  Parameters parameters;
  for (const auto& [name, value] : given) {
    auto& parameter = parameters[nb::cast<std::string>(name)];
    std::int64_t number = 0;
    if (nb::isinstance<nb::bytes>(value)) {
      parameter = string_of(nb::borrow<nb::bytes>(value));
    } else if (nb::isinstance<nb::float_>(value)) {
      parameter = nb::cast<double>(value);
    } else if (nb::try_cast(value, number)) {
      parameter = number;
    } else {
      parameter = nb::cast<std::uint64_t>(value);
    }
  }
  return parameters;
}

template <class Work>
auto without_gil(Session& session, const Work& work) {
  const nb::gil_scoped_release unlocked;
  return session.with_database(work);
}

TypedRows query_rows(Session& session, const nb::bytes& body, const nb::dict& given) {
  return without_gil(session, [text = string_of(body), parameters = parameters_of(given)](LiveDatabase& database) {
    return typed_rows(database.query(text, parameters));
  });
}

// For each output the rows gained and lost, and then how many strata were maintained and computed again.
auto update_rows(Session& session, const Facts& inserted, const Facts& deleted) {
  const Update update =
      without_gil(session, [&](LiveDatabase& database) { return database.update(inserted, deleted); });
  std::map<std::string, std::pair<TypedRows, TypedRows>> outputs;
  for (const auto& [name, rows] : update.outputs)
    outputs.try_emplace(name, typed_rows(rows.gained), typed_rows(rows.lost));
  return std::tuple(std::move(outputs), update.statistics.maintained, update.statistics.recomputed);
}

std::pair<bool, nb::str> derive(Session& session, const nb::bytes& fact) {
  const Derivation derivation =
      without_gil(session, [text = string_of(fact)](LiveDatabase& database) { return database.why(text); });
  return {derivation.holds, message_to_python(format_derivation(derivation, ShownAs::Text))};
}

void bind_sources(nb::module_& module) {
  nb::class_<ProgramText>(module, "ProgramText")
      .def_static("of_text", &ProgramText::of_text, WithoutGil())
      .def_static("of_file", &ProgramText::of_file, WithoutGil());

  nb::class_<Facts>(module, "Facts")
      .def(nb::init<>())
      .def("add_table",
           [](Facts& self, std::string name, InputTable table) { self.add_table(std::move(name), std::move(table)); })
      .def("add_file", [](Facts& self, std::string name,
                          std::filesystem::path path) { self.add_file(std::move(name), std::move(path)); })
      .def("add_folder", [](Facts& self, std::filesystem::path path) { self.add_folder(std::move(path)); });
}

}  // namespace

void bind_database(nb::module_& module) {
  bind_sources(module);
  nb::class_<RelationInfo>(module, "RelationInfo")
      .def_ro("name", &RelationInfo::name)
      .def_ro("rows", &RelationInfo::rows)
      .def_ro("is_held", &RelationInfo::is_held);

  nb::class_<Session>(module, "Session")
      .def(nb::init<ProgramText, Request>())
      .def(
          "load",
          [](Session& self, const Facts& facts, const ProcessGpu& gpu, bool keep_on_gpu) {
            self.load(facts, gpu.shared(), keep_on_gpu);
          },
          nb::keep_alive<1, 3>(), WithoutGil())
      .def("read",
           [](Session& self, const std::string& name) {
             return without_gil(self, [&](LiveDatabase& database) { return typed_rows(database.read(name)); });
           })
      .def("relations",
           [](Session& self) { return without_gil(self, [](LiveDatabase& database) { return database.relations(); }); })
      .def("query", query_rows)
      .def("why", derive)
      .def("update", update_rows)
      .def("extend",
           [](Session& self, const nb::bytes& statements) {
             without_gil(self, [text = string_of(statements)](LiveDatabase& database) { database.extend(text); });
           })
      .def("explain",
           [](Session& self) {
             return message_to_python(
                 without_gil(self, [](LiveDatabase& database) { return format_plan(database.plan()); }));
           })
      .def("is_on_gpu",
           [](Session& self) { return without_gil(self, [](LiveDatabase& database) { return database.is_on_gpu(); }); })
      .def("used_bytes",
           [](Session& self) { return without_gil(self, [](LiveDatabase& database) { return database.bytes(); }); })
      .def("take_warnings", [](Session& self) { return messages_to_python(self.take_warnings()); })
      .def("cancel", &Session::cancel)
      .def("close", &Session::close, WithoutGil());
}

}  // namespace xlog::python
