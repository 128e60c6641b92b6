#include "engine/live/query_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "parser/error.hpp"
#include "parser/parse.hpp"
#include "parser/suggest.hpp"
#include "planner/ir/body.hpp"
#include "planner/rewrite/provenance/terms.hpp"
#include "planner/rewrite/walk.hpp"

namespace xlog::live {
namespace {

using syntax::Form;

constexpr std::string_view query_name = "@query";  // No program can spell it.

class QueryCompiler {
 public:
  QueryCompiler(const ProgramText& text, const Catalog& catalog, Dictionary& dictionary)
      : text_(text), catalog_(catalog), compilation_(text, dictionary) {}

  std::vector<syntax::Clause>& parse(std::string clauses, const char* name) {
    asked_ = parse_text(std::move(clauses), name, {.word_size = text_.options().word_size, .preprocessors = {}},
                        compilation_.sources(), compilation_.diagnostics());
    compilation_.diagnostics().throw_if_failed(compilation_.sources());
    const syntax::Block& block = asked_.block;
    const auto subsumes = [](const syntax::Clause& clause) { return clause.dominating != nullptr; };
    const std::size_t others = block.types.size() + block.lattices.size() + block.relations.size() +
                               block.directives.size() + block.instances.size() + block.components.size() +
                               asked_.functors.size() + asked_.pragmas.size();
    if (others != 0 || std::ranges::any_of(block.clauses, subsumes))
      throw UsageError("error: a query or an update cannot hold a declaration, a directive or a subsumption");
    return asked_.block.clauses;
  }

  // With the relation `query_name`, which has no columns.
  checked::Program check() {
    std::set<std::string_view> named;
    const auto note = [&](const syntax::Term& term) { named.insert(term.text); };
    for (const syntax::Clause& clause : asked_.block.clauses) {
      for (const syntax::Term& head : clause.heads) head.walk(note);
      if (clause.body != nullptr) clause.body->walk(note);
    }
    const auto tree_with = [&](bool all) {
      syntax::Program tree = text_.declarations();
      std::erase_if(tree.block.relations,
                    [&](const auto& relation) { return !all && !named.contains(relation.name.text); });
      tree.block.relations.push_back({.name = {query_name}});
      tree.block.clauses = asked_.block.clauses;
      return tree;
    };
    Diagnostics trial;
    checked::Program program = check::check_program(tree_with(false), compilation_.check_options(), trial);
    // A message may suggest any relation's name.
    if (trial.failed()) program = compilation_.check(tree_with(true));
    program.schema.directives.clear();
    return program;
  }

  Program lower(checked::Program program) {
    std::set<RelationId> read;
    for (const checked::Rule& rule : program.rules)
      lowering::for_each_atom(rule.body, [&](const checked::Atom& atom) { read.insert(atom.relation); });
    for (const RelationId id : read) {
      catalog_.held(program.relations[id].name);
      take_as_given(program, id);
    }
    return compilation_.lower(std::move(program));
  }

 private:
  const ProgramText& text_;
  const Catalog& catalog_;
  Compilation compilation_;
  syntax::Program asked_;
};

// The literals that give the parameters their values. The tree points into this.
class Bindings {
 public:
  const syntax::Term* added_to(const syntax::Term& body, const Parameters& parameters) {
    literals_ = {body};
    for (const auto& [name, value] : parameters) {
      syntax::Term constant = std::visit([&](const auto& content) { return spelled(content); }, value);
      constant.location = body.location;
      const auto& sides = sides_.emplace_back(
          std::array{syntax::Term{.form = Form::Variable, .location = body.location, .text = name}, constant});
      literals_.push_back(
          {.form = Form::Constraint, .depth = 1, .location = body.location, .text = "=", .operands = sides});
    }
    all_ = {.form = Form::And,
            .depth = static_cast<std::uint16_t>(body.depth + 2),
            .location = body.location,
            .operands = literals_};
    return &all_;
  }

 private:
  static syntax::Term spelled(const std::string& symbol) { return {.form = Form::String, .text = symbol}; }

  template <class Number>
  syntax::Term spelled(Number number) {
    const std::string_view text = digits_.emplace_back(fmt::format("{}", number));
    const bool negative = text.starts_with('-');
    return {.form = std::is_integral_v<Number> ? Form::Integer : Form::Float,
            .negative = negative,
            .text = text.substr(negative ? 1 : 0)};
  }

  std::deque<std::string> digits_;
  std::deque<std::array<syntax::Term, 2>> sides_;
  std::vector<syntax::Term> literals_;
  syntax::Term all_;
};

std::vector<std::string_view> variable_names(const syntax::Term& body) {
  std::vector<std::string_view> names;
  body.walk([&](const syntax::Term& term) {
    if (term.form == Form::Variable && std::ranges::count(names, term.text) == 0) names.push_back(term.text);
  });
  return names;
}

// Unless only an aggregate knows it.
std::optional<VariableId> outer_variable(const checked::Rule& rule, std::string_view name) {
  lowering::Variables outer;
  for (const Condition& condition : rule.body.conditions) {
    outer.add(condition.left);
    outer.add(condition.right);
  }
  for (const checked::Atom& atom : rule.body.atoms) outer.add(atom.arguments);
  for (const checked::Aggregate& aggregate : rule.body.aggregates) outer.add(aggregate.witnesses);
  const auto found = std::ranges::find_if(outer.list(), [&](VariableId id) { return rule.variables[id].name == name; });
  return found == outer.list().end() ? std::nullopt : std::optional(*found);
}

// The rules are the alternatives of a `;`. Only a variable that all of them bind gets a column.
void add_column(checked::Program& program, RelationId goal, std::string_view name) {
  const auto binds = [&](const checked::Rule& rule) { return outer_variable(rule, name).has_value(); };
  if (program.rules.empty() || !std::ranges::all_of(program.rules, binds)) return;
  std::optional<TypeId> type;
  for (checked::Rule& rule : program.rules) {
    const VariableId id = *outer_variable(rule, name);
    if (!type)
      type = why::variable_types(
          program.schema, {.body = rule.body, .variables = rule.variables},
          [&](RelationId read) -> const std::vector<Attribute>& { return program.relations[read].columns; })[id];
    if (program.schema.types[*type].kind != rule.variables[id].kind)
      throw ProgramError(
          fmt::format("error: `{}` has another type in each alternative of the query; rename one", name));
    rule.head.arguments.push_back(Expression::variable(id, rule.variables[id].kind));
  }
  program.relations[goal].columns.push_back({std::string(name), *type});
}

}  // namespace

Program compile_query(const ProgramText& text, const Catalog& catalog, Dictionary& dictionary, std::string_view body,
                      const Parameters& parameters) {
  QueryCompiler compiler(text, catalog, dictionary);
  std::vector<syntax::Clause>& clauses =
      compiler.parse(fmt::format("query() :- {}.", body.substr(0, body.find_last_not_of(" \t\r\n.") + 1)), "<query>");
  if (clauses.size() != 1) throw UsageError("error: a query is the body of one rule, as in 'path(1, y), !closed(y)'");
  syntax::Clause& clause = clauses[0];
  const syntax::Term head{.form = Form::Atom, .location = clause.heads[0].location, .text = query_name};
  clause.heads = {&head, 1};
  const std::vector<std::string_view> names = variable_names(*clause.body);
  for (const auto& [name, value] : parameters) {
    if (std::ranges::count(names, name) == 0)
      throw UsageError(fmt::format("error: the query has no variable {}{}", name, did_you_mean(name, names)));
  }
  Bindings bindings;
  if (!parameters.empty()) clause.body = bindings.added_to(*clause.body, parameters);

  checked::Program program = compiler.check();
  const auto goal = static_cast<RelationId>(std::ranges::find(program.relations, query_name, &checked::Relation::name) -
                                            program.relations.begin());
  for (const std::string_view name : names) {
    if (!name.starts_with('_') && !parameters.contains(std::string(name))) add_column(program, goal, name);
  }
  program.relations[goal].name = "query";
  program.schema.directives.push_back({Directive::Action::Output, goal, "query"});
  return compiler.lower(std::move(program));
}

Program compile_clauses(const ProgramText& text, const Catalog& catalog, Dictionary& dictionary, std::string clauses) {
  QueryCompiler compiler(text, catalog, dictionary);
  compiler.parse(std::move(clauses), "<facts>");
  checked::Program program = compiler.check();
  // A body reads the database's rows, so the heads get relations of their own.
  const auto declared = static_cast<RelationId>(program.relations.size());
  for (RelationId id = 0; id < declared; ++id) {
    const auto is_head = [&](const checked::Rule& rule) { return rule.head.relation == id; };
    const checked::Relation head = program.relations[id];
    if (head.facts.empty() && std::ranges::none_of(program.rules, is_head)) continue;
    const auto goal = static_cast<RelationId>(program.relations.size());
    program.relations.push_back(
        {.name = head.name, .columns = head.columns, .facts = head.facts, .location = head.location});
    program.schema.directives.push_back({Directive::Action::Output, goal, head.name});
    for (checked::Rule& rule : program.rules) {
      if (is_head(rule)) rule.head.relation = goal;
    }
  }
  return compiler.lower(std::move(program));
}

}  // namespace xlog::live
