// The derivation of a fact that holds.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <map>

#include "engine/job/why/answer.hpp"
#include "engine/job/why/literals.hpp"

namespace xlog::why {
namespace {

using Basis = Step::Basis;
using NodeKind = Derivation::Kind;
using Fact = std::pair<RelationId, Row>;

// Values for the variables of a rule.
struct Binding {
  std::map<VariableId, Value> values;

  Binding(const std::vector<VariableId>& variables, std::span<const Value> row) {
    for (std::size_t i = 0; i < variables.size(); ++i) values[variables[i]] = row[i];
  }

  Row row_of(const std::vector<Expression>& arguments) const {
    Row row;
    for (const Expression& e : arguments) row.push_back(e.is_constant() ? e.value : values.at(e.value));
    return row;
  }
  Fact fact_of(const checked::Atom& atom) const { return {atom.relation, row_of(atom.arguments)}; }
};

struct Choice {
  const Step* step;
  Binding binding;

  Fact premise(std::size_t index) const { return binding.fact_of(step->rule.body.atoms[index]); }
};

struct TallyRows {
  std::map<Row, std::uint64_t> counts;
  std::multimap<Row, Binding> matches;
};

std::string matches_text(std::uint64_t count) {
  if (count <= 1) return count == 0 ? "no match" : "1 match";
  return with_commas(count) + (count > most_listed_matches ? " matches, too many to list" : " matches");
}

class Deriver {
 public:
  explicit Deriver(const Answer& answer)
      : answer_(answer), question_(answer.question), plain_(question_, answer.dictionary, {}) {
    for (const Step& step : question_.steps) {
      const std::size_t arity = step.rule.head.arguments.size();
      for (const Row& row : answer.rows(step.table)) {
        choices_.emplace(
            Fact{step.rule.head.relation, {row.begin(), row.begin() + std::ssize(step.rule.head.arguments)}},
            Choice{&step, {step.columns, std::span(row).subspan(arity + 1)}});
      }
    }
    for (const auto& [relation, table] : question_.arrivals) {
      for (const Row& row : answer.rows(table)) arrivals_[{relation, {row.begin(), row.end() - 1}}] = row.back();
    }
  }

  Derivation run() {
    const Fact goal{question_.goal, {}};
    node_of(question_.asked && choices_.contains(goal) ? choices_.at(goal).premise(0) : goal);
    for (; !waiting_.empty(); waiting_.pop_front()) expand(waiting_.front());
    if (nodes_by_fact_.contains(goal)) nodes_[0] = {NodeKind::Rule, answer_.fact, "inline", {}, nodes_[0].premises};
    return {true, {nodes_.begin(), nodes_.end()}, question_.wording.schema.sources};
  }

 private:
  std::size_t add(Derivation::Node node) {
    nodes_.push_back(std::move(node));
    return nodes_.size() - 1;
  }

  std::size_t add_leaf(const Fact& fact) {
    const Subject& subject = question_.relations[fact.first];
    return add({subject.has_rules ? NodeKind::Derived : NodeKind::Given, plain_.row(fact.first, fact.second),
                subject.has_rules ? "derived" : origin_of(subject)});
  }

  std::size_t node_of(const Fact& fact) {
    const auto [entry, is_new] = nodes_by_fact_.try_emplace(fact, nodes_.size());
    if (is_new) add_leaf(fact);
    if (is_new && choices_.contains(fact)) waiting_.push_back(fact);
    return entry->second;
  }

  void expand(const Fact& fact) {
    const Choice& choice = choices_.at(fact);
    Derivation::Node& node = nodes_[nodes_by_fact_.at(fact)];
    node = {NodeKind::Rule, node.text, "", choice.step->rule.location};
    switch (choice.step->basis) {
      case Basis::Rule: return add_premises(node, choice, fact);
      case Basis::Aggregate: return add_contributions(node, choice, nullptr);
      case Basis::Chain: return halve(node, fact.first, links_of(fact), node.location);
      case Basis::Given: node = {NodeKind::Given, node.text, origin_of(question_.relations[fact.first])}; return;
      case Basis::Replaced: node = {NodeKind::Derived, node.text, "from rows that better ones have replaced"}; return;
      case Basis::Equivalence:
        node = {NodeKind::Equivalence, node.text};
        for (const Fact& link : links_of(fact)) node.premises.push_back(node_of(link));
        node.note = node.premises.size() > 1           ? "eqrel: by this chain, read in either direction"
                    : fact.second[0] == fact.second[1] ? "eqrel: by reflexivity"
                                                       : "eqrel: by symmetry";
    }
  }

  std::vector<Fact> links_of(Fact fact) const {
    std::deque<Fact> links;
    for (const Basis basis = choices_.at(fact).step->basis; choices_.at(fact).step->basis == basis;) {
      const Choice& choice = choices_.at(fact);
      fact = choice.premise(0);
      if (choice.step->rule.body.atoms.size() == 1) break;
      links.push_front(choice.premise(1));
    }
    links.push_front(fact);
    return {links.begin(), links.end()};
  }

  // The lowest tree that the rule `p, p` makes of the links.
  void halve(Derivation::Node& node, RelationId relation, std::span<const Fact> links, Location rule) {
    const std::size_t middle = (links.size() + 1) / 2;
    for (const std::span<const Fact> half : {links.first(middle), links.subspan(middle)}) {
      const Row ends{half.front().second[0], half.back().second[1]};
      node.premises.push_back(half.size() == 1 ? node_of(half[0])
                                               : add({NodeKind::Rule, plain_.row(relation, ends), "", rule}));
      if (half.size() > 1) halve(nodes_.back(), relation, half, rule);
    }
  }

  Literals literals_of(const checked::Rule& rule, const Binding& binding) const {
    Literals literals(question_, answer_.dictionary, rule);
    for (const auto& [variable, value] : binding.values) literals.bind(variable, value);
    return literals;
  }

  // Whether the two are of one recursion with growing sums. There may be no conclusion.
  bool grows_with(const Fact& fact, const Fact* conclusion) const {
    const std::optional<std::uint32_t>& group = question_.relations[fact.first].growing_group;
    return group && conclusion != nullptr && group == question_.relations[conclusion->first].growing_group;
  }

  // Nothing where that is not known.
  std::optional<bool> came_before(const Fact& fact, const Fact& conclusion) const {
    if (!arrivals_.contains(fact) || !arrivals_.contains(conclusion)) return std::nullopt;
    return arrivals_.at(fact) < arrivals_.at(conclusion);
  }

  // A growing sum gets a node for each row that it lets in, since other matches came before each.
  std::size_t premise_of(const Fact& fact, const Fact& conclusion) {
    const auto choice = choices_.find(fact);
    if (!grows_with(fact, &conclusion) || choice == choices_.end() || choice->second.step->basis != Basis::Aggregate)
      return node_of(fact);
    const std::size_t sum =
        add({NodeKind::Aggregate, plain_.row(fact.first, fact.second), "", choice->second.step->rule.location});
    add_contributions(nodes_[sum], choice->second, &conclusion);
    return sum;
  }

  void add_premises(Derivation::Node& node, const Choice& choice, const Fact& conclusion) {
    const checked::Body& body = choice.step->rule.body;
    for (const checked::Atom& atom : body.atoms)
      node.premises.push_back(premise_of(choice.binding.fact_of(atom), conclusion));
    if (body.negations.empty() && body.aggregates.empty() && choice.step->shown_conditions == 0) return;
    const Literals literals = literals_of(choice.step->rule, choice.binding);
    for (const checked::Atom& atom : body.negations)
      node.premises.push_back(add({NodeKind::Negation, "!" + literals.atom(atom), "no such row"}));
    for (std::size_t i = 0; i < body.aggregates.size(); ++i) {
      const checked::Aggregate& aggregate = body.aggregates[i];
      node.premises.push_back(
          add({NodeKind::Aggregate, literals.variable(aggregate.result) + " = " + literals.aggregate(aggregate)}));
      const auto tally = std::ranges::find(choice.step->tallies, i, &Tally::aggregate);
      if (tally != choice.step->tallies.end()) add_matches(nodes_.back(), *tally, choice.binding, &conclusion);
    }
    for (const Condition& condition : std::span(body.conditions).first(choice.step->shown_conditions)) {
      const bool names_a_value = condition.comparison == Comparison::Equal && condition.left.op <= Op::Constant &&
                                 condition.right.op <= Op::Constant;
      if (!names_a_value) node.premises.push_back(add({NodeKind::Condition, literals.condition(condition)}));
    }
  }

  void add_contributions(Derivation::Node& node, const Choice& choice, const Fact* conclusion) {
    node.kind = NodeKind::Aggregate;
    std::vector<const Tally*> tallies;
    for (const Tally& tally : choice.step->tallies) {
      if (rows_of(tally).counts.contains(choice.binding.row_of(tally.key))) tallies.push_back(&tally);
    }
    for (const Tally* tally : tallies) {
      if (tallies.size() > 1) node.premises.push_back(add({NodeKind::Match, tally->given ? "given rows" : "a rule"}));
      Derivation::Node& owner = tallies.size() > 1 ? nodes_.back() : node;
      owner.location = tally->given ? Location{} : tally->rule.location;
      add_matches(owner, *tally, choice.binding, conclusion);
    }
  }

  const TallyRows& rows_of(const Tally& tally) {
    const auto [entry, is_new] = tallies_.try_emplace(&tally);
    if (!is_new) return entry->second;
    for (const Row& row : answer_.rows(tally.counts)) entry->second.counts[{row.begin(), row.end() - 1}] = row.back();
    for (const Row& row : answer_.rows(tally.matches)) {
      entry->second.matches.emplace(Row(row.begin(), row.begin() + std::ssize(tally.key)),
                                    Binding(tally.columns, std::span(row).subspan(tally.key.size())));
    }
    return entry->second;
  }

  // Those that may rest on the conclusion are left out.
  void add_matches(Derivation::Node& node, const Tally& tally, const Binding& outer, const Fact* conclusion) {
    const TallyRows& rows = rows_of(tally);
    const Row key = outer.row_of(tally.key);
    node.note = matches_text(rows.counts.contains(key) ? rows.counts.at(key) : 0);
    const std::vector<checked::Atom>& atoms = tally.rule.body.atoms;
    std::size_t later = 0;
    for (auto [match, end] = rows.matches.equal_range(key); match != end; ++match) {
      const Binding& binding = match->second;
      const auto is_later = [&](const checked::Atom& atom) {
        const Fact fact = binding.fact_of(atom);
        return grows_with(fact, conclusion) && !came_before(fact, *conclusion).value_or(true);
      };
      if (std::ranges::any_of(atoms, is_later)) {
        ++later;
        continue;
      }
      if (atoms.size() != 1) node.premises.push_back(add({NodeKind::Match, binding_text(tally, binding)}));
      Derivation::Node& owner = atoms.size() != 1 ? nodes_.back() : node;
      for (const checked::Atom& atom : atoms) {
        const Fact fact = binding.fact_of(atom);
        const bool may_circle = grows_with(fact, conclusion) && !came_before(fact, *conclusion).has_value();
        owner.premises.push_back(
            may_circle ? add({NodeKind::Derived, plain_.row(fact.first, fact.second), "of the same recursion"})
                       : node_of(fact));
      }
    }
    if (later != 0)
      node.note += fmt::format(", of which {} came later and {} not needed", later, later == 1 ? "was" : "were");
  }

  std::string binding_text(const Tally& tally, const Binding& binding) const {
    const Literals literals = literals_of(tally.rule, binding);
    std::vector<std::string> parts;
    for (const VariableId id : tally.columns) {
      const checked::Variable& variable = tally.rule.variables[id];
      if (!variable.wildcard && !variable.name.empty()) parts.push_back(variable.name + " = " + literals.variable(id));
    }
    return parts.empty() ? "a match" : fmt::format("{}", fmt::join(parts, ", "));
  }

  const Answer& answer_;
  const Question& question_;
  Literals plain_;
  std::map<Fact, Choice> choices_;
  std::map<Fact, Value> arrivals_;
  std::map<const Tally*, TallyRows> tallies_;
  std::deque<Derivation::Node> nodes_;  // Adding one moves none.
  std::map<Fact, std::size_t> nodes_by_fact_;
  std::deque<Fact> waiting_;
};

}  // namespace

const char* origin_of(const Subject& subject) {
  return !subject.has_facts ? "input" : subject.has_input ? "input or fact" : "fact";
}

Derivation explain_presence(const Answer& answer) { return Deriver(answer).run(); }

}  // namespace xlog::why
