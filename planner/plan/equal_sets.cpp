#include "planner/plan/equal_sets.hpp"

#include <algorithm>

#include "planner/plan/split.hpp"

namespace xlog {
namespace {

class SetPlanner {
 public:
  SetPlanner(const Query& query, const JoinPlan& join, std::span<const InputProfile> inputs)
      : query_(query), join_(join), inputs_(inputs), occurrences_(query.occurrences()) {}

  std::optional<EqualSets> plan(std::size_t place, bool keys_pass, double least_rows) const {
    const Atom& atom = query_.atoms[place];
    const InputProfile& input = inputs_[atom.relation];
    Columns keys = first_columns(atom.terms.size());
    std::erase_if(keys,
                  [&](std::uint32_t c) { return keys_pass ? !passes(atom.terms[c]) : !is_joined(atom.terms[c]); });
    if (std::ranges::none_of(atom.terms, [&](Term term) { return passes(term); }) ||
        std::ranges::none_of(atom.terms, [&](Term term) { return is_joined(term); }) ||
        (input.compact && !input.bitmap_column) || input.cardinality->keys(keys).fan_out < least_rows)
      return std::nullopt;
    EqualSets sets{atom.relation, keys_pass, {}, static_cast<std::uint32_t>(keys.size())};
    choose_index(sets, atom, keys);
    add_queries(sets, place);
    return sets;
  }

 private:
  bool passes(Term term) const {
    return term.is_variable() && occurrences_[term.id()] == 2 && mentions(query_.head, term.id());
  }

  bool is_joined(Term term) const {
    return term.is_variable() ? occurrences_[term.id()] > 1 && !passes(term) : term.form != Term::Form::Wildcard;
  }

  // Bitmaps must lie within a set. An index that the join has anyway is best.
  void choose_index(EqualSets& sets, const Atom& atom, const Columns& keys) const {
    const InputProfile& input = inputs_[atom.relation];
    const auto is_key = [&](std::uint32_t c) { return std::ranges::count(keys, c) != 0; };
    for (const Reader& reader : std::span(join_.readers).subspan(1)) {
      const Columns& read = reader.index.order;
      if (reader.input != atom.relation || read.size() != atom.terms.size() ||
          !std::all_of(read.begin(), read.begin() + sets.keys, is_key))
        continue;
      sets.index = reader.index;
      return;
    }
    Columns order = first_columns(atom.terms.size());
    std::ranges::stable_sort(order, {}, [&](std::uint32_t c) { return is_key(c) ? 0 : bitmap_worth(input, c); });
    sets.index = {std::move(order), input.bitmap_column && input.packs};
    sets.expands = input.bitmap_column && is_key(*input.bitmap_column);
  }

  // At least 1.
  static double bitmap_worth(const InputProfile& input, std::uint32_t column) {
    return column == input.bitmap_column ? CostModel::never : std::max(1.0, input.cardinality->bounds()[column].span());
  }

  std::optional<Term> best_passing_beside(std::size_t place) const {
    std::optional<Term> best;
    double most = 1;
    for (const Atom& atom : query_.atoms) {
      const InputProfile& input = inputs_[atom.relation];
      for (std::uint32_t c = 0; c < atom.terms.size() && &atom != &query_.atoms[place] && input.packs; ++c) {
        if (!passes(atom.terms[c]) || bitmap_worth(input, c) <= most) continue;
        best = atom.terms[c];
        most = bitmap_worth(input, c);
      }
    }
    return best;
  }

  void add_queries(EqualSets& sets, std::size_t place) const {
    Query& first = sets.first = query_;
    first.head.clear();
    Atom leader;
    Atom members{1, query_.atoms[place].terms};
    for (const std::uint32_t c : std::span(sets.index.order).first(sets.keys)) {
      leader.terms.push_back(members.terms[c]);
      first.head.push_back(members.terms[c] = Term::variable(first.variables++));
    }
    leader.terms.insert(leader.terms.end(), first.head.begin(), first.head.end());
    Atom& late = sets.keys_pass ? leader : members;
    first.atoms[place] = sets.keys_pass ? members : leader;
    first.atoms[place].relation += inputs_.size();
    late.relation += 1;
    for (std::vector<RelationId>& order : first.suggested_orders)
      std::ranges::replace(order, sets.input, first.atoms[place].relation);

    for_each_variable(query_.head, [&](VariableId v) {
      if (!mentions(late.terms, v) && !mentions(first.head, v)) first.head.push_back(Term::variable(v));
    });
    if (const std::optional<Term> last = best_passing_beside(place)) {
      std::ranges::stable_partition(first.head, [&](Term term) { return term != last; });
      sets.first_gives_bitmaps = true;
    }
    first.kinds.assign(first.head.size(), Kind::Unsigned);
    first.is_injective = false;
    sets.second = {.head = query_.head,
                   .kinds = query_.kinds,
                   .atoms = {{0, first.head}, late},
                   .variables = first.variables,
                   .root = 0};
    drop_absent_variables(first);
    drop_absent_variables(sets.second);
  }

  const Query& query_;
  const JoinPlan& join_;
  std::span<const InputProfile> inputs_;
  std::vector<std::uint32_t> occurrences_;
};

}  // namespace

std::vector<EqualSets> plan_equal_sets(const Query& query, const JoinPlan& join, std::span<const InputProfile> inputs,
                                       double least_rows) {
  std::vector<EqualSets> plans;
  if (!query.aggregates.empty() || !query.summaries.empty()) return plans;
  const SetPlanner planner(query, join, inputs);
  for (std::size_t a = 0; a < query.atoms.size(); ++a) {
    for (const bool keys_pass : {false, true}) {
      if (std::optional<EqualSets> sets = planner.plan(a, keys_pass, least_rows)) plans.push_back(std::move(*sets));
    }
  }
  return plans;
}

}  // namespace xlog
