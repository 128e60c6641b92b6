#include "planner/check/check.hpp"

#include "planner/check/clauses.hpp"
#include "planner/check/components.hpp"
#include "planner/check/declarations.hpp"
#include "planner/check/grounding.hpp"
#include "planner/check/inlining.hpp"
#include "planner/check/lattices.hpp"
#include "planner/check/printed_text.hpp"
#include "planner/check/rewriting.hpp"
#include "planner/check/warnings.hpp"

namespace xlog::check {

namespace {

void declare_all(const syntax::Program& program, const std::deque<Scope>& scopes, Context& context) {
  for (const syntax::Setting& pragma : program.pragmas) read_pragma(pragma, context);
  for (const syntax::FunctorDeclaration& functor : program.functors) declare_functor(functor, context);
  for (const Scope& scope : scopes) {
    const Diagnostics::Within within(context.diagnostics, scope.prefix);
    for (const syntax::LatticeDeclaration& lattice : scope.block->lattices) declare_lattice(lattice, scope, context);
  }
  for (const Scope& scope : scopes) {
    const Diagnostics::Within within(context.diagnostics, scope.prefix);
    for (const syntax::RelationDeclaration& relation : scope.block->relations)
      declare_relation(relation, scope, context);
  }
  add_directives(scopes, context);
}

void add_clauses(const std::deque<Scope>& scopes, Context& context) {
  ClauseChecker checker(context);
  for (const Scope& scope : scopes) {
    const Diagnostics::Within within(context.diagnostics, scope.prefix);
    for (const syntax::Clause& clause : scope.block->clauses) {
      if (!context.diagnostics.full()) checker.add(clause, scope);
    }
  }
  // A rule with an error is missing from the program, which would mislead these.
  if (context.diagnostics.failed()) return;
  check_plans(checker.planned(), context);
  warn_of_cross_products(context);
  warn_of_empty_relations(context);
}

void ground_rules(Context& context) {
  for (checked::Rule& rule : context.program.rules) split_record_equalities(rule.body);
  if (!context.lattices.empty() && !context.diagnostics.failed()) {
    for (checked::Rule& rule : context.program.rules) spell_out_lattices(rule, context);
  }
  inline_relations(context);
  for (checked::Rule& rule : context.program.rules) {
    if (context.diagnostics.full()) return;
    const Diagnostics::Within within(context.diagnostics, rule.instance);
    for (Unbound& problem : ground(rule)) context.diagnostics.error(problem.location, std::move(problem.message));
    drop_identities(rule.body);
    keep_used_variables(rule, rule.variables);
  }
}

}  // namespace

checked::Program check_program(const syntax::Program& program, const CheckOptions& options, Diagnostics& diagnostics) {
  const std::deque<Scope> scopes = expand_components(program, diagnostics);
  if (diagnostics.failed()) return {};  // All that a missing instance declares would be reported too.
  Context context(scopes, diagnostics, options.known_ids);
  context.legacy = options.legacy || program.has_legacy_types;
  context.program.schema.word_size = options.word_size;
  context.program.schema.types = context.types.all();
  declare_all(program, scopes, context);
  add_clauses(scopes, context);
  ground_rules(context);
  if (!diagnostics.failed()) mark_printed_text(context.program);
  return std::move(context.program);
}

}  // namespace xlog::check
