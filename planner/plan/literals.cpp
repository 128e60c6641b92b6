#include "planner/plan/literals.hpp"

#include <algorithm>
#include <utility>

namespace xlog {

bool has_distinct_variables(const Atom& atom) {
  return std::ranges::all_of(
      atom.terms, [&](Term term) { return term.is_variable() && std::ranges::count(atom.terms, term) == 1; });
}

std::vector<bool> variables_of(const Atom& atom, std::size_t variables) {
  std::vector<bool> held(variables);
  for_each_variable(atom.terms, [&](VariableId v) { held[v] = true; });
  return held;
}

std::vector<bool> variables_of_body(const Query& query) {
  std::vector<bool> held(query.variables);
  const auto note = [&](VariableId v) { held[v] = true; };
  for (const Atom& atom : query.atoms) for_each_variable(atom.terms, note);
  for (const Atom& atom : query.negations) for_each_variable(atom.terms, note);
  for (const Condition& condition : query.conditions) for_each_variable(condition, note);
  return held;
}

std::vector<bool> group_variables(const Query& query) {
  std::vector<bool> held(query.variables);
  for (std::size_t c = 0; c < query.head.size(); ++c) {
    if (query.head[c].is_variable() && (query.aggregates.empty() || query.aggregates[c] == Aggregate::None))
      held[query.head[c].id()] = true;
  }
  if (query.float_weight && query.float_weight->is_variable()) held[query.float_weight->id()] = true;
  return held;
}

std::vector<Expression> operands_of(const Expression& nest, Op op) {
  if (nest.op != op) return {nest};
  std::vector<Expression> all;
  for (const Expression& operand : nest.operands) {
    const std::vector<Expression> inner = operands_of(operand, op);
    all.insert(all.end(), inner.begin(), inner.end());
  }
  return all;
}

std::vector<Term> listed(const std::vector<bool>& variables) {
  std::vector<Term> terms;
  for (VariableId v = 0; v < variables.size(); ++v) {
    if (variables[v]) terms.push_back(Term::variable(v));
  }
  return terms;
}

std::vector<bool> linked_variables(const Query& query, std::vector<bool> start, const std::vector<bool>& walls) {
  for (bool grew = true; std::exchange(grew, false);) {
    const auto add = [&](VariableId v) {
      if (!start[v] && !walls[v]) grew = start[v] = true;
    };
    for (const auto* atoms : {&query.atoms, &query.negations}) {
      for (const Atom& atom : *atoms) {
        if (touches(atom, start)) for_each_variable(atom.terms, add);
      }
    }
    for (const Condition& condition : query.conditions) {
      if (touches(condition, start)) for_each_variable(condition, add);
    }
  }
  return start;
}

std::optional<VariablePair> as_variable_pair(const Condition& condition) {
  if (condition.comparison == Comparison::Equal) return std::nullopt;
  if (!condition.left.is_variable() || !condition.right.is_variable()) return std::nullopt;
  return VariablePair{static_cast<VariableId>(condition.left.value), static_cast<VariableId>(condition.right.value),
                      condition.comparison};
}

std::vector<VariablePair> take_comparisons(Query& query, std::span<const VariableId> variables,
                                           const std::function<bool(VariablePair)>& is_taken) {
  std::vector<VariablePair> taken;
  std::erase_if(query.conditions, [&](const Condition& condition) {
    std::optional<VariablePair> pair = as_variable_pair(condition);
    if (!pair) return false;
    for (VariableId* end : {&pair->left, &pair->right}) *end = std::ranges::find(variables, *end) - variables.begin();
    if (std::max(pair->left, pair->right) == variables.size() || !is_taken(*pair)) return false;
    taken.push_back(*pair);
    return true;
  });
  return taken;
}

Condition is_not_zero(Term count) {
  return {Comparison::NotEqual, Expression::variable(count.id(), Kind::Unsigned),
          Expression::constant(0, Kind::Unsigned)};
}

std::optional<Expression> take_definition(Query& query, Term term, std::initializer_list<Op> operators) {
  if (!term.is_variable() || query.occurrences()[term.id()] != 2) return std::nullopt;
  const auto is_term = [&](const Expression& side) { return side.is_variable() && side.value == term.id(); };
  const auto found = std::ranges::find_if(query.conditions, [&](const Condition& c) {
    return c.comparison == Comparison::Equal && !c.comes_last && (is_term(c.left) || is_term(c.right));
  });
  if (found == query.conditions.end()) return std::nullopt;
  Expression value = is_term(found->left) ? found->right : found->left;
  if (std::ranges::count(operators, value.op) == 0) return std::nullopt;
  query.conditions.erase(found);
  return value;
}

void close_order(Query& query) {
  std::vector<Condition>& conditions = query.conditions;
  const auto ascends = [](const Condition& c) {
    return c.comparison == Comparison::Less && c.left.is_variable() && c.right.is_variable();
  };
  for (std::size_t i = 0; i < conditions.size(); ++i) {
    for (std::size_t j = 0; j < i && ascends(conditions[i]); ++j) {
      for (const auto& [first, second] : {std::pair{i, j}, std::pair{j, i}}) {
        if (!ascends(conditions[j]) || conditions[first].right != conditions[second].left) continue;
        const Condition implied{Comparison::Less, conditions[first].left, conditions[second].right};
        if (std::ranges::count(conditions, implied) == 0) conditions.push_back(implied);
      }
    }
  }
}

bool same_atom(const Atom& a, const Atom& b, std::span<const InputProfile> inputs) {
  if (inputs[a.relation].cardinality != inputs[b.relation].cardinality) return false;
  return a.terms == b.terms || (a.terms.size() == 2 && a.terms[0] == b.terms[1] && a.terms[1] == b.terms[0] &&
                                inputs[a.relation].shape() == EdgeShape::Symmetric);
}

bool same_literals(const Query& a, const Query& b, std::span<const InputProfile> inputs) {
  const auto same_sets = [](const auto& first, const auto& second, const auto& same) {
    const auto covers = [&](const auto& all, const auto& some) {
      return std::ranges::all_of(
          some, [&](const auto& x) { return std::ranges::any_of(all, [&](const auto& y) { return same(x, y); }); });
    };
    return covers(first, second) && covers(second, first);
  };
  const auto atoms = [&](const Atom& x, const Atom& y) { return same_atom(x, y, inputs); };
  const auto conditions = [](const Condition& x, const Condition& y) {
    return x.comparison == y.comparison &&
           ((x.left == y.left && x.right == y.right) ||
            (x.comparison <= Comparison::NotEqual && x.left == y.right && x.right == y.left));
  };
  return same_sets(a.conditions, b.conditions, conditions) && same_sets(a.atoms, b.atoms, atoms) &&
         same_sets(a.negations, b.negations, atoms);
}

bool same_rows(Query a, Query b, std::span<const InputProfile> inputs) {
  const VariableId first = std::max(a.variables, b.variables);
  for (Query* query : {&a, &b}) {
    for (VariableId place = 0; place < query->head.size(); ++place)
      substitute(*query, query->head[place].id(), Term::variable(first + place));
  }
  return a.head.size() == b.head.size() && same_literals(a, b, inputs);
}

}  // namespace xlog
