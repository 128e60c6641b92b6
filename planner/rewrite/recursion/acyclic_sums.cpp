#include "planner/rewrite/recursion/acyclic_sums.hpp"

#include "planner/ir/expressions.hpp"
#include "planner/rewrite/recursion/value_flow.hpp"
#include "planner/rewrite/walk.hpp"

namespace xlog::lowering {
namespace {

using checked::Function;

bool generates(const Expression& expression) {
  return any_part(expression, [](const Expression& e) { return is_generator(e.op); });
}

class AcyclicRewrite {
 public:
  AcyclicRewrite(Workspace& workspace, const Recursion& recursion)
      : workspace_(workspace), members_(recursion.members) {
    Fault fault{Fault::Cause::Cycle};
    std::vector<Attribute> node{{"relation", primitive_type(Kind::Unsigned)}};
    for (const auto& [id, functions] : members_) {
      workspace.derive_given_rows(id);
      const std::vector<Attribute> columns = group_of(id, workspace.relation(id).columns);
      keys_[id] = workspace.add_relation(id, "keys", columns);
      workspace.relation(keys_[id]).stands_in = true;
      waiting_[id] = workspace.add_relation(id, "waiting", columns);
      node.insert(node.end(), columns.begin(), columns.end());
      Fault::Subject& subject = fault.subjects.emplace_back(Fault::Subject{id});
      for (std::uint32_t c = 0; c < functions.size(); ++c) {
        if (functions[c] == Function::None) subject.group.push_back(c);
      }
    }
    std::vector<Attribute> edge = node;
    edge.insert(edge.end(), node.begin(), node.end());
    cycle_ = workspace.add_relation(members_.begin()->first, "cycle", std::move(edge));
    workspace.relation(cycle_).fault = std::move(fault);
  }

  void rewrite(RelationId id) {
    const std::vector<checked::Rule> rules = std::exchange(workspace_.drafts[id].rules, {});
    const bool fused = counts_in_passing(id, rules);
    std::vector<Attribute> columns = workspace_.relation(id).columns;
    if (fused) columns.push_back(bindings_column());
    const RelationId partial = workspace_.add_relation(id, "partial", std::move(columns));
    workspace_.drafts[partial].growth = Growth::Awaited;
    const RelationId need = add_tally(id, "need");
    const std::optional<RelationId> done = fused ? std::nullopt : std::optional(add_tally(id, "done"));
    if (done) workspace_.drafts[*done].growth = Growth::Awaited;

    for (const checked::Rule& rule : rules) {
      const checked::Rule on_keys = over_keys(rule);
      add(on_keys, {keys_.at(id), on_keys.head.arguments});
      if (is_recursive(rule)) {
        add_to_tally(on_keys, need, on_keys.head.arguments, 1);
        if (done) add_to_tally(rule, *done, on_keys.head.arguments, 1);
        add_edges(rule, on_keys);
      }
      checked::Rule& feeding = workspace_.drafts[partial].rules.emplace_back(rule);
      feeding.head.relation = partial;
      if (fused) feeding.head.arguments.push_back(small_number(is_recursive(rule) ? 1 : 0, Kind::Unsigned));
      if (fused && !rule.functions.empty()) feeding.functions.push_back(Function::Sum);
    }
    add_final_rules(id, partial, need, done);
  }

 private:
  static Attribute bindings_column() { return {"bindings", primitive_type(Kind::Unsigned)}; }

  template <class Item>
  std::vector<Item> group_of(RelationId id, const std::vector<Item>& row) const {
    std::vector<Item> group;
    for (std::size_t c = 0; c < row.size(); ++c) {
      if (members_.at(id)[c] == Function::None) group.push_back(row[c]);
    }
    return group;
  }

  bool is_recursive(const checked::Rule& rule) const {
    return std::ranges::any_of(rule.body.atoms,
                               [&](const checked::Atom& atom) { return members_.contains(atom.relation); });
  }

  // Whether each recursive binding is one contribution, so that the join that sums can count them too.
  bool counts_in_passing(RelationId id, const std::vector<checked::Rule>& rules) const {
    const auto is_one_each = [&](const checked::Rule& rule) {
      return !is_recursive(rule) ||
             (!rule.functions.empty() && std::ranges::count(rules, rule.clause, &checked::Rule::clause) == 1 &&
              std::ranges::none_of(rule.head.arguments, generates));
    };
    return std::ranges::count(members_.at(id), Function::CountDistinct) == 0 && std::ranges::all_of(rules, is_one_each);
  }

  // The rule without the values, and without what it computes from them. Its head has only the group.
  checked::Rule over_keys(checked::Rule rule) const {
    rule.head.arguments = group_of(rule.head.relation, rule.head.arguments);
    for (checked::Atom& atom : rule.body.atoms) {
      if (members_.contains(atom.relation)) atom = {keys_.at(atom.relation), group_of(atom.relation, atom.arguments)};
    }
    keep_bound(rule);
    return rule;
  }

  checked::Rule& add(checked::Rule rule, checked::Atom head) {
    rule.head = std::move(head);
    rule.functions.clear();
    return workspace_.drafts[rule.head.relation].rules.emplace_back(std::move(rule));
  }

  // Each rule is a clause of its own here, so the alternatives of a `;` count apart.
  void add_to_tally(checked::Rule rule, RelationId tally, std::vector<Expression> group, int bindings) {
    group.push_back(small_number(bindings, Kind::Unsigned));
    checked::Rule& added = add(std::move(rule), {tally, group});
    added.functions.assign(group.size(), Function::None);
    added.functions.back() = Function::Sum;
    added.clause = workspace_.drafts[tally].rules.size();
  }

  // A number of recursive bindings for each group, which starts at zero.
  RelationId add_tally(RelationId id, std::string_view role) {
    std::vector<Attribute> columns = workspace_.relation(keys_.at(id)).columns;
    columns.push_back(bindings_column());
    const RelationId tally = workspace_.add_relation(id, role, std::move(columns));
    checked::Rule zero = workspace_.blank_rule(keys_.at(id));
    zero.body.atoms = {zero.head};
    add_to_tally(zero, tally, zero.head.arguments, 0);
    return tally;
  }

  void add_final_rules(RelationId id, RelationId partial, RelationId need, std::optional<RelationId> done) {
    checked::Rule complete = workspace_.blank_rule(id);
    checked::Rule waiting = complete;
    const std::vector<Expression> group = group_of(id, complete.head.arguments);
    waiting.body = {.atoms = {{keys_.at(id), group}}, .negations = {waiting.head}};
    add(std::move(waiting), {waiting_.at(id), group});

    std::vector<Expression> tally = group;
    tally.push_back(add_variable(complete, "bindings", Kind::Unsigned));
    complete.body.atoms = {{partial, complete.head.arguments}, {need, tally}};
    if (done) {
      complete.body.atoms.push_back({*done, tally});
    } else {
      complete.body.atoms[0].arguments.push_back(tally.back());
    }
    for (std::size_t c = 0; c < complete.head.arguments.size() && workspace_.program.schema.word_size == 32; ++c) {
      Expression& value = complete.head.arguments[c];
      if (adds_up(members_.at(id)[c])) value = apply_to(Op::Wrap32, value.kind, {value});
    }
    add(complete, complete.head);
  }

  // As Fault::Cause::Cycle has it. The columns of the other relations hold any value.
  void append_node(std::vector<Expression>& row, RelationId id, const std::vector<Expression>& group) const {
    row.push_back(Expression::constant(std::distance(members_.begin(), members_.find(id)), Kind::Unsigned));
    for (const auto& [member, keys] : keys_) {
      for (std::size_t c = 0; c < workspace_.relation(keys).arity(); ++c)
        row.push_back(member == id ? group[c] : Expression::constant(0, workspace_.program.kind(keys, c)));
    }
  }

  // From each group that still waits to those that it waits for.
  void add_edges(const checked::Rule& rule, const checked::Rule& on_keys) {
    Relation& cycle = workspace_.relation(cycle_);
    if (workspace_.drafts[cycle_].rules.empty())
      std::tie(cycle.location, cycle.fault->instance) = std::tie(rule.location, rule.instance);
    for (std::size_t a = 0; a < rule.body.atoms.size(); ++a) {
      const RelationId feeder = rule.body.atoms[a].relation;
      if (!members_.contains(feeder)) continue;
      checked::Rule edge = on_keys;
      edge.body.atoms[a].relation = waiting_.at(feeder);
      for (Expression& argument : edge.body.atoms[a].arguments) make_variable(edge, argument);
      checked::Atom head{cycle_};
      append_node(head.arguments, rule.head.relation, edge.head.arguments);
      append_node(head.arguments, feeder, edge.body.atoms[a].arguments);
      add(std::move(edge), std::move(head));
    }
  }

  Workspace& workspace_;
  const std::map<RelationId, std::vector<Function>>& members_;
  std::map<RelationId, RelationId> keys_;
  std::map<RelationId, RelationId> waiting_;  // The keys that have no final row.
  RelationId cycle_ = 0;
};

std::optional<Obstacle> obstacle_in_rule(const RecursiveGroup& group, const checked::Rule& rule) {
  const RelationId head = rule.head.relation;
  const ValueFlow flow(group, rule, ValueFlow::Tests::None);
  if (flow.obstacle()) return flow.obstacle();
  for (std::size_t c = 0; c < rule.head.arguments.size(); ++c) {
    const Expression& argument = rule.head.arguments[c];
    if (!flow.trend(argument).moves()) continue;
    if (group.functions.at(head)[c] == Function::None)
      return Obstacle{rule.location, flow.moving_part(argument) + " decides the group of " + group.quoted(head)};
    if (generates(argument))
      return Obstacle{rule.location, flow.moving_part(argument) + " decides how many terms there are"};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Obstacle> obstacle_to_acyclic_sums(const RecursiveGroup& group) {
  for (const checked::Rule* rule : group.rules) {
    if (std::ranges::any_of(rule->body.aggregates,
                            [&](const checked::Aggregate& inner) { return group.is_read_by(inner.body); }))
      return Obstacle{rule->location,
                      "the aggregate is in the body; write it in the head, as in 'r(x, sum(v)) :- e(x, y), r(y, v)'"};
  }
  for (const auto& [id, functions] : group.functions) {
    const Location location = group.program.relations[id].location;
    if (!group.is_aggregated(id)) return Obstacle{location, group.quoted(id) + " has no aggregate in its head"};
    if (std::ranges::count(functions, Function::CountDistinct) != 0 &&
        std::ranges::count(functions, Function::None) + 1 < std::ssize(functions))
      return Obstacle{location,
                      group.quoted(id) + " counts distinct values beside another aggregate; give each a relation"};
  }
  if (std::optional<Obstacle> obstacle = group.unruly_member()) return obstacle;
  for (const checked::Rule* rule : group.rules) {
    if (std::optional<Obstacle> obstacle = obstacle_in_rule(group, *rule)) return obstacle;
  }
  return std::nullopt;
}

void rewrite_acyclic_sums(Workspace& workspace, const Recursion& recursion) {
  AcyclicRewrite rewrite(workspace, recursion);
  for (const auto& entry : recursion.members) rewrite.rewrite(entry.first);
}

}  // namespace xlog::lowering
