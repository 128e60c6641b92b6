// Takes the labels off the edges of a cyclic body.
#include <algorithm>
#include <map>

#include "planner/ir/expressions.hpp"
#include "planner/plan/body_shape.hpp"
#include "planner/plan/holders.hpp"
#include "planner/plan/literals.hpp"
#include "planner/plan/rewrites/query_rewrite.hpp"

namespace xlog {
namespace {

// Atoms that take the same columns of one relation share a part.
class EdgeParts {
 public:
  EdgeParts(const RewriteInput& input, const char* method) : input_(input), result{method, {}, input.query} {}

  // The atom keeps only those columns. Returns the part's query if it is new. Its variables are the atom's columns.
  Query* replace(std::size_t place, const Columns& kept) {
    Atom& atom = result.rest.atoms[place];
    const Atom before = atom;
    const auto [entry, is_new] = parts_.try_emplace({input_.inputs[atom.relation].cardinality, kept}, parts_.size());
    atom = {input_.input_of_part(entry->second)};
    for (const std::uint32_t c : kept) atom.terms.push_back(before.terms[c]);
    if (!is_new) return nullptr;
    Query part{.atoms = {{before.relation, listed(std::vector(before.terms.size(), true))}},
               .variables = static_cast<std::uint32_t>(before.terms.size()),
               .is_injective = true};
    for (const std::uint32_t c : kept) part.head.push_back(Term::variable(c));
    return result.parts.emplace_back(1, part).data();
  }

 private:
  const RewriteInput& input_;
  std::map<std::pair<const Cardinality*, Columns>, std::size_t> parts_;

 public:
  QueryRewrite result;
};

std::vector<Term> terms_at(const std::vector<Term>& terms, const Columns& columns) {
  std::vector<Term> found;
  for (const std::uint32_t c : columns) found.push_back(terms[c]);
  return found;
}

// Two parts: the distinct ends of the atom's rows with their numbers, and the labels by those numbers.
void add_numbered_edges(const RewriteInput& input, const Atom& atom, const Columns& ends, const Columns& labels,
                        QueryRewrite& result) {
  const auto number = static_cast<VariableId>(atom.terms.size());
  const Atom rows{atom.relation, listed(std::vector(number, true))};
  Atom edges{input.input_of_part(result.parts.size()), terms_at(rows.terms, ends)};
  result.numbered_parts.push_back(result.parts.size());
  result.parts.push_back({{.head = edges.terms, .atoms = {rows}, .variables = number}});
  edges.terms.push_back(Term::variable(number));
  Query by_number{.head = terms_at(rows.terms, labels), .atoms = {rows, edges}, .variables = number + 1};
  by_number.head.insert(by_number.head.begin(), Term::variable(number));
  by_number.is_injective = true;
  result.parts.push_back({by_number});
}

Expression on_words(Op op, Expression a, Value b) {
  return lowering::apply_to(op, Kind::Unsigned, {std::move(a), Expression::constant(b, Kind::Unsigned)});
}
Expression word_of(VariableId variable) { return Expression::variable(variable, Kind::Unsigned); }

// A variable that each atom holds beside two others, where the atoms are linked without it.
std::optional<Term> common_label(const Query& query) {
  const auto is_edge = [](const Atom& atom) { return atom.terms.size() == 3 && has_distinct_variables(atom); };
  if (!query.negations.empty() || query.float_weight || !std::ranges::all_of(query.atoms, is_edge)) return std::nullopt;
  for (const Term label : query.atoms[0].terms) {
    Query edges{.atoms = query.atoms, .variables = query.variables};
    if (!std::ranges::all_of(edges.atoms, [&](Atom& atom) { return std::erase(atom.terms, label) == 1; })) continue;
    const std::vector<bool> nodes = variables_of_body(edges);
    const auto compares_nodes = [&](const Condition& c) { return as_variable_pair(c) && all_bound(c, nodes); };
    edges.head = listed(nodes);
    if (body_shape(edges).cyclic && std::ranges::all_of(query.conditions, compares_nodes) &&
        linked_variables(edges, variables_of(edges.atoms[0], query.variables), std::vector<bool>(query.variables)) ==
            nodes)
      return label;
  }
  return std::nullopt;
}

}  // namespace

std::optional<QueryRewrite> drop_unread_labels(const RewriteInput& input) {
  const Query& query = input.query;
  const auto has_label = [](const Atom& atom) { return atom.terms.size() > 2; };
  // The streams of a triangle pass over such labels by themselves.
  if (!query.counts_bindings() || query.atoms.size() < 4 || std::ranges::none_of(query.atoms, has_label) ||
      !body_shape(query).cyclic)
    return std::nullopt;
  const std::vector<std::uint32_t> uses = query.occurrences();
  EdgeParts parts(input, "labels that nothing reads are dropped, since each edge has one");
  std::map<std::pair<const Cardinality*, Columns>, bool> is_key;
  for (std::size_t a = 0; a < query.atoms.size(); ++a) {
    const Atom& atom = query.atoms[a];
    const InputProfile& relation = input.inputs[atom.relation];
    Columns read = first_columns(atom.terms.size());
    if (!has_label(atom) || !has_distinct_variables(atom) || !relation.is_key) continue;
    std::erase_if(read, [&](std::uint32_t c) { return uses[atom.terms[c].id()] == 1; });
    if (read.size() != 2 || relation.cardinality->keys(read).fan_out >= 1.5) continue;
    if (is_key.empty() && !input.is_costly()) return std::nullopt;
    const auto [known, is_new] = is_key.try_emplace({relation.cardinality, read});
    if (is_new) known->second = relation.is_key(read);
    if (known->second) parts.replace(a, read);
  }
  return parts.result.parts.empty() ? std::nullopt : std::optional(parts.result);
}

std::optional<QueryRewrite> number_parallel_edges(const RewriteInput& input) {
  const Query& query = input.query;
  if (!query.uncounted.empty() || !body_shape(query).cyclic) return std::nullopt;
  const Holders holders(query);
  const std::vector<std::uint32_t> uses = query.occurrences();
  QueryRewrite result{"parallel edges are intersected as one, whose number leads to their labels", {}, query};
  Query& rest = result.rest;
  rest.has_filtered_edges = true;
  std::map<std::pair<const Cardinality*, Columns>, std::size_t> numbered;
  for (std::size_t a = 0; a < query.atoms.size(); ++a) {
    const Atom& atom = query.atoms[a];
    const InputProfile& relation = input.inputs[atom.relation];
    if (!has_distinct_variables(atom) || !relation.is_key) continue;
    Columns ends;
    Columns labels;
    for (std::uint32_t c = 0; c < atom.terms.size(); ++c)
      (holders.atoms(atom.terms[c].id()).size() > 1 ? ends : labels).push_back(c);
    const auto is_read = [&](std::uint32_t c) { return uses[atom.terms[c].id()] > 1; };
    if (ends.size() < 2 || labels.empty()) continue;
    if (numbered.empty() && !input.is_costly(input.model.ordered_work_per_row)) return std::nullopt;
    if (relation.is_key(ends)) continue;
    const auto [entry, is_new] = numbered.try_emplace({relation.cardinality, ends}, result.parts.size());
    if (is_new) add_numbered_edges(input, atom, ends, labels, result);
    const Term number = Term::variable(rest.variables++);
    rest.atoms[a] = {input.input_of_part(entry->second), terms_at(atom.terms, ends)};
    rest.atoms[a].terms.push_back(number);
    if (!query.counts_bindings() && std::ranges::none_of(labels, is_read)) continue;
    Atom& lookup = rest.atoms.emplace_back(Atom{input.input_of_part(entry->second + 1), terms_at(atom.terms, labels)});
    lookup.terms.insert(lookup.terms.begin(), number);
  }
  return numbered.empty() ? std::nullopt : std::optional(result);
}

std::optional<QueryRewrite> fold_common_label(const RewriteInput& input) {
  constexpr double most_ids_per_row = 8;  // As for adjacency lists.
  const Query& query = input.query;
  const std::optional<Term> label = query.atoms.size() >= 3 ? common_label(query) : std::nullopt;
  if (!label) return std::nullopt;
  Bounds nodes;
  Bounds labels;
  double rows = 0;
  for (const Atom& atom : query.atoms) {
    const InputProfile& relation = input.inputs[atom.relation];
    rows = std::max(rows, static_cast<double>(relation.rows));
    for (std::size_t c = 0; c < atom.terms.size(); ++c) {
      Bounds& bounds = atom.terms[c] == label ? labels : nodes;
      bounds = bounds | relation.cardinality->bounds()[c];
    }
  }
  if (nodes.empty() || nodes.span() * labels.span() > most_ids_per_row * rows + 4096 || !input.is_costly())
    return std::nullopt;

  const Value span = nodes.high - nodes.low + 1;
  EdgeParts parts(input, "the label that all edges share is folded into their nodes");
  for (std::size_t a = 0; a < query.atoms.size(); ++a) {
    const auto column =
        static_cast<std::uint32_t>(std::ranges::find(query.atoms[a].terms, *label) - query.atoms[a].terms.begin());
    Columns ends = first_columns(3);
    std::erase(ends, column);
    Query* part = parts.replace(a, ends);
    for (std::size_t end = 0; part != nullptr && end < 2; ++end) {
      const Expression first = on_words(Op::Multiply, on_words(Op::Subtract, word_of(column), labels.low), span);
      part->head[end] = Term::variable(part->variables++);
      part->conditions.push_back(lowering::equality(
          word_of(part->head[end].id()),
          lowering::apply_to(Op::Add, Kind::Unsigned, {first, on_words(Op::Subtract, word_of(ends[end]), nodes.low)})));
    }
  }
  Query& rest = parts.result.rest;
  const auto node = std::ranges::find_if(query.head, [&](Term term) { return term.is_variable() && term != label; });
  const Term any_node = node != query.head.end() ? *node : rest.atoms[0].terms[0];
  for (Term& term : rest.head) {
    if (!term.is_variable()) continue;
    const Expression value = term == label
                                 ? on_words(Op::Add, on_words(Op::Divide, word_of(any_node.id()), span), labels.low)
                                 : on_words(Op::Add, on_words(Op::Modulo, word_of(term.id()), span), nodes.low);
    term = Term::variable(rest.variables++);
    rest.conditions.push_back(lowering::equality(word_of(term.id()), value));
  }
  return parts.result;
}

}  // namespace xlog
