#include "planner/rewrite/provenance/question.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "parser/error.hpp"
#include "parser/parse.hpp"
#include "planner/check/check.hpp"
#include "planner/ir/order_dependence.hpp"
#include "planner/rewrite/lower.hpp"
#include "planner/rewrite/provenance/extension.hpp"

namespace xlog::why {
namespace {

constexpr const char* fact_source = "<fact>";
// No program can spell these.
constexpr const char* goal_name = "@why";
constexpr const char* symbols_name = "@symbols";

// The fact is read as a clause without a body.
const syntax::Term& atom_in(const syntax::Program& fact, const Sources& sources, Diagnostics& diagnostics) {
  const std::vector<syntax::Clause>& clauses = fact.block.clauses;
  diagnostics.throw_if_failed(sources);
  if (clauses.size() != 1 || clauses[0].body != nullptr || clauses[0].heads.size() != 1)
    throw UsageError("error: ask about one fact, as in 'path(1, 9)' or 'path(\"a\", _)'");
  clauses[0].heads[0].walk([&](const syntax::Term& term) {
    if (term.form != syntax::Form::Variable) return;
    diagnostics.error(term.location,
                      fmt::format("`{0}` is a variable; write \"{0}\" for that symbol, with single quotes around the "
                                  "whole fact for the shell, or `_` for any value",
                                  term.text));
  });
  diagnostics.throw_if_failed(sources);
  return clauses[0].heads[0];
}

// Clauses that no text spells. The tree points into this.
class Additions {
 public:
  void add_goal(syntax::Block& block, std::span<const syntax::Term> atoms) {
    const Location where = atoms[0].location;
    const std::uint16_t depth = std::ranges::max(atoms, {}, &syntax::Term::depth).depth + 1;
    block.relations.push_back({.name = {goal_name, where}});
    block.clauses.push_back(
        {.heads = keep({.form = syntax::Form::Atom, .location = where, .text = goal_name}),
         .body = keep({.form = syntax::Form::And, .depth = depth, .location = where, .operands = atoms}).data()});
  }

  void put_first(syntax::Block& block, const std::vector<std::string>& symbols) {
    if (symbols.empty()) return;
    block.relations.push_back({.name = {symbols_name}, .columns = {{{"text"}, {"symbol"}}}});
    std::vector<syntax::Clause> facts;
    facts.reserve(symbols.size());
    for (const std::string& symbol : symbols) {
      const auto argument = keep({.form = syntax::Form::String, .text = symbol});
      facts.push_back({keep({.form = syntax::Form::Atom, .depth = 1, .text = symbols_name, .operands = argument})});
    }
    block.clauses.insert(block.clauses.begin(), facts.begin(), facts.end());
  }

 private:
  std::span<const syntax::Term> keep(const syntax::Term& term) { return {&terms_.emplace_back(term), 1}; }

  std::deque<syntax::Term> terms_;
};

}  // namespace

checked::Program check_with_goal(syntax::Program tree, const std::vector<std::string>& facts,
                                 const check::CheckOptions& options, Sources& sources, Diagnostics& diagnostics,
                                 const std::vector<std::string>& first_symbols) {
  std::deque<syntax::Program> asked;
  std::vector<syntax::Term> atoms;
  for (const std::string& fact : facts) {
    const std::string clause = fact.substr(0, fact.find_last_not_of(" \t\n.") + 1) + ".";
    asked.push_back(
        parse_text(clause, fact_source, {.word_size = options.word_size, .preprocessors = {}}, sources, diagnostics));
    atoms.push_back(atom_in(asked.back(), sources, diagnostics));
  }
  Additions additions;
  additions.add_goal(tree.block, atoms);
  additions.put_first(tree.block, first_symbols);
  return check::check_program(tree, options, diagnostics);
}

RelationId find_goal(const checked::Program& program) {
  return std::ranges::find(program.relations, goal_name, &checked::Relation::name) - program.relations.begin();
}

CompiledQuestion compile_question(const std::filesystem::path& path, const std::vector<std::string>& facts,
                                  const CompileOptions& options, const std::vector<std::string>& first_symbols) {
  const auto sources = std::make_shared<Sources>();
  Diagnostics diagnostics;
  ParseOptions parse_options{options.include_folders, options.macros, options.word_size};
  if (!options.preprocess) parse_options.preprocessors.clear();
  syntax::Program tree = parse_file(path, parse_options, *sources, diagnostics);
  diagnostics.throw_if_failed(*sources);
  checked::Program program = check_with_goal(std::move(tree), facts, {options.word_size, options.legacy}, *sources,
                                             diagnostics, first_symbols);
  diagnostics.throw_if_failed(*sources);
  program.schema.sources = sources;

  const RelationId goal = find_goal(program);
  checked::Program unchanged = program;
  unchanged.schema.directives.push_back({Directive::Action::Output, goal, goal_name});
  const bool numbers_matter = observes_ids(lower(std::move(unchanged), options, diagnostics));
  diagnostics.throw_if_failed(*sources);

  // What `autoinc` and `ord` give depends on all that a run computes.
  if (!numbers_matter) {
    std::erase_if(program.schema.directives, [](const Directive& d) { return d.action != Directive::Action::Input; });
  }
  Extension extension(program, goal);
  Question question = extension.extend();
  Program lowered = lower(std::move(program), options, diagnostics);
  diagnostics.throw_if_failed(*sources);
  question.wording.schema = lowered.schema;
  return {std::move(lowered), std::move(question), numbers_matter};
}

}  // namespace xlog::why
