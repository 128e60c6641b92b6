// Each change edits the program in place.
#include "tests/differential/variants.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "tests/differential/values.hpp"

namespace oracle {
namespace {

void turn_around(Literal& comparison) {
  std::string& name = comparison.name;
  if (name.size() > 3) return;  // A string constraint.
  if (const std::size_t at = name.find_first_of("<>"); at != std::string::npos) name[at] = name[at] == '<' ? '>' : '<';
  std::swap(comparison.terms[0], comparison.terms[1]);
}

std::vector<std::size_t> permutation(Random& random, std::size_t size) {
  std::vector<std::size_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  return order;
}

template <class Item>
void permute(std::vector<Item>& items, const std::vector<std::size_t>& order) {
  const std::vector<Item> before = items;
  for (std::size_t i = 0; i < order.size(); ++i) items[i] = before[order[i]];
}

bool is_plain_set(const Program& program, std::size_t index) {
  const Relation& relation = program.relations[index];
  const auto subsumes = [&](const Rule& rule) { return rule.subsumes && rule.heads[0].relation == index; };
  return !relation.equivalence && relation.choice_domains.empty() && relation.size_limit == 0 &&
         aggregating_head(program, index) == nullptr && std::ranges::none_of(program.rules, subsumes);
}

// Only a recursive rule with one head and one alternative can have a plan.
void add_plan(Random& random, Rule& rule, const std::vector<std::vector<bool>>& needs) {
  if (rule.heads.size() != 1) return;
  std::vector<std::string> positions;
  bool recursive = false;
  for (const Literal& literal : rule.body) {
    if (!literal.bodies.empty()) return;
    if (literal.form != Literal::Form::Atom) continue;
    positions.push_back(std::to_string(positions.size() + 1));
    recursive |= needs[literal.relation][rule.heads[0].relation];
  }
  random.shuffle(positions);
  if (recursive) rule.plan = join(positions, ", ");
}

void edit_constants(Term& term, const std::function<void(Datum&)>& edit) {
  if (term.form == Term::Form::Constant) edit(term.constant);
  for (Term& argument : term.arguments) edit_constants(argument, edit);
}

void edit_constants(Program& program, const std::function<void(Datum&)>& edit) {
  for (Relation& relation : program.relations) {
    for (Row& row : relation.facts) std::for_each(row.begin(), row.end(), edit);
  }
  for (Rule& rule : program.rules) {
    edit_literals(rule, [&](Literal& literal) {
      for (Term& term : literal.terms) edit_constants(term, edit);
    });
  }
}

}  // namespace

void reorder(Random& random, Program& program) {
  random.shuffle(program.rules);
  for (Relation& relation : program.relations) random.shuffle(relation.facts);
  for (Rule& rule : program.rules) {
    random.shuffle(rule.body);
    edit_literals(rule, [&](Literal& literal) {
      if (literal.form == Literal::Form::Compare && random.percent(50)) turn_around(literal);
      random.shuffle(literal.bodies);
      for (Body& body : literal.bodies) random.shuffle(body);
    });
  }
}

void add_hints(Random& random, Program& program) {
  const std::vector<std::vector<bool>> needs = dependencies(program);
  for (std::size_t index = 0; index < program.relations.size(); ++index) {
    Relation& relation = program.relations[index];
    if (!is_plain_set(program, index)) continue;
    relation.hint = random.one_of({"", "btree", "brie", "magic", "no_magic", "no_inline"});
    if (index + 1 < program.relations.size() && relation.facts.empty() && !needs[index][index] && random.percent(50)) {
      relation.hint = "inline";
      relation.report = Report::Nothing;
    }
  }
  for (Rule& rule : program.rules) add_plan(random, rule, needs);
}

void hide_relations(Random& random, Program& program) {
  for (Relation& relation : program.relations) {
    if (&relation == &program.relations.back()) break;
    relation.report = random.one_of({Report::Rows, Report::Size, Report::Nothing, Report::Nothing});
  }
}

void permute_columns(Random& random, Program& program) {
  for (std::size_t index = 0; index < program.relations.size(); ++index) {
    if (random.percent(60)) continue;
    Relation& relation = program.relations[index];
    const std::vector<std::size_t> order = permutation(random, relation.columns.size());
    permute(relation.columns, order);
    for (Row& row : relation.facts) permute(row, order);
    for (Rule& rule : program.rules) {
      edit_literals(rule, [&](Literal& literal) {
        if (literal.reads_relation() && literal.relation == index) permute(literal.terms, order);
      });
    }
  }
}

void add_numbering(Random& random, Program& program) {
  for (std::size_t index = program.relations.size(); index-- > 0;) {
    std::vector<Type> columns = program.relations[index].columns;
    std::vector<Term> terms;
    Term number = call("autoinc", Type::Number, {});
    for (const Type type : columns) {
      terms.push_back(variable(terms.size(), type));
      if (type != Type::Symbol || random.percent(50)) continue;
      number = call("ord", Type::Number, {call("cat", type, {terms.back(), constant(Datum::symbol("!"))})});
    }
    Rule rule = {{atom(program.relations.size(), terms)}, {atom(index, terms)}};
    rule.heads[0].terms.push_back(number);
    columns.push_back(Type::Number);
    program.rules.push_back(rule);
    program.relations.push_back({.name = "numbered" + std::to_string(index), .columns = columns});
  }
}

void add_twins(Random& random, Program& program) {
  std::map<std::size_t, std::size_t> twins;
  std::vector<Rule> rules = program.rules;
  for (const Rule& rule : rules) {
    for (const Literal& head : rule.heads) {
      if (!twins.try_emplace(head.relation, program.relations.size()).second) continue;
      program.relations[head.relation].facts_in_program = true;
      Relation twin = program.relations[head.relation];
      twin.name += "_twin";
      twin.report = Report::Nothing;
      program.relations.push_back(twin);
      std::vector<Term> terms;
      terms.reserve(twin.columns.size());
      for (const Type type : twin.columns) terms.push_back(variable(terms.size(), type));
      program.rules.push_back({{atom(program.relations.size(), terms)}, {atom(program.relations.size() - 1, terms)}});
      program.relations.push_back({.name = twin.name + "_seen", .columns = twin.columns});
    }
  }
  enum class Slip { None, LeavesOut, ReadsOriginal, Compares };
  const Slip chosen = random.one_of({Slip::None, Slip::LeavesOut, Slip::ReadsOriginal, Slip::Compares});
  const std::size_t slipping = random.between(0, rules.size());
  for (std::size_t r = 0; r < rules.size(); ++r) {
    const Slip slip = r == slipping ? chosen : Slip::None;
    Rule rule = rules[r];
    edit_literals(rule, [&](Literal& literal) {
      if (literal.reads_relation() && twins.contains(literal.relation)) literal.relation = twins.at(literal.relation);
      if (slip == Slip::Compares && (literal.name == "<" || literal.name == ">")) literal.name += "=";
    });
    if (slip == Slip::ReadsOriginal) rule.body = rules[r].body;
    if (slip != Slip::LeavesOut) program.rules.push_back(std::move(rule));
  }
}

std::map<Datum, Datum> rename_constants(Random& random, Program& program) {
  std::map<Type, std::set<Datum>> used;
  edit_constants(program, [&](Datum& datum) { used[datum.type()].insert(datum); });
  std::map<Datum, Datum> names;
  for (const auto& [type, values] : used) {
    // NaN is the greatest, but no comparison holds for it. So it stays, and nothing else becomes it.
    const Row others = distinct_values(random, type, values.size() + 1);
    auto other = others.begin();
    for (const Datum& value : values)
      names[value] = type == Type::Float && std::isnan(value.as_real()) ? value : *other++;
  }
  edit_constants(program, [&](Datum& datum) { datum = names.at(datum); });
  return names;
}

}  // namespace oracle
