#include "planner/rewrite/hub_links.hpp"

#include "planner/ir/body.hpp"
#include "planner/ir/expressions.hpp"

namespace xlog::lowering {
namespace {

// A body whose sides share only the keys. The first variable of the head is on the left, and the second on the right.
struct Sides {
  std::vector<VariableId> keys;
  Body left;
  Body right;

  std::size_t balance() const { return std::min(left.atoms.size(), right.atoms.size()); }
};

std::optional<Sides> cut_at(const Body& body, VariableId a, VariableId b, const std::vector<VariableId>& keys) {
  const Variables walls = Variables::of(keys);
  if (walls.has(a) || walls.has(b)) return std::nullopt;
  Sides sides{keys, body};
  Variables reached = Variables::of(b);
  const auto move_over = [&](auto& from, auto& to) {
    return std::erase_if(from, [&](const auto& literal) {
      if (!reached.meets(literal)) return false;
      for_each_variable(literal, [&](VariableId v) { reached.add(walls.has(v) ? b : v); });
      to.push_back(literal);
      return true;
    });
  };
  while (move_over(sides.left.atoms, sides.right.atoms) + move_over(sides.left.negations, sides.right.negations) +
             move_over(sides.left.conditions, sides.right.conditions) !=
         0) {
  }
  const auto stands_alone = [&](const Body& side, VariableId end) {
    const Variables bound = bound_variables(side);
    return bound.has(end) && bound.covers(side) && Variables::of(side.atoms).covers(keys);
  };
  return !reached.has(a) && stands_alone(sides.left, a) && stands_alone(sides.right, b) ? std::optional(sides)
                                                                                        : std::nullopt;
}

// At one variable, or at those that two atoms share. A cut in the middle leaves neither side the pairs.
std::optional<Sides> best_cut(const Body& body, VariableId a, VariableId b) {
  std::vector<std::vector<VariableId>> cuts(1);
  const Variables all = Variables::of(body.atoms);
  for (const VariableId variable : all.list()) cuts.push_back({variable});
  for (std::size_t i = 0; i < body.atoms.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      std::erase_if(cuts.emplace_back(Variables::of(body.atoms[i]).list()),
                    [other = Variables::of(body.atoms[j])](VariableId v) { return !other.has(v); });
    }
  }
  std::optional<Sides> best;
  for (const std::vector<VariableId>& keys : cuts) {
    std::optional<Sides> sides = cut_at(body, a, b, keys);
    if (sides && (!best || sides->balance() > best->balance())) best = std::move(sides);
  }
  return best;
}

class HubLinker {
 public:
  HubLinker(Workspace& workspace, Rule rule) : workspace_(workspace), rule_(std::move(rule)) {}

  // Nothing if the rule has to stay.
  std::vector<Rule> rewrite() {
    constexpr std::size_t most_atoms = 16;
    const auto needs_care = [](const Condition& c) {
      return any_part(c, is_id_maker) || any_part(c, is_risky_division);
    };
    if (rule_.atoms.size() > most_atoms || Variables::of(rule_.head).list().size() != 2 || !rule_.lookups.empty() ||
        kind() == Kind::Record || std::ranges::any_of(rule_.conditions, needs_care))
      return {};
    const VariableId a = rule_.head.terms[0].id();
    const VariableId b = rule_.head.terms[1].id();
    Body body{rule_.atoms, rule_.negations, rule_.conditions};
    // Two values or more are still all linked, and a single one stays out of the relation.
    must_differ_ = std::erase_if(body.conditions, [&](const Condition& c) {
                     return c.comparison == Comparison::NotEqual && c.left.is_variable() && c.right.is_variable() &&
                            Variables::of(c).has(a) && Variables::of(c).has(b);
                   }) != 0;
    const std::optional<Sides> sides = best_cut(body, a, b);
    if (!sides) return {};

    const Atom left = store("left", sides->left, sides->keys, a);
    const Atom right = store("right", sides->right, sides->keys, b);
    Atom hub = store("hub", {{right}}, sides->keys, b);
    Relation& hubs = workspace_.relation(hub.relation);
    hubs.aggregates.assign(sides->keys.size(), Aggregate::None);
    hubs.aggregates.push_back(Aggregate::Min);
    hubs.stands_in = true;
    hub.terms.back() = add_variable(rule_, "hub");
    link(a, {{left, hub}});
    link(b, {{right, hub, left}});
    return rules_;
  }

 private:
  Kind kind() const { return workspace_.program.kind(rule_.head.relation, 0); }

  void add_rule(Atom head, Body body) {
    Rule& rule = rules_.emplace_back(rule_);
    rule.head = std::move(head);
    rule.atoms = std::move(body.atoms);
    rule.negations = std::move(body.negations);
    rule.conditions = std::move(body.conditions);
    rule.suggested_orders.clear();
  }

  Atom store(std::string_view role, const Body& body, std::vector<VariableId> variables, VariableId end) {
    std::vector<Attribute> columns;
    for (const VariableId key : variables) {
      const Atom& atom =
          *std::ranges::find_if(body.atoms, [&](const Atom& held) { return Variables::of(held).has(key); });
      columns.push_back(workspace_.relation(atom.relation)
                            .columns[std::ranges::find(atom.terms, Term::variable(key)) - atom.terms.begin()]);
    }
    columns.push_back(workspace_.relation(rule_.head.relation).columns[0]);
    variables.push_back(end);
    Atom head = atom_of(workspace_.add_relation(rule_.head.relation, role, std::move(columns)), variables);
    add_rule(head, body);
    return head;
  }

  void link(VariableId end, Body body) {
    const Term hub = body.atoms[1].terms.back();
    if (must_differ_)
      body.conditions.push_back({Comparison::NotEqual, Expression::variable(end, kind()), to_expression(hub, kind())});
    add_rule({rule_.head.relation, {Term::variable(end), hub}}, std::move(body));
  }

  Workspace& workspace_;
  Rule rule_;
  bool must_differ_ = false;
  std::vector<Rule> rules_;
};

// The links that only an equivalence reads, where no relation of their stratum can tell in which round they come.
std::set<RelationId> hidden_links(const Program& program) {
  std::set<RelationId> links;
  for (const Relation& relation : program.relations) {
    if (relation.host && relation.host->action == HostStep::Action::Equivalence &&
        program.relations[relation.host->source].auxiliary)
      links.insert(relation.host->source);
  }
  if (links.empty()) return links;
  std::set<RelationId> erasing;
  for (const Rule& rule : program.rules) {
    if (rule.erases) erasing.insert(rule.head.relation);
    for (const auto* atoms : {&rule.atoms, &rule.negations}) {
      for (const Atom& atom : *atoms) links.erase(atom.relation);
    }
  }
  const auto only_grows = [&](RelationId id) {
    const Relation& relation = program.relations[id];
    return relation.aggregates.empty() && !relation.size_limit && !erasing.contains(id) &&
           (!relation.host || relation.host->action == HostStep::Action::Equivalence);
  };
  for (const Stratum& stratum : program.strata) {
    const auto stage_grows = [&](const std::vector<RelationId>& stage) {
      return std::ranges::all_of(stage, only_grows);
    };
    if (!stratum.loop && (!stratum.recursive || std::ranges::all_of(stratum.stages, stage_grows))) continue;
    for (const std::vector<RelationId>& stage : stratum.stages) {
      for (const RelationId id : stage) links.erase(id);
    }
  }
  std::erase_if(links, [&](RelationId id) { return !only_grows(id); });
  return links;
}

}  // namespace

bool link_through_hubs(Workspace& workspace) {
  const std::set<RelationId> links = hidden_links(workspace.program);
  std::vector<Rule> added;
  std::erase_if(workspace.program.rules, [&](const Rule& rule) {
    if (!links.contains(rule.head.relation)) return false;
    const std::vector<Rule> rules = HubLinker(workspace, rule).rewrite();
    added.insert(added.end(), rules.begin(), rules.end());
    return !rules.empty();
  });
  for (const Rule& rule : added) workspace.emit(rule);
  return !added.empty();
}

}  // namespace xlog::lowering
