#include "planner/plan/closure.hpp"

#include <map>

#include "planner/plan/closure_steps.hpp"

namespace xlog {
namespace {

constexpr std::uint32_t not_reached = UINT32_MAX;

bool is_plain_set(const Relation& relation) {
  return relation.aggregates.empty() && !relation.host && !relation.size_limit && relation.arity() > 0;
}

// The columns of a path's start and of its end, if the head goes where `first` and then `second` go.
std::optional<Closure::Member> chained(const std::vector<Term>& head, const std::vector<Term>& first,
                                       const std::vector<Term>& second) {
  Closure::Member ends;
  for (std::uint32_t c = 0; c < head.size(); ++c) {
    if (first[c] != head[c]) continue;
    const auto end = static_cast<std::uint32_t>(std::ranges::find(first, second[c]) - first.begin());
    if (end == head.size() || second[end] != head[end] || (end != c && first[end] == head[end])) return std::nullopt;
    ends.source.push_back(c);
    ends.state.push_back(end);
  }
  for (std::uint32_t c = 0; c < head.size(); ++c) {
    if (std::ranges::count(ends.source, c) == 0 && std::ranges::count(ends.state, c) == 0) return std::nullopt;
    if (std::ranges::count(ends.source, c) == 0 && std::ranges::count(first, head[c]) != 0) return std::nullopt;
  }
  return ends;
}

// path(x, z, l) :- path(x, y, l), path(y, z, l), and nothing else. A node may have several columns, and a column that
// all three share belongs to both ends.
std::optional<Closure::Member> as_square(const Query& query) {
  if (query.atoms.size() != 2 || !query.negations.empty() || !query.conditions.empty()) return std::nullopt;
  const auto all_differ = [](const std::vector<Term>& terms) {
    return std::ranges::all_of(terms,
                               [&](Term term) { return term.is_variable() && std::ranges::count(terms, term) == 1; });
  };
  const std::vector<Term>& a = query.atoms[0].terms;
  const std::vector<Term>& b = query.atoms[1].terms;
  if (!all_differ(query.head) || !all_differ(a) || !all_differ(b)) return std::nullopt;
  const std::optional<Closure::Member> forwards = chained(query.head, a, b);
  const std::optional<Closure::Member> backwards = chained(query.head, b, a);
  return forwards && (!backwards || forwards->source < backwards->source) ? forwards : backwards;
}

// The column of the head that a column of the recursive atom passes to, and nowhere else.
std::optional<std::uint32_t> passes_to(const LinearRule& rule, std::uint32_t column) {
  const Term term = rule.recursive.terms[column];
  const std::vector<Term>& head = rule.rest.query.head;
  if (!term.is_variable() || std::ranges::count(head, term) != 1 || std::ranges::count(rule.recursive.terms, term) != 1)
    return std::nullopt;
  return std::ranges::find(head, term) - head.begin();
}

// For each member, the column that carries what this column of the first does. Every member follows from the first.
std::optional<Columns> follow_column(const std::vector<LinearRule>& rules, std::size_t members, std::uint32_t column) {
  Columns track(members, not_reached);
  track[0] = column;
  std::vector<std::vector<const LinearRule*>> readers(members);
  for (const LinearRule& rule : rules) readers[rule.from].push_back(&rule);
  std::vector<std::size_t> reached{0};
  for (std::size_t at = 0; at < reached.size(); ++at) {
    for (const LinearRule* rule : readers[reached[at]]) {
      const std::optional<std::uint32_t> next = passes_to(*rule, track[rule->from]);
      if (!next || (track[rule->to] != not_reached && track[rule->to] != *next)) return std::nullopt;
      if (std::exchange(track[rule->to], *next) == not_reached) reached.push_back(rule->to);
    }
  }
  return std::ranges::count(track, not_reached) == 0 ? std::optional(track) : std::nullopt;
}

bool in_an_atom(const LinearRule& rule, const Columns& track) {
  const VariableId variable = rule.recursive.terms[track[rule.from]].id();
  return std::ranges::any_of(rule.rest.query.atoms, [&](const Atom& atom) { return mentions(atom.terms, variable); });
}

// False if that leaves a member without a state.
bool assign_columns(const Program& program, Closure& closure, const std::vector<Columns>& tracks) {
  for (std::size_t m = 0; m < closure.members.size(); ++m) {
    Closure::Member& member = closure.members[m];
    for (const Columns& track : tracks) member.source.push_back(track[m]);
    for (std::uint32_t c = 0; c < program.relations[member.id].arity(); ++c) {
      if (std::ranges::count(member.source, c) == 0) member.state.push_back(c);
    }
    if (member.state.empty()) return false;
    closure.widest_state = std::max(closure.widest_state, member.state.size());
  }
  return true;
}

// Carried columns that the steps depend on, such as a label that must match, belong to the state.
std::optional<Closure> with_most_sources(const Program& program, const Closure& start,
                                         const std::vector<LinearRule>& rules) {
  std::vector<Columns> carried;
  std::vector<Columns> free;
  for (std::uint32_t c = 0; c < program.relations[start.members[0].id].arity(); ++c) {
    const std::optional<Columns> track = follow_column(rules, start.members.size(), c);
    if (!track) continue;
    carried.push_back(*track);
    if (std::ranges::none_of(rules, [&](const LinearRule& rule) { return in_an_atom(rule, *track); }))
      free.push_back(*track);
  }
  for (const bool guards_origin : {false, true}) {
    for (const std::vector<Columns>& tracks : {carried, free}) {
      Closure closure = start;
      closure.guards_origin = guards_origin;
      if (assign_columns(program, closure, tracks) && add_steps(closure, rules)) return closure;
    }
  }
  return std::nullopt;
}

void add_seed(Closure& closure, std::size_t member, RuleQuery seed) {
  const std::vector<Term> row = seed.query.head;
  seed.query.head = closure.source_of(member, row);
  for (const Term& term : closure.state_of(member, row)) seed.query.head.push_back(term);
  seed.query.kinds.assign(seed.query.head.size(), Kind::Unsigned);
  closure.seeds.push_back(std::move(seed));
}

}  // namespace

std::vector<Term> Closure::source_of(std::size_t member, const std::vector<Term>& row) const {
  std::vector<Term> terms;
  for (const std::uint32_t c : members[member].source) terms.push_back(row[c]);
  return terms;
}

std::vector<Term> Closure::state_of(std::size_t member, const std::vector<Term>& row) const {
  std::vector<Term> terms(tagged() ? 1 : 0, Term::constant(member));
  for (const std::uint32_t c : members[member].state) terms.push_back(row[c]);
  terms.resize(state_width(), row[members[member].state[0]]);
  return terms;
}

RuleQuery facts_of(const Program& program, RelationId id) {
  RuleQuery facts{.inputs = {id}};
  for (Query& query = facts.query; query.variables < program.relations[id].arity(); ++query.variables)
    query.head.push_back(Term::variable(query.variables));
  facts.query.atoms = {{0, facts.query.head}};
  return facts;
}

RuleQuery rule_query(const Program& program, const Rule& rule, bool with_head) {
  RuleQuery result{&rule, make_query(program, rule, with_head)};
  for (const Atom& atom : rule.atoms) result.inputs.push_back(atom.relation);
  for (const Atom& atom : rule.negations) result.inputs.push_back(atom.relation);
  return result;
}

std::optional<Closure> find_closure(const Program& program, const Scc& scc, std::string* refusal) {
  const Stratum& stratum = scc.stratum;
  const auto refuse = [&](const std::string& reason) {
    if (refusal != nullptr) *refusal = reason;
    return std::nullopt;
  };
  if (!stratum.recursive) return std::nullopt;
  if (stratum.plain_rounds) return refuse("the result depends on the order of the rounds");
  if (makes_ids(scc)) return refuse("its rules make symbols or records");
  Closure start;
  std::map<RelationId, std::size_t> tags;
  for (const std::vector<RelationId>& stage : stratum.stages) {
    for (const RelationId id : stage) {
      if (!is_plain_set(program.relations[id]))
        return refuse("the recursion has an aggregate, a limit, a step on the host or a relation without columns");
      tags[id] = start.members.size();
      start.members.push_back({id});
    }
  }
  // Each member reads its rows out of the states of all, which takes time and memory for each pair of members.
  constexpr std::size_t most_members = 256;
  if (start.members.size() > most_members) return refuse("the recursion has hundreds of relations");
  std::vector<RuleQuery> seeds;
  std::vector<LinearRule> linear;
  std::optional<Closure::Member> square;
  for (const Rule& rule : scc.rules) {
    RuleQuery query = rule_query(program, rule);
    const auto is_recursive = [&](const Atom& atom) { return tags.contains(query.inputs[atom.relation]); };
    const auto count = std::ranges::count_if(query.query.atoms, is_recursive);
    if (rule.erases) return refuse("subsumption removes rows");
    const std::optional<Closure::Member> ends = count > 1 && !start.tagged() ? as_square(query.query) : std::nullopt;
    if (count > 1 && (!ends || (square && (square->source != ends->source || square->state != ends->state))))
      return refuse("the rule on line " + std::to_string(rule.location.line) + " reads the recursion more than once");
    if (ends) square = ends;
    if (count == 0) seeds.push_back(query);
    if (count != 1) continue;
    const Atom recursive = *std::ranges::find_if(query.query.atoms, is_recursive);
    std::erase_if(query.query.atoms, is_recursive);
    const std::size_t from = tags.at(query.inputs[recursive.relation]);
    const auto bounds = scc.bounds.find(start.members[from].id);
    linear.push_back({std::move(query), recursive, from, tags.at(rule.head.relation),
                      bounds != scc.bounds.end() ? bounds->second : RowBounds{}});
  }
  if (square.has_value() == !linear.empty())
    return refuse("it has both linear rules and one that joins the relation with itself");
  if (square) start = {{{start.members[0].id, square->source, square->state}}, square->state.size()};
  std::optional<Closure> closure = square ? start : with_most_sources(program, start, linear);
  if (!closure) return refuse("its rules do not carry columns unchanged over a graph that can be stored beforehand");
  for (const auto& [id, tag] : tags) add_seed(*closure, tag, facts_of(program, id));
  for (const RuleQuery& seed : seeds) add_seed(*closure, tags.at(seed.rule->head.relation), seed);
  return closure;
}

bool may_be_closure(const Program& program, Scc scc) {
  for (auto& [id, bounds] : scc.bounds) std::ranges::fill(bounds, Bounds{0, 0});
  return find_closure(program, scc).has_value();
}

}  // namespace xlog
