#include "planner/plan/rewrites/query_rewrite.hpp"

#include <algorithm>
#include <set>

#include "planner/ir/body.hpp"
#include "planner/plan/literals.hpp"
#include "planner/plan/order.hpp"
#include "planner/plan/parts.hpp"

namespace xlog {

bool RewriteInput::is_costly(double work_per_row) const {
  std::set<const Cardinality*> relations;
  double rows = 0;
  for (const Atom& atom : query.atoms) {
    const InputProfile& input = inputs[atom.relation];
    if (input.stays_compact) return false;  // A part would list its rows.
    if (relations.insert(input.cardinality).second) rows += static_cast<double>(input.rows);
  }
  return model.least_work == 0 ||
         work_from(choose_order(query, inputs), 0) >= std::max(model.least_work, work_per_row * rows);
}

bool RewriteInput::joins_compact_inputs() const {
  return std::ranges::count_if(query.atoms, [&](const Atom& atom) { return inputs[atom.relation].stays_compact; }) > 1;
}

Query aggregate_again(const Query& query, RelationId input) {
  const std::vector<Term> columns = listed(std::vector(query.head.size(), true));
  return {.head = columns,
          .kinds = query.kinds,
          .aggregates = query.aggregates,
          .atoms = {{input, columns}},
          .variables = static_cast<std::uint32_t>(columns.size())};
}

// Each atom in turn multiplies them by its rows, or by the values that its new variables can take. Those that share no
// variable with an earlier one go first, since their rows bound several variables at once.
double most_bindings(const Query& query, std::span<const InputProfile> inputs) {
  double bindings = 1;
  std::vector<bool> bound(query.variables);
  for (const bool takes_all : {false, true}) {
    for (const Atom& atom : query.atoms) {
      if (!takes_all && touches(atom, bound)) continue;
      double values = 1;
      for (std::size_t c = 0; c < atom.terms.size(); ++c) {
        if (!atom.terms[c].is_variable() || bound[atom.terms[c].id()]) continue;
        bound[atom.terms[c].id()] = true;
        values *= inputs[atom.relation].cardinality->bounds()[c].span();
      }
      bindings *= std::min(values, static_cast<double>(inputs[atom.relation].rows));
    }
  }
  return bindings;
}

double RewriteInput::most_terms() const {
  const std::vector<bool> groups = group_variables(query);
  double terms = 1;
  for (const Atom& atom : query.atoms)
    terms *= all_bound(atom, groups) ? 1 : static_cast<double>(inputs[atom.relation].rows + 1);
  return terms;
}

namespace {

QueryRewrite narrowed(const Query& query, std::vector<Atom> Query::*literals, std::size_t place, std::size_t inputs) {
  Atom scanned = (query.*literals)[place];
  Query found{.variables = query.variables, .root = 0};
  for (Term& term : scanned.terms) {
    if (term.is_variable() && !mentions(found.head, term.id())) found.head.push_back(term);
    if (term.form == Term::Form::Wildcard) term = Term::variable(found.variables++);
  }
  found.atoms = {scanned, {static_cast<RelationId>(inputs), found.head}};

  Query asked = query;
  asked.head = found.head;
  asked.aggregates.clear();
  asked.float_weight.reset();
  (asked.*literals).erase((asked.*literals).begin() + static_cast<std::ptrdiff_t>(place));
  Query rest = query;
  (rest.*literals)[place] = {static_cast<RelationId>(inputs + 1), found.head};
  return {"the compact relation is scanned for the rows that the body can ask about", {{asked}, {found}}, rest};
}

// Whether a condition lets the `others` narrow an index of the atom.
bool is_limited(const Query& query, const Atom& atom, const std::vector<bool>& others) {
  return std::ranges::any_of(query.conditions, [&](const Condition& condition) {
    return touches(condition, others) && std::ranges::any_of(atom.terms, [&](Term term) {
             return term.is_variable() && as_limit(condition, term.id(), others);
           });
  });
}

// The atom that holds all that the key is computed from, where the other side needs more.
const Atom* holder_of_key(const Query& query, const Condition& condition, const Expression& key) {
  const bool is_equality = condition.comparison == Comparison::Equal;
  const bool is_ordered = condition.comparison >= Comparison::Less && key.op != Op::Rank && key.kind < Kind::Symbol;
  if (key.operands.empty() || (!is_equality && !is_ordered)) return nullptr;
  for (const Atom& atom : query.atoms) {
    const std::vector<bool> own = variables_of(atom, query.variables);
    if (!all_bound(key, own) || all_bound(condition, own)) continue;
    std::vector<bool> others = own;
    others.flip();
    const Expression& other = &key == &condition.left ? condition.right : condition.left;
    const bool can_search =
        is_equality ? other.operands.empty() || as_assignment(condition, others) : is_limited(query, atom, others);
    if (all_bound(other, others) && !can_search) return &atom;
  }
  return nullptr;
}

}  // namespace

QueryRewrite narrow_negation(const Query& query, std::size_t negation, std::size_t inputs) {
  return narrowed(query, &Query::negations, negation, inputs);
}

std::optional<QueryRewrite> narrow_atom(const RewriteInput& input) {
  const Query& query = input.query;
  for (std::size_t a = 0; a < query.atoms.size(); ++a) {
    const InputProfile& profile = input.inputs[query.atoms[a].relation];
    if (!profile.stays_compact || !query.uncounted.empty()) continue;
    QueryRewrite rewrite = narrowed(query, &Query::atoms, a, input.inputs.size());
    const Query& asked = rewrite.parts[0][0];
    if (lowering::one_atom_holds(asked.atoms, query.atoms[a]) ||
        !lowering::Variables::of(asked.atoms).covers(query.atoms[a]))
      continue;
    if (input.model.least_work == 0 ||
        input.model.rows_per_asked_row * order_cost(asked, input.inputs) < static_cast<double>(profile.rows))
      return rewrite;
  }
  return std::nullopt;
}

std::optional<QueryRewrite> store_computed_key(const RewriteInput& input) {
  const Query& query = input.query;
  for (const Condition& condition : query.conditions) {
    for (const Expression* key : {&condition.right, &condition.left}) {
      const Atom* atom = holder_of_key(query, condition, *key);
      if (atom == nullptr) continue;
      // Another atom that shares a variable can search it already, though perhaps among many rows.
      const auto shares = [&](const Atom& other) {
        return &other != atom && touches(other, variables_of(*atom, query.variables));
      };
      if (!input.is_costly(std::ranges::any_of(query.atoms, shares) ? input.model.ordered_work_per_row
                                                                    : input.model.work_per_row))
        return std::nullopt;
      Query rest = query;
      const Expression column = Expression::variable(rest.variables++, key->kind);
      Query part{.head = listed(variables_of(*atom, query.variables)), .atoms = {*atom}, .variables = rest.variables};
      part.head.push_back(Term::variable(column.value));
      part.conditions = {{Comparison::Equal, column, *key}};
      rest.atoms[atom - query.atoms.data()] = {input.input_of_part(0), part.head};
      for (Condition& stored : rest.conditions) {
        if (stored.left != *key && stored.right != *key) continue;
        stored = {stored.comparison,
                  stored.left == *key ? column : stored.left,
                  stored.right == *key ? column : stored.right,
                  false,
                  false,
                  stored.comes_last};
      }
      return QueryRewrite{"one side of the comparison is stored as a key", {{part}}, rest};
    }
  }
  return std::nullopt;
}

}  // namespace xlog
