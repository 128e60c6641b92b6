#include "apps/python/bindings.hpp"
#include "parser/error.hpp"

namespace xlog::python {

namespace {

nb::str decoded(std::string_view text, const char* errors) {
  PyObject* result = PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), errors);
  if (result == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(result);
}

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const char* name = error.status() == UsageError("").status()   ? "UsageError"
                       : error.status() == LimitError("").status() ? "LimitError"
                                                                   : "ProgramError";
    const nb::object type = nb::module_::import_("xlog._errors").attr(name);
    PyErr_SetObject(type.ptr(), message_to_python(error.what()).ptr());
  }
}

}  // namespace

nb::str text_to_python(std::string_view text) { return decoded(text, "surrogateescape"); }
nb::str message_to_python(std::string_view text) { return decoded(text, "backslashreplace"); }

nb::list messages_to_python(const std::vector<std::string>& messages) {
  nb::list list;
  for (const std::string& message : messages) list.append(message_to_python(message));
  return list;
}

}  // namespace xlog::python

NB_MODULE(_core, module) {
  // Other libraries may keep a result until after the interpreter has ended.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(xlog::python::translate_error);
  module.attr("version") = XLOG_VERSION;
  xlog::python::bind_facts(module);
  xlog::python::bind_results(module);
  xlog::python::bind_programs(module);
  xlog::python::bind_database(module);
}
