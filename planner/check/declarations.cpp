#include "planner/check/declarations.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "parser/suggest.hpp"
#include "planner/check/lattices.hpp"

namespace xlog::check {

namespace {

bool names_storage(std::string_view qualifier) {
  return qualifier == "btree" || qualifier == "btree_delete" || qualifier == "brie" || qualifier == "eqrel";
}

std::set<std::string_view> read_qualifiers(const syntax::RelationDeclaration& declaration, Diagnostics& diagnostics) {
  std::set<std::string_view> seen;
  for (const auto& [word, where] : declaration.qualifiers) {
    const auto storage = std::ranges::find_if(seen, names_storage);
    if (seen.contains(word)) {
      diagnostics.error(where, fmt::format("`{}` is given twice; remove one", word));
    } else if (names_storage(word) && storage != seen.end()) {
      diagnostics.error(where, fmt::format("a relation cannot be both `{}` and `{}`; keep one", *storage, word));
    }
    seen.insert(word);
  }
  return seen;
}

std::vector<std::uint32_t> read_domain(const std::vector<syntax::Name>& domain, const checked::Relation& relation,
                                       Diagnostics& diagnostics) {
  std::vector<std::string_view> names;
  names.reserve(relation.columns.size());
  for (const Attribute& column : relation.columns) names.push_back(column.name);
  std::set<std::uint32_t> columns;
  for (const auto& [name, where] : domain) {
    const auto column = std::ranges::find(names, name);
    if (column != names.end()) {
      columns.insert(column - names.begin());
    } else {
      diagnostics.error(where, fmt::format("`{}` has no column `{}`{}", relation.name, name,
                                           did_you_mean(name, names, "; a choice domain lists columns by name")));
    }
  }
  return {columns.begin(), columns.end()};
}

void check_equivalence(const checked::Relation& relation, Diagnostics& diagnostics) {
  const std::vector<Attribute>& columns = relation.columns;
  if (columns.size() == 2 && columns[0].type == columns[1].type) return;
  diagnostics.error(relation.location,
                    fmt::format("`{}` is an `eqrel`, so it must have two columns of one type", relation.name));
}

}  // namespace

void declare_functor(const syntax::FunctorDeclaration& declaration, Context& context) {
  const syntax::Name& name = declaration.name;
  std::vector<Functor>& functors = context.program.schema.functors;
  if (!context.functors.declare(std::string(name.text), functors.size(), name.location)) return;
  const auto type_of = [&](const syntax::Name& type_name) {
    const TypeId type = context.types.use(type_name, {});
    if (type != unknown_type && context.types[type].kind == Kind::Record && !declaration.stateful) {
      context.diagnostics.error(
          type_name.location,
          fmt::format(
              "only a `stateful` functor can take or return `{}`; or else pass its fields as numbers and symbols",
              type_name.text));
    }
    return type;
  };
  Functor functor{.name = std::string(name.text),
                  .result = type_of(declaration.result),
                  .stateful = declaration.stateful,
                  .location = name.location};
  for (const syntax::Name& parameter : declaration.parameters) functor.parameters.push_back(type_of(parameter));
  functors.push_back(std::move(functor));
}

void declare_relation(const syntax::RelationDeclaration& declaration, const Scope& scope, Context& context) {
  checked::Relation relation{.name = fmt::format("{}{}", scope.prefix, declaration.name.text),
                             .columns = context.types.attributes(declaration.columns, scope),
                             .location = declaration.name.location,
                             .instance = scope.prefix};
  if (!context.relations.declare(relation.name, context.program.relations.size(), relation.location)) return;
  if (context.types.is_declared(relation.name)) {
    context.diagnostics.error(relation.location,
                              fmt::format("`{}` names both a relation and a type; rename one", relation.name));
  }
  const std::set<std::string_view> qualifiers = read_qualifiers(declaration, context.diagnostics);
  relation.equivalence = qualifiers.contains("eqrel");
  if (relation.equivalence) check_equivalence(relation, context.diagnostics);
  for (const auto& domain : declaration.choice_domains) {
    std::vector<std::uint32_t> columns = read_domain(domain, relation, context.diagnostics);
    if (std::ranges::count(relation.choice_domains, columns) == 0)
      relation.choice_domains.push_back(std::move(columns));
  }
  const bool cancelled = qualifiers.contains("no_inline") || context.never_inline.contains(relation.name);
  context.traits.push_back({.is_inline = qualifiers.contains("inline") && !cancelled});
  context.program.relations.push_back(std::move(relation));
  declare_lattice_columns(declaration, scope, context);
}

}  // namespace xlog::check
