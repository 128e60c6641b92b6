#include "engine/live/compilation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "parser/error.hpp"
#include "parser/suggest.hpp"
#include "planner/rewrite/lower.hpp"
#include "planner/rewrite/recursion/cycles.hpp"

namespace xlog::live {
namespace {

void find_inline(const syntax::Block& block, std::set<Location>& declarations) {
  for (const syntax::RelationDeclaration& relation : block.relations) {
    const auto has = [&](std::string_view word) {
      return std::ranges::count(relation.qualifiers, word, &syntax::Name::text) != 0;
    };
    if (has("inline") && !has("no_inline")) declarations.insert(relation.name.location);
  }
  for (const syntax::Component& component : block.components) find_inline(component.block, declarations);
}

// A cast computes the id of an enumeration's branch from its place, so those must be the first records.
void require_branch_ids(const Schema& schema, Dictionary& dictionary) {
  for (const Type& type : schema.types) {
    for (std::size_t b = 0; type.is_enumeration() && b < type.branches.size(); ++b) {
      if (const Value tag = from_signed(static_cast<std::int64_t>(b)); dictionary.records.intern({&tag, 1}) != b + 1)
        throw UsageError(fmt::format(
            "error: the enumeration `{}` cannot be added to a database that has records; declare it in the program",
            type.name));
    }
  }
}

template <class Test>
[[noreturn]] void refuse_name(const Catalog& catalog, const char* kind, std::string_view name, const Test& is_of_kind) {
  std::vector<std::string_view> names;
  for (const auto& [other, entry] : catalog.entries) {
    if (is_of_kind(entry)) names.emplace_back(other);
  }
  throw UsageError(fmt::format("error: the program has no {} {}{}", kind, name, did_you_mean(name, names)));
}

}  // namespace

Compilation::Compilation(const ProgramText& text, Dictionary& dictionary)
    : text_(text),
      sources_(text.sources()),
      diagnostics_(text.diagnostics()),
      ids_{[this, &dictionary](std::string_view symbol) {
             return symbols_.emplace_back(dictionary.symbols.intern(symbol));
           },
           [&dictionary](std::span<const Value> fields) { return dictionary.records.intern(fields); }} {}

check::CheckOptions Compilation::check_options() const {
  return {text_.options().word_size, text_.options().legacy, &ids_};
}

checked::Program Compilation::check(const syntax::Program& tree) {
  checked::Program program = check::check_program(tree, check_options(), diagnostics_);
  diagnostics_.throw_if_failed(*sources_);
  return program;
}

Program Compilation::lower(checked::Program program) {
  program.schema.sources = sources_;
  program.schema.silenced = diagnostics_.silenced();
  // Questions and updates add to the dictionary between any two joins, so the host must be its only writer.
  CompileOptions options = text_.options();
  options.host_makes_ids = true;
  options.inlines_ranges = false;
  Program lowered = xlog::lower(std::move(program), options, diagnostics_);
  diagnostics_.throw_if_failed(*sources_);
  return lowered;
}

void spell_symbols(Schema& schema, const Dictionary& dictionary, const std::vector<Value>& symbols) {
  schema.symbols.resize(symbols.empty() ? 0 : std::ranges::max(symbols) + 1);
  for (const Value id : symbols) schema.symbols[id] = dictionary.symbols.text(id);
}

void take_as_given(checked::Program& program, RelationId id) {
  checked::Relation& relation = program.relations[id];
  relation = {.name = relation.name, .columns = relation.columns, .location = relation.location};
  program.schema.directives.push_back({Directive::Action::Input, id, relation.name});
}

const Catalog::Entry& Catalog::find(std::string_view name) const {
  const auto found = entries.find(name);
  if (found == entries.end()) refuse_name(*this, "relation", name, [](const Entry&) { return true; });
  return found->second;
}

const Catalog::Entry& Catalog::held(std::string_view name) const {
  const Entry& entry = find(name);
  if (entry.is_held) return entry;
  throw UsageError(
      fmt::format("error: the rows of {} are not kept, since it is `inline` or an `eqrel`; give it an .output", name));
}

RelationId Catalog::input(std::string_view name) const {
  const auto found = entries.find(name);
  if (found != entries.end() && found->second.input) return *found->second.input;
  refuse_name(*this, ".input", name, [](const Entry& entry) { return entry.input.has_value(); });
}

LiveProgram compile_live(const ProgramText& text, Dictionary& dictionary) {
  Compilation compilation(text, dictionary);
  const syntax::Program tree = text.tree();
  checked::Program checked = compilation.check(tree);
  require_branch_ids(checked.schema, dictionary);
  std::set<Location> inlined;
  find_inline(tree.block, inlined);

  Catalog catalog;
  for (RelationId id = 0; id < checked.relations.size(); ++id) {
    const checked::Relation& relation = checked.relations[id];
    catalog.entries[relation.name] = {id, !relation.equivalence && !inlined.contains(relation.location)};
  }
  std::vector<Directive>& directives = checked.schema.directives;
  std::vector<RelationId> results;
  for (const Directive& directive : directives) {
    Catalog::Entry& entry = catalog.entries.at(directive.name);
    if (directive.action != Directive::Action::Input) results.push_back(entry.id);
    if (directive.action == Directive::Action::Output) entry.is_held = entry.is_output = true;
    if (directive.action == Directive::Action::PrintSize && !checked.relations[entry.id].equivalence)
      entry.is_held = true;
  }
  const std::vector<bool> needed = lowering::dependencies(checked).reachable(results);
  for (auto& [name, entry] : catalog.entries) {
    entry.feeds_result = needed[entry.id];
    if (entry.is_held && !entry.is_output) directives.push_back({Directive::Action::Output, entry.id, name});
  }

  Program program = compilation.lower(std::move(checked));
  for (const Directive& directive : program.schema.directives) {
    Catalog::Entry& entry = catalog.entries.at(directive.name);
    if (directive.action == Directive::Action::Input) entry.input = directive.relation;
    if (directive.action != Directive::Action::PrintSize) continue;
    if (program.relations[directive.relation].holds_size) {
      entry.size = directive.relation;
    } else {
      entry.is_held = true;
    }
  }
  return {std::move(program), std::move(catalog), compilation.symbols(),
          compilation.diagnostics().warnings(compilation.sources())};
}

}  // namespace xlog::live
