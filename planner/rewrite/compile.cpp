#include "planner/rewrite/compile.hpp"

#include <algorithm>
#include <functional>
#include <memory>

#include "parser/parse.hpp"
#include "planner/check/check.hpp"
#include "planner/rewrite/lower.hpp"
#include "planner/rewrite/pragma_flags.hpp"

namespace xlog {

namespace {

using Parse = std::function<syntax::Program(const ParseOptions&, Sources&, Diagnostics&)>;

// The syntax tree ends here, before the later passes need memory.
checked::Program parse_and_check(const Parse& parse, const CompileOptions& options, Sources& sources,
                                 Diagnostics& diagnostics) {
  ParseOptions parse_options{options.include_folders, options.macros, options.word_size};
  if (!options.preprocess) parse_options.preprocessors.clear();
  parse_options.preprocessor_command = options.preprocessor;
  syntax::Program tree = parse(parse_options, sources, diagnostics);
  override_pragmas(options.pragmas, tree.pragmas);
  diagnostics.throw_if_failed(sources);
  return check::check_program(tree, {options.word_size, options.legacy}, diagnostics);
}

Program compile_parsed(const Parse& parse, const CompileOptions& options, const std::shared_ptr<Sources>& sources,
                       Diagnostics& diagnostics) {
  checked::Program checked = parse_and_check(parse, options, *sources, diagnostics);
  diagnostics.throw_if_failed(*sources);
  checked.schema.sources = sources;
  checked.schema.silenced = diagnostics.silenced();
  Program program = lower(std::move(checked), options, diagnostics);
  diagnostics.throw_if_failed(*sources);
  return program;
}

Compiled compile_parsed(const Parse& parse, const CompileOptions& options) {
  const auto sources = std::make_shared<Sources>();
  Diagnostics diagnostics(options.silenced);
  Program program = compile_parsed(parse, options, sources, diagnostics);
  return {std::move(program), diagnostics.warnings(*sources)};
}

}  // namespace

Compiled compile_file(const std::filesystem::path& path, const CompileOptions& options, Snapshot* snapshot) {
  return compile_parsed([&](auto&... rest) { return parse_file(path, rest..., snapshot); }, options);
}

Compiled compile_snapshot(const Snapshot& snapshot, const CompileOptions& options) {
  return compile_parsed([&](auto&... rest) { return parse_snapshot(snapshot, rest...); }, options);
}

Program compile_file(const std::filesystem::path& path, const CompileOptions& options,
                     const std::shared_ptr<Sources>& sources, Diagnostics& diagnostics) {
  return compile_parsed([&](auto&... rest) { return parse_file(path, rest...); }, options, sources, diagnostics);
}

Compiled compile_text(std::string text, const std::string& name, const CompileOptions& options) {
  return compile_parsed([&](auto&... rest) { return parse_text(std::move(text), name, rest...); }, options);
}

}  // namespace xlog
