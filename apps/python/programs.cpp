// Compiling and evaluating. Whatever may take long runs without the GIL.
#include "apps/python/bindings.hpp"
#include "apps/python/evaluation.hpp"
#include "apps/python/process_gpu.hpp"

namespace xlog::python {

namespace {

using ColumnTypes = std::vector<std::pair<std::string, std::string>>;

// In the order of the directives.
std::vector<std::pair<std::string, ColumnTypes>> relations_with(const Compiled& compiled, Directive::Action action) {
  const Program& program = compiled.program;
  std::vector<std::pair<std::string, ColumnTypes>> relations;
  for (const Directive& directive : program.schema.directives) {
    if (directive.action != action) continue;
    ColumnTypes& columns = relations.emplace_back(directive.name, ColumnTypes{}).second;
    for (const Attribute& attribute : program.relations[directive.relation].columns)
      columns.emplace_back(attribute.name, program.schema.types[attribute.type].name);
  }
  return relations;
}

Rows read_rows(Evaluation& evaluation, const std::string& relation, bool keep_on_gpu) {
  std::optional<DeviceTable> on_gpu = keep_on_gpu ? evaluation.read_on_gpu(relation) : std::nullopt;
  return on_gpu ? Rows(std::move(*on_gpu)) : Rows(evaluation.read(relation));
}

void bind_compiled(nb::module_& module) {
  using Action = Directive::Action;
  nb::class_<CompileOptions>(module, "CompileOptions")
      .def(nb::init<>())
      .def_rw("include_folders", &CompileOptions::include_folders)
      .def_rw("macros", &CompileOptions::macros)
      .def_rw("word_size", &CompileOptions::word_size)
      .def_rw("legacy", &CompileOptions::legacy)
      .def_rw("preprocess", &CompileOptions::preprocess);

  nb::class_<Compiled>(module, "Compiled")
      .def_static("of_text", compile_text, WithoutGil())
      .def_static(
          "of_file",
          [](const std::filesystem::path& path, const CompileOptions& options) { return compile_file(path, options); },
          WithoutGil())
      .def("warnings",
           [](const Compiled& self) {
             return self.program.schema.pragmas.contains("no-warn") ? nb::list() : messages_to_python(self.warnings);
           })
      .def("inputs", [](const Compiled& self) { return relations_with(self, Action::Input); })
      .def("outputs", [](const Compiled& self) { return relations_with(self, Action::Output); })
      .def("printed_sizes", [](const Compiled& self) { return relations_with(self, Action::PrintSize); });
}

template <class Field>
void bind_option(nb::class_<Request>& request, const char* name, Field EvaluationOptions::*field) {
  request.def_prop_rw(
      name, [field](const Request& self) { return self.evaluation.*field; },
      [field](Request& self, Field value) { self.evaluation.*field = std::move(value); });
}

void bind_request(nb::module_& module) {
  nb::enum_<BackendChoice>(module, "Backend")
      .value("auto", BackendChoice::Auto)
      .value("cpu", BackendChoice::Cpu)
      .value("gpu", BackendChoice::Gpu);

  nb::class_<Request> request(module, "Request");
  request.def(nb::init<>())
      .def_rw("program", &Request::program)
      .def_rw("jobs", &Request::jobs, nb::arg("value").none())
      .def_rw("strict", &Request::strict);
  bind_option(request, "backend", &EvaluationOptions::backend);
  bind_option(request, "memory", &EvaluationOptions::memory);
  bind_option(request, "host_memory", &EvaluationOptions::host_memory);
  bind_option(request, "library_folders", &EvaluationOptions::library_folders);
  bind_option(request, "libraries", &EvaluationOptions::libraries);
}

}  // namespace

void bind_programs(nb::module_& module) {
  bind_compiled(module);
  bind_request(module);
  nb::class_<ProcessGpu>(module, "Gpu").def(nb::init<>()).def("name", &ProcessGpu::name, WithoutGil());

  const auto begin = [](Evaluation* self, const Compiled& compiled, const Request& request, const ProcessGpu& gpu) {
    new (self) Evaluation(compiled.program, request, gpu.shared());
  };
  nb::class_<Evaluation>(module, "Evaluation")
      .def("__init__", begin, nb::keep_alive<1, 4>())
      .def("add_table", &Evaluation::add_table, WithoutGil())
      .def("add_file", &Evaluation::add_file, WithoutGil())
      .def("add_folder", &Evaluation::add_folder, WithoutGil())
      .def("run", &Evaluation::run, WithoutGil())
      .def("explain", &Evaluation::explain, WithoutGil())
      .def("read", read_rows, WithoutGil())
      .def("size", &Evaluation::size, WithoutGil())
      .def("statistics", &Evaluation::statistics, WithoutGil())
      .def("warnings", [](Evaluation& self) { return messages_to_python(self.warnings()); })
      .def("cancel", &Evaluation::cancel)
      .def("close", &Evaluation::close, WithoutGil());
}

}  // namespace xlog::python
