// The least or greatest record of each group, for a min or a max in a head.
//
// Where every contribution is a written record of numbers and symbols, the fields are held as columns, and no record is
// made but for a reader that wants one whole:
//
//   best(y, min([d + w, x])) :- best(x, [d, _]), road(x, y, w).
//
//   fields(y, d + w, x) :- fields(x, d, _), road(x, y, w).
//   erase fields(y, d, x) :- fields(y, d, x), fields(y, e, z), e < d, differs(d, e) lor differs(x, z) != 0.
//   erase fields(y, d, x) :- fields(y, d, x), fields(y, d, z), z < x, differs(x, z) != 0.
//   best(y, [d, x]) :- fields(y, d, x).
//
// Other records are compared on the host, as a lattice whose join is the better of two.
#include <algorithm>
#include <utility>

#include "planner/ir/body.hpp"
#include "planner/ir/expressions.hpp"
#include "planner/rewrite/relation_rewrites.hpp"
#include "planner/rewrite/walk.hpp"

namespace xlog::lowering {
namespace {

// Turns `best(x, s), s = [d, _]` into `best(x, [d, _])`, where `s` has no other use.
void inline_written_record(checked::Rule& rule, Expression& argument) {
  if (!argument.is_variable() || count_occurrences(rule)[argument.value] != 2) return;
  std::vector<Condition>& conditions = rule.body.conditions;
  const auto definition = std::ranges::find_if(conditions, [&](const Condition& c) {
    return c.comparison == Comparison::Equal &&
           ((c.left == argument && c.right.op == Op::Pack) || (c.right == argument && c.left.op == Op::Pack));
  });
  if (definition == conditions.end()) return;
  argument = std::move(definition->left.op == Op::Pack ? definition->left : definition->right);
  conditions.erase(definition);
}

class BestRecord {
 public:
  BestRecord(Workspace& workspace, RelationId id, std::size_t column, Aggregate best)
      : workspace_(workspace),
        schema_(workspace.program.schema),
        id_(id),
        column_(static_cast<std::ptrdiff_t>(column)),
        is_min_(best == Aggregate::Min),
        record_(workspace.relation(id).columns[column]),
        fields_(schema_.types[record_.type].fields) {}

  void run() {
    for (checked::Rule& rule : workspace_.drafts[id_].rules) inline_written_record(rule, rule.head.arguments[column_]);
    as_fields_ = has_written_records();
    if (!as_fields_) fields_ = {record_};
    add_store();
    move_contributions();
    for (Draft& draft : workspace_.drafts) {
      const bool is_recursive = draft.group == workspace_.drafts[id_].group;
      for (checked::Rule& rule : draft.rules) read_store(rule, is_recursive);
      for (checked::Rule& rule : draft.subsumptions) read_store(rule, is_recursive);
    }
    add_view();
    if (as_fields_) {
      for (std::size_t field = 0; field < fields_.size(); ++field) add_erasing_rule(field);
      return;
    }
    const std::vector<Expression> rivals{Expression::variable(0, Kind::Record), Expression::variable(1, Kind::Record)};
    lower_lattice(workspace_, store_, {{is_min_ ? Op::MinRecord : Op::MaxRecord, Kind::Record, record_.type, rivals}});
  }

 private:
  // Nothing unless the record is written out, with the fields of its type.
  std::optional<std::vector<Expression>> written_fields(const Expression& record) const {
    const auto kind_of = [&](const Attribute& field) { return schema_.kind(field); };
    if (record.op == Op::Pack && std::ranges::equal(record.operands, fields_, {}, &Expression::kind, kind_of))
      return record.operands;
    if (!record.is_constant() || record.value == nil_record || record.value > schema_.records.size())
      return std::nullopt;
    const std::vector<Value>& values = schema_.records[record.value - 1];
    if (values.size() != fields_.size()) return std::nullopt;
    std::vector<Expression> constants(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) constants[i] = Expression::constant(values[i], kind_of(fields_[i]));
    return constants;
  }

  bool has_written_records() const {
    const auto is_record = [&](const Attribute& field) { return schema_.kind(field) == Kind::Record; };
    const Draft& draft = workspace_.drafts[id_];
    if (fields_.empty() || std::ranges::any_of(fields_, is_record) || draft.has_input) return false;
    const Relation& relation = workspace_.relation(id_);
    for (std::size_t at = column_; at < relation.facts.size(); at += relation.arity()) {
      if (!written_fields(Expression::constant(relation.facts[at], Kind::Record))) return false;
    }
    return std::ranges::all_of(draft.rules, [&](const checked::Rule& rule) {
      return written_fields(rule.head.arguments[column_]).has_value();
    });
  }

  // The store has the other columns, and then the fields.
  template <class Item>
  std::vector<Item> stored(std::vector<Item> row, const std::vector<Item>& fields) const {
    row.erase(row.begin() + column_);
    row.insert(row.end(), fields.begin(), fields.end());
    return row;
  }

  std::optional<std::vector<Expression>> stored_fields(const Expression& record) const {
    return as_fields_ ? written_fields(record) : std::vector{record};
  }

  void add_store() {
    store_ =
        workspace_.add_relation(id_, as_fields_ ? "fields" : "best", stored(workspace_.relation(id_).columns, fields_));
    Relation& view = workspace_.relation(id_);
    Relation& store = workspace_.relation(store_);
    store.stands_in = !view.auxiliary || std::exchange(view.stands_in, false);
    store.size_limit.swap(view.size_limit);
    workspace_.drafts[store_].keeps_best_record = true;
  }

  void move_contributions() {
    std::vector<checked::Rule> rules = std::exchange(workspace_.drafts[id_].rules, {});
    if (workspace_.drafts[id_].has_input) {
      checked::Rule& copy = rules.emplace_back(workspace_.blank_rule(id_));
      copy.body.atoms = {{workspace_.divert_given_rows(id_, "rows"), copy.head.arguments}};
    }
    for (checked::Rule& rule : rules) {
      rule.head.relation = store_;
      if (const auto fields = stored_fields(rule.head.arguments[column_]))
        rule.head.arguments = stored(rule.head.arguments, *fields);
    }
    workspace_.drafts[store_].rules = std::move(rules);

    const std::vector<Value> facts = std::exchange(workspace_.relation(id_).facts, {});
    const auto arity = std::ssize(workspace_.relation(id_).columns);
    for (auto row = facts.begin(); row != facts.end(); row += arity) {
      const Value record = row[column_];
      std::ranges::copy(
          stored(std::vector(row, row + arity), as_fields_ ? schema_.records[record - 1] : std::vector{record}),
          std::back_inserter(workspace_.relation(store_).facts));
    }
  }

  std::vector<Expression> new_fields(checked::Rule& rule) const {
    std::vector<Expression> fields;
    fields.reserve(fields_.size());
    for (const Attribute& field : fields_) fields.push_back(add_variable(rule, "", schema_.kind(field)));
    return fields;
  }

  // The recursion must read the store, since the view would keep the rows that are replaced. Any other rule does where
  // that spares it the records.
  void read_store(checked::Rule& rule, bool is_recursive) const {
    for (checked::Atom& atom : rule.body.atoms) {
      if (atom.relation != id_) continue;
      Expression& record = atom.arguments[column_];
      // Under a count or a sum, the names of the variables tell the bindings of two alternatives apart.
      const bool keeps_names = std::ranges::any_of(rule.functions, [](checked::Function function) {
        return function != checked::Function::None && function < checked::Function::Min;
      });
      if (as_fields_ && !keeps_names) inline_written_record(rule, record);
      std::optional<std::vector<Expression>> fields = stored_fields(record);
      if (!fields && record.is_variable() && rule.variables[record.value].wildcard) {
        fields = new_fields(rule);
        rule.variables[fields->front().value].name = rule.variables[record.value].name;
        rule.variables[fields->front().value].wildcard = true;
      } else if (!fields && is_recursive) {
        fields = new_fields(rule);
        rule.body.conditions.push_back(equality(record, apply_to(Op::Pack, Kind::Record, *fields)));
      }
      if (fields) atom = {store_, stored(atom.arguments, *fields), atom.location};
    }
  }

  void add_view() {
    checked::Rule view = workspace_.blank_rule(id_);
    const std::vector<Expression> fields = new_fields(view);
    view.body.atoms = {{store_, stored(view.head.arguments, fields)}};
    view.head.arguments[column_] = as_fields_ ? apply_to(Op::Pack, Kind::Record, fields) : fields[0];
    workspace_.drafts[id_].rules.push_back(std::move(view));
  }

  // A core rule compares the encoded values, by which NaN is the greatest float, as for a plain min or max.
  void add_erasing_rule(std::size_t field) {
    const Relation& store = workspace_.relation(store_);
    const std::size_t arity = store.arity();
    const std::size_t decisive = arity - fields_.size() + field;
    Rule rule{.head = {store_}, .erases = true, .location = store.location, .origin = workspace_.origin_name(store_)};
    for (const Attribute& column : store.columns) {
      rule.head.terms.push_back(Term::variable(rule.variables.size()));
      rule.variables.push_back(column.name);
    }
    Atom rival = rule.head;
    Expression differs;
    for (std::size_t c = decisive; c < arity; ++c) {
      rival.terms[c] = Term::variable(rule.variables.size());
      rule.variables.push_back(store.columns[c].name + "'");
      const Kind kind = schema_.kind(store.columns[c]);
      const Expression worse = to_expression(rule.head.terms[c], kind);
      const Expression better = to_expression(rival.terms[c], kind);
      const Expression here = apply_to(Op::Differs, Kind::Signed, {worse, better});
      differs = c == decisive ? here : apply_to(Op::LogicalOr, Kind::Signed, {differs, here});
      if (c != decisive) continue;
      const auto ordered = [&](const Expression& e) {
        return kind == Kind::Symbol ? apply_to(Op::Rank, Kind::Unsigned, {e}) : e;
      };
      rule.conditions.push_back(
          {Comparison::Less, ordered(is_min_ ? better : worse), ordered(is_min_ ? worse : better)});
    }
    rule.conditions.push_back({Comparison::NotEqual, std::move(differs), small_number(0, Kind::Signed)});
    rule.atoms = {rule.head, std::move(rival)};
    workspace_.emit(std::move(rule));
  }

  Workspace& workspace_;
  const Schema& schema_;
  RelationId id_;
  std::ptrdiff_t column_;
  bool is_min_;
  Attribute record_;
  std::vector<Attribute> fields_;  // What the store holds of a record: its fields, or itself.
  bool as_fields_ = false;
  RelationId store_ = 0;
};

}  // namespace

void keep_best_record(Workspace& workspace, RelationId id, std::size_t column, Aggregate best) {
  BestRecord(workspace, id, column, best).run();
}

}  // namespace xlog::lowering
