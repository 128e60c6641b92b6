#include "engine/live/program_text.hpp"

#include "parser/parse.hpp"
#include "planner/check/check.hpp"
#include "planner/rewrite/pragma_flags.hpp"

namespace xlog {
namespace {

template <class Item>
void append_all(std::vector<Item>& to, const std::vector<Item>& from) {
  to.insert(to.end(), from.begin(), from.end());
}

// `owner` is the component whose block `to` is.
void append_block(syntax::Block& to, const syntax::Block& from, const syntax::Component* owner, bool whole) {
  append_all(to.types, from.types);
  append_all(to.lattices, from.lattices);
  append_all(to.instances, from.instances);
  for (const syntax::RelationDeclaration& relation : from.relations) {
    std::erase_if(to.relations.emplace_back(relation).qualifiers,
                  [&](const syntax::Name& word) { return !whole && word.text == "inline"; });
  }
  for (const syntax::Component& component : from.components) {
    syntax::Component& copy = to.components.emplace_back(syntax::Component{component.type, component.bases, {}, owner});
    append_block(copy.block, component.block, &copy, whole);
  }
  if (!whole) return;
  append_all(to.directives, from.directives);
  append_all(to.clauses, from.clauses);
  append_all(to.overrides, from.overrides);
}

}  // namespace

template <class Parse>
ProgramText ProgramText::with_part(const Parse& parse) const {
  const auto part =
      std::make_shared<Part>(Part{parts_.empty() ? Sources() : parts_.back()->sources, Diagnostics(options_.silenced)});
  ParseOptions options{options_.include_folders, options_.macros, options_.word_size};
  if (!options_.preprocess) options.preprocessors.clear();
  options.preprocessor_command = options_.preprocessor;
  part->tree = parse(options, part->sources, part->diagnostics);
  part->diagnostics.throw_if_failed(part->sources);
  ProgramText longer = *this;
  longer.parts_.push_back(part);
  return longer;
}

ProgramText ProgramText::of_text(std::string text, const std::string& name, CompileOptions options) {
  ProgramText empty;
  empty.options_ = std::move(options);
  return empty.followed_by(std::move(text), name);
}

ProgramText ProgramText::of_file(const std::filesystem::path& path, CompileOptions options) {
  ProgramText empty;
  empty.options_ = std::move(options);
  return empty.with_part([&](auto&... rest) { return parse_file(path, rest...); });
}

ProgramText ProgramText::followed_by(std::string text, const std::string& name) const {
  return with_part([&](auto&... rest) { return parse_text(std::move(text), name, rest...); });
}

std::map<std::string, std::string> ProgramText::pragmas() const {
  Diagnostics found;
  checked::Program program = check::check_program(declarations(), {options_.word_size, options_.legacy}, found);
  found.throw_if_failed(parts_.back()->sources);
  return std::move(program.schema.pragmas);
}

syntax::Program ProgramText::merged(bool whole) const {
  syntax::Program tree;
  for (const std::shared_ptr<const Part>& part : parts_) {
    append_block(tree.block, part->tree.block, nullptr, whole);
    append_all(tree.functors, part->tree.functors);
    append_all(tree.pragmas, part->tree.pragmas);
    tree.has_legacy_types = tree.has_legacy_types || part->tree.has_legacy_types;
  }
  override_pragmas(options_.pragmas, tree.pragmas);
  return tree;
}

}  // namespace xlog
