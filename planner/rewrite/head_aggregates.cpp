// A head with aggregates feeds an aggregate directly. Only what must be distinct goes through a set first:
//
//   r(x, count(y)) :- a(x, y) ; b(x, y).      r(x, sum 1) :- matches(x, y), where both alternatives feed matches.
//   r(x, count(distinct y)) :- a(x, y, _).    r(x, sum 1) :- values(x, y).
//   r(x, n) :- plain(x, n).                   r(x, sum n) :- rows(x, n), which also gets r's facts and input.
//
// A mean is a sum and a count, which one more rule divides. The best of several records has a relation of its own.
#include <array>

#include "planner/ir/body.hpp"
#include "planner/ir/expressions.hpp"
#include "planner/rewrite/means.hpp"
#include "planner/rewrite/relation_rewrites.hpp"
#include "planner/rewrite/walk.hpp"

namespace xlog::lowering {
namespace {

using checked::Function;

Aggregate aggregate_of(Function function) {
  if (function == Function::None) return Aggregate::None;
  if (function == Function::Min) return Aggregate::Min;
  return function == Function::Max ? Aggregate::Max : Aggregate::Sum;
}

std::string describe(const std::vector<Function>& functions) {
  constexpr std::array names{"_", "count", "count distinct", "sum", "mean", "@@", "min", "max"};
  std::string text;
  for (const Function function : functions) (text += text.empty() ? "(" : ", ") += names[static_cast<int>(function)];
  return text + ")";
}

// The variables that make one match of the body differ from another, in the order of their names.
using Binding = std::map<std::pair<std::string, Kind>, VariableId>;

Binding binding_of(const checked::Rule& rule) {
  Variables variables;
  Variables results;
  for (const checked::Atom& atom : rule.body.atoms) variables.add(atom.arguments);
  variables.add(rule.body.conditions);
  variables.add(rule.head.arguments);
  for (const checked::Aggregate& aggregate : rule.body.aggregates) {
    variables.add(aggregate.witnesses);
    results.add(aggregate.result);
  }
  Binding binding;
  for (const VariableId id : variables.list()) {
    std::pair key(rule.variables[id].name, rule.variables[id].kind);
    if (results.has(id) || key.first.empty()) continue;  // These follow from the others.
    while (!binding.emplace(key, id).second) key.first += '\'';
  }
  return binding;
}

// Some of the relation's columns, aggregated in a relation of their own where one relation cannot hold them all.
struct Part {
  RelationId relation = 0;
  std::vector<std::size_t> columns;
  std::optional<std::size_t> distinct;  // The column that counts distinct values, if this part is for one.
  std::optional<std::size_t> record;    // The column with a min or max of records, likewise.
  std::map<Kind, RelationId> values;

  std::size_t place(std::size_t column) const { return std::ranges::find(columns, column) - columns.begin(); }
};

class HeadAggregates {
 public:
  HeadAggregates(Workspace& workspace, RelationId id)
      : workspace_(workspace), id_(id), rules_(std::exchange(workspace.drafts[id].rules, {})) {
    functions_ = std::ranges::find_if(rules_, [](const auto& rule) { return !rule.functions.empty(); })->functions;
    sums_ = std::ranges::any_of(functions_, [](Function f) { return aggregate_of(f) == Aggregate::Sum; });
  }

  void run() {
    std::vector<checked::Rule> plain;
    std::map<std::uint32_t, std::vector<checked::Rule>> clauses;
    means_may_overflow_ = means_may_overflow();
    for (checked::Rule& rule : rules_)
      (rule.functions.empty() ? plain : clauses[rule.clause]).push_back(std::move(rule));
    make_parts();
    add_plain_rows(std::move(plain));
    for (auto& [clause, alternatives] : clauses) add_clause(std::move(alternatives));
    if (parts_.size() > 1 && !sums_) read_parts_in_recursion();
    if (parts_[0].relation != id_) join_parts();
    for (const Part& part : parts_) {
      if (part.record)
        keep_best_record(workspace_, part.relation, part.place(*part.record), aggregate_of(functions_[*part.record]));
    }
  }

 private:
  // An awaited sum is wrapped once it is complete.
  bool wraps() const {
    return sums_ && workspace_.program.schema.word_size == 32 && workspace_.drafts[id_].growth != Growth::Awaited;
  }
  Kind kind(std::size_t column) const { return workspace_.program.kind(id_, column); }

  void add(checked::Rule rule) {
    rule.functions.clear();
    workspace_.drafts[rule.head.relation].rules.push_back(std::move(rule));
  }

  static checked::Atom project(const Part& part, const std::vector<Expression>& row) {
    checked::Atom atom{part.relation};
    for (const std::size_t column : part.columns) atom.arguments.push_back(row[column]);
    return atom;
  }

  bool has_given_rows() const { return workspace_.drafts[id_].has_input || !workspace_.relation(id_).facts.empty(); }

  // No sum of integers, or of 32-bit floats, comes near the greatest double.
  bool means_may_overflow() const {
    bool has_floats = has_given_rows();
    for (const checked::Rule& rule : rules_) {
      for (std::size_t column = 0; column < functions_.size(); ++column) {
        if (functions_[column] == Function::Mean && rule.head.arguments[column].op != Op::Convert) has_floats = true;
      }
    }
    return has_floats && workspace_.program.schema.word_size == 64;
  }

  // The rule with a head that feeds the part. A mean's count, and its sum at a smaller scale, follow the part's
  // columns.
  checked::Rule feeding(const Part& part, checked::Rule rule) const {
    rule.head = project(part, rule.head.arguments);
    for (const std::size_t column : part.columns) {
      if (functions_[column] != Function::Mean) continue;
      rule.head.arguments.push_back(small_number(1, Kind::Unsigned));
      if (!means_may_overflow_) continue;
      make_variable(rule, rule.head.arguments[part.place(column)]);
      rule.head.arguments.push_back(scaled_down(rule.head.arguments[part.place(column)]));
    }
    return rule;
  }

  bool has_own_part(std::size_t column) const {
    return functions_[column] == Function::CountDistinct ||
           (functions_[column] != Function::None && kind(column) == Kind::Record);
  }

  // For one column, or for all that need no part of their own.
  void add_part(std::optional<std::size_t> own) {
    Part part;
    if (own) (functions_[*own] == Function::CountDistinct ? part.distinct : part.record) = own;
    bool aggregated = false;
    for (std::size_t column = 0; column < functions_.size(); ++column) {
      const bool is_aggregate = functions_[column] != Function::None;
      if (is_aggregate && (own ? column != *own : has_own_part(column))) continue;
      part.columns.push_back(column);
      aggregated = aggregated || is_aggregate;
    }
    if (aggregated) parts_.push_back(std::move(part));
  }

  void make_parts() {
    add_part(std::nullopt);
    for (std::size_t column = 0; column < functions_.size(); ++column) {
      if (has_own_part(column)) add_part(column);
    }
    const bool is_whole = parts_.size() == 1 && !wraps() && std::ranges::count(functions_, Function::Mean) == 0;
    for (Part& part : parts_) {
      std::vector<Attribute> columns;
      std::vector<Aggregate> aggregates;
      for (const std::size_t column : part.columns) {
        columns.push_back(workspace_.relation(id_).columns[column]);
        aggregates.push_back(aggregate_of(functions_[column]));
      }
      for (const std::size_t column : part.columns) {
        if (functions_[column] != Function::Mean) continue;
        columns.push_back({"count", primitive_type(Kind::Unsigned)});
        if (means_may_overflow_) columns.push_back({"scaled", primitive_type(Kind::Float)});
      }
      aggregates.resize(columns.size(), Aggregate::Sum);
      part.relation = is_whole ? id_ : workspace_.add_relation(id_, "part", std::move(columns));
      if (!part.record) workspace_.relation(part.relation).aggregates = std::move(aggregates);
    }
  }

  void add_plain_rows(std::vector<checked::Rule> rules) {
    const bool needs_set = (sums_ || parts_.size() > 1) && (has_given_rows() || !rules.empty());
    const RelationId rows = needs_set ? workspace_.divert_given_rows(id_, "rows") : id_;
    for (checked::Rule& rule : rules) {
      rule.head.relation = rows;
      add(std::move(rule));
    }
    if (!needs_set) return;
    for (const Part& part : parts_) {
      checked::Rule rule = workspace_.blank_rule(rows);
      rule.body.atoms = {rule.head};
      add(feeding(part, std::move(rule)));
    }
  }

  void add_clause(std::vector<checked::Rule> alternatives) {
    for (Part& part : parts_) {
      for (const checked::Rule& rule : alternatives) {
        if (part.distinct) add_values(part, *part.distinct, rule);
        if (part.record) add(feeding(part, rule));
      }
    }
    if (parts_[0].distinct || parts_[0].record) return;

    std::map<std::vector<Binding::key_type>, std::vector<checked::Rule>> by_variables;
    for (checked::Rule& rule : alternatives) {
      for (std::size_t column = 0; column < functions_.size(); ++column) {
        if (functions_[column] == Function::Count) rule.head.arguments[column] = small_number(1, kind(column));
      }
      rule = feeding(parts_[0], std::move(rule));
      std::vector<Binding::key_type> names;
      for (const auto& [name, id] : binding_of(rule)) names.push_back(name);
      by_variables[names].push_back(std::move(rule));
    }
    for (auto& [names, rules] : by_variables) {
      if (rules.size() > 1 && has_sum(workspace_.relation(parts_[0].relation))) {
        add_union(std::move(rules));
      } else {
        for (checked::Rule& rule : rules) add(std::move(rule));
      }
    }
  }

  // The rules have the same variables. Each row of the union is a binding, followed by what the head computes from it.
  void add_union(std::vector<checked::Rule> rules) {
    std::vector<Attribute> columns;
    for (const auto& [name, id] : binding_of(rules[0])) columns.push_back({name.first, primitive_type(name.second)});
    const auto first_of_head = static_cast<std::ptrdiff_t>(columns.size());
    std::ranges::copy(workspace_.relation(parts_[0].relation).columns, std::back_inserter(columns));
    const RelationId matches = workspace_.add_relation(id_, "matches", std::move(columns));

    checked::Rule aggregate = workspace_.blank_rule(matches);
    aggregate.location = rules[0].location;
    aggregate.body.atoms = {aggregate.head};
    aggregate.head.relation = parts_[0].relation;
    aggregate.head.arguments.erase(aggregate.head.arguments.begin(), aggregate.head.arguments.begin() + first_of_head);
    add(std::move(aggregate));

    for (checked::Rule& rule : rules) {
      checked::Atom head{matches};
      for (const auto& [name, id] : binding_of(rule)) head.arguments.push_back(Expression::variable(id, name.second));
      std::ranges::move(rule.head.arguments, std::back_inserter(head.arguments));
      rule.head = std::move(head);
      add(std::move(rule));
    }
  }

  void add_values(Part& part, std::size_t column, checked::Rule rule) {
    const Kind value_kind = rule.head.arguments[column].kind;
    if (!part.values.contains(value_kind)) {
      const std::size_t place = part.place(column);
      std::vector<Attribute> columns = workspace_.relation(part.relation).columns;
      columns[place].type = primitive_type(value_kind);
      part.values[value_kind] = workspace_.add_relation(id_, "values", std::move(columns));

      checked::Rule count = workspace_.blank_rule(part.values[value_kind]);
      count.location = rule.location;
      count.body.atoms = {count.head};
      count.head.relation = part.relation;
      count.head.arguments[place] = small_number(1, kind(column));
      add(std::move(count));
    }
    rule.head = {part.values[value_kind], project(part, rule.head.arguments).arguments};
    add(std::move(rule));
  }

  // The join of the parts would keep the rows that better ones replace, so it stays outside the recursion.
  void read_parts_in_recursion() {
    Relation& whole = workspace_.relation(id_);
    for (const Part& part : parts_) workspace_.relation(part.relation).stands_in = !whole.auxiliary || whole.stands_in;
    workspace_.relation(parts_[0].relation).size_limit.swap(whole.size_limit);
    const auto read_parts = [&](checked::Rule& rule) {
      for (checked::Atom& atom : std::exchange(rule.body.atoms, {})) {
        if (atom.relation != id_) {
          rule.body.atoms.push_back(std::move(atom));
          continue;
        }
        for (std::size_t column = 0; column < functions_.size(); ++column) {
          if (functions_[column] == Function::None) make_variable(rule, atom.arguments[column]);
        }
        for (const Part& part : parts_) rule.body.atoms.push_back(project(part, atom.arguments));
      }
    };
    for (Draft& draft : workspace_.drafts) {
      if (draft.group != workspace_.drafts[id_].group) continue;
      std::ranges::for_each(draft.rules, read_parts);
      std::ranges::for_each(draft.subsumptions, read_parts);
    }
  }

  // The parts take over the growing. Their join must then keep only its latest values, which are the greatest.
  void let_parts_grow() {
    for (const Part& part : parts_) workspace_.drafts[part.relation].growth = Growth::Tested;
    for (const Function function : functions_) {
      const Aggregate aggregate = aggregate_of(function);
      workspace_.relation(id_).aggregates.push_back(aggregate == Aggregate::Sum ? Aggregate::Max : aggregate);
    }
  }

  // Every contribution reaches every part, so the parts have the same groups.
  void join_parts() {
    if (workspace_.drafts[id_].growth == Growth::Tested) let_parts_grow();
    checked::Rule rule = workspace_.blank_rule(id_);
    for (const Part& part : parts_) rule.body.atoms.push_back(project(part, rule.head.arguments));
    for (std::size_t column = 0; column < functions_.size(); ++column) {
      if (functions_[column] != Function::Mean) continue;
      std::vector<Expression>& totals = rule.body.atoms[0].arguments;
      const Expression count = totals.emplace_back(add_variable(rule, "count", Kind::Unsigned));
      Expression& mean = rule.head.arguments[column];
      mean = means_may_overflow_ ? mean_of(mean, count, totals.emplace_back(add_variable(rule, "scaled", Kind::Float)))
                                 : mean_of(mean, count);
    }
    for (std::size_t column = 0; wraps() && column < functions_.size(); ++column) {
      Expression& value = rule.head.arguments[column];
      if (aggregate_of(functions_[column]) == Aggregate::Sum) value = apply_to(Op::Wrap32, kind(column), {value});
    }
    add(std::move(rule));
  }

  Workspace& workspace_;
  RelationId id_;
  std::vector<checked::Rule> rules_;
  std::vector<Function> functions_;
  bool sums_ = false;
  bool means_may_overflow_ = false;
  std::vector<Part> parts_;
};

}  // namespace

void check_head_aggregates(const checked::Program& program, Diagnostics& diagnostics) {
  std::vector<const checked::Rule*> first(program.relations.size());
  for (const checked::Rule& rule : program.rules) {
    if (rule.functions.empty()) continue;
    const Diagnostics::Within within(diagnostics, rule.instance);
    const checked::Rule*& earlier = first[rule.head.relation];
    if (earlier == nullptr) earlier = &rule;
    if (earlier->functions == rule.functions) continue;
    diagnostics.error(rule.location, "this rule aggregates '" + program.relations[rule.head.relation].name + "' as " +
                                         describe(rule.functions) + ", but the rule on line " +
                                         std::to_string(earlier->location.line) + " as " +
                                         describe(earlier->functions) +
                                         "; the aggregates of one relation must agree on column and function");
  }
}

bool has_head_aggregate(const Draft& draft) {
  return std::ranges::any_of(draft.rules, [](const checked::Rule& rule) { return !rule.functions.empty(); });
}

void lower_head_aggregates(Workspace& workspace, RelationId id) { HeadAggregates(workspace, id).run(); }

}  // namespace xlog::lowering
