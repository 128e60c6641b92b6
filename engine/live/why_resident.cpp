#include "engine/live/why_resident.hpp"

#include <algorithm>

#include "engine/job/why/answer.hpp"
#include "engine/job/why_command.hpp"
#include "engine/live/answering.hpp"
#include "engine/live/reading.hpp"
#include "planner/rewrite/provenance/extension.hpp"

namespace xlog::live {
namespace {

// Of the first `declared` relations, makes each that the database holds an input, and returns those.
std::set<RelationId> take_held_as_given(checked::Program& program, std::size_t declared, const Catalog& catalog) {
  std::set<RelationId> held;
  for (RelationId id = 0; id < declared; ++id) {
    const auto entry = catalog.entries.find(program.relations[id].name);
    if (entry != catalog.entries.end() && entry->second.is_held) held.insert(id);
  }
  std::erase_if(program.rules, [&](const checked::Rule& rule) { return held.contains(rule.head.relation); });
  std::erase_if(program.schema.directives,
                [&](const Directive& directive) { return held.contains(directive.relation); });
  for (const RelationId id : held) take_as_given(program, id);
  return held;
}

Derivation ask_resident(const std::vector<std::string>& facts, const ProgramText& text, const Catalog& catalog,
                        Resident& resident, const IoContext& context) {
  Compilation compilation(text, context.dictionary);
  checked::Program checked = why::check_with_goal(text.tree(), facts, compilation.check_options(),
                                                  compilation.sources(), compilation.diagnostics());
  compilation.diagnostics().throw_if_failed(compilation.sources());
  std::erase_if(checked.schema.directives,
                [](const Directive& directive) { return directive.action != Directive::Action::Input; });
  const std::size_t declared = checked.relations.size();
  why::Question question = why::Extension(checked, why::find_goal(checked)).extend();
  const std::set<RelationId> held = take_held_as_given(checked, declared, catalog);
  const Program program = compilation.lower(std::move(checked));
  question.wording.schema = program.schema;
  spell_symbols(question.wording.schema, context.dictionary, compilation.symbols());

  const auto input_rows = [&](const Directive& input) {
    return held.contains(input.relation) ? resident.rows(catalog.find(input.name).id)
                                         : resident.input(catalog.input(input.name));
  };
  const std::vector<SharedVersion> relations =
      answer(program, Answering::AsRun, input_rows, resident, context.dictionary);
  const auto id_of = [&](const std::string& table) {
    return std::ranges::find(program.schema.directives, table, &Directive::name)->relation;
  };
  const auto rows_of = [&](const std::string& table) {
    std::vector<why::Row> rows;
    scan_as_output(relations[id_of(table)], program.relations[id_of(table)], context, [&](const HostTable& slice) {
      for (std::uint64_t r = 0; r < slice.rows; ++r) {
        why::Row& row = rows.emplace_back();
        for (const HostColumn& column : slice.columns) row.push_back(column[r]);
      }
    });
    return rows;
  };
  const why::Answer found{question, context.dictionary, rows_of, facts[0]};
  return relations[id_of(question.holds)]->size() != 0 ? why::explain_presence(found) : why::explain_absence(found);
}

}  // namespace

Derivation derive_resident(const std::string& fact, const ProgramText& text, const Catalog& catalog, Resident& resident,
                           const IoContext& context) {
  return derive_in_full(
      fact,
      [&](const std::vector<std::string>& facts) { return ask_resident(facts, text, catalog, resident, context); },
      [] { return true; });
}

}  // namespace xlog::live
