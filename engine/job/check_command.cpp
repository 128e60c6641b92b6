#include "engine/job/check_command.hpp"

#include <fmt/format.h>

#include "parser/error.hpp"
#include "parser/scanning.hpp"

namespace xlog {

namespace {

std::string place_json(Location where, const Sources& sources) {
  if (where.line == 0) return R"("file": null, "range": null)";
  const std::string_view line = sources.line(where);
  const std::size_t column = std::max(where.column, 1U);
  const std::size_t length = token_length(line.substr(std::min(column - 1, line.size())));
  return fmt::format(
      R"("file": {0}, "range": {{"start": {{"line": {1}, "column": {2}}}, "end": {{"line": {1}, "column": {3}}}}})",
      json_string(sources.name(where.file)), where.line, column, column + length);
}

std::string diagnostic_json(const Diagnostic& diagnostic, const Sources& sources) {
  const std::optional<Warning> kind = diagnostic.warning;
  return fmt::format(R"({{"severity": "{}", "name": {}, {}, "instances": {}, "message": {}}})",
                     kind ? "warning" : "error", kind ? json_string(warning_name(*kind)) : "null",
                     place_json(diagnostic.location, sources), json_strings(diagnostic.instances),
                     json_string(diagnostic.message));
}

void check(const Request& request, const std::shared_ptr<Sources>& sources, Diagnostics& diagnostics) {
  try {
    const Program program = compile_file(request.program, request.compile, sources, diagnostics);
    Request with_pragmas = request;
    apply_pragmas(with_pragmas, program.schema.pragmas);
    for (const Directive& directive : program.schema.directives)
      make_endpoint(directive, program.relations[directive.relation].columns, program.schema, ".", diagnostics);
  } catch (const ProgramError& error) {
    // Such as a program that cannot be opened.
    const std::string_view message = error.what();
    constexpr std::string_view severity = "error: ";
    const std::size_t at = message.find(severity);
    if (!diagnostics.failed())
      diagnostics.error({}, std::string(message.substr(at == std::string_view::npos ? 0 : at + severity.size())));
  }
}

}  // namespace

int check_as_json(const Request& request) {
  const auto sources = std::make_shared<Sources>();
  Diagnostics diagnostics(request.compile.silenced);
  check(request, sources, diagnostics);
  std::vector<std::string> items;
  std::vector<std::string> truncated;
  for (const Diagnostic& diagnostic : diagnostics.shown()) {
    items.push_back(diagnostic_json(diagnostic, *sources));
    if (diagnostic.is_last_shown)
      truncated.emplace_back(diagnostic.warning ? warning_name(*diagnostic.warning) : "error");
  }
  request.print(
      fmt::format("{{\n  \"diagnostics\": {},\n  \"truncated\": {}\n}}\n", json_lines(items), json_strings(truncated)));
  return diagnostics.failed() ? ProgramError("").status() : 0;
}

}  // namespace xlog
