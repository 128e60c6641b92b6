// A random program is some input relations, then strata of random kinds, each over all that came before.
#include "tests/differential/programs.hpp"

#include <numeric>

#include "tests/differential/rules.hpp"
#include "tests/differential/variants.hpp"

namespace oracle {
namespace {

class ProgramMaker {
 public:
  ProgramMaker(Random& random, Dialect dialect) : random_(random), dialect_(dialect), domain_(random) {
    for (std::size_t count = random.one_of({1, 1, 2, 2, 3}); count > 0; --count) {
      types_.push_back(random.one_of({Type::Number, Type::Number, Type::Unsigned, Type::Float, Type::Symbol}));
    }
    if (dialect == Dialect::Whole && random.percent(50)) {
      types_ = {Type::Number, Type::Symbol, random.one_of({Type::Pair, Type::List, Type::Shape})};
      types_.push_back(types_.back());
    }
  }

  Program make() {
    for (std::size_t count = random_.between(1, 4); count > 0; --count) {
      add_facts(declare(random_columns()), random_.percent(4) ? 0 : random_.between(3, 30));
    }
    for (std::size_t count = random_.between(1, 4); count > 0; --count) add_stratum();
    program_.in_component = dialect_ == Dialect::Whole && random_.percent(15);
    program_.names_types = dialect_ == Dialect::Whole && random_.percent(15);
    if (random_.percent(50)) hide_relations(random_, program_);
    reorder(random_, program_);
    return program_;
  }

 private:
  std::vector<Type> random_columns() {
    std::vector<Type> columns(random_.one_of({0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4, 5, 6}));
    for (Type& type : columns) type = random_.pick(types_);
    return columns;
  }

  Type ordered_type() {
    const Type type = random_.pick(types_);
    return is_compound(type) ? Type::Number : type;
  }

  std::size_t declare(std::vector<Type> columns) {
    program_.relations.push_back(
        {.name = "r" + std::to_string(program_.relations.size()), .columns = std::move(columns)});
    return program_.relations.size() - 1;
  }

  void add_facts(std::size_t index, std::size_t count) {
    Relation& relation = program_.relations[index];
    relation.facts_in_program = random_.percent(25);
    relation.facts.resize(count);
    for (Row& row : relation.facts) {
      for (const Type type : relation.columns) row.push_back(domain_.draw(random_, type));
    }
  }

  void add_rules(std::size_t low, std::size_t high, const RuleRequest& request) {
    for (std::size_t count = random_.between(low, high); count > 0; --count) {
      program_.rules.push_back(random_rule(random_, domain_, dialect_, program_, request));
    }
  }

  void add_stratum() {
    if (dialect_ == Dialect::Whole && random_.percent(30)) {
      using Maker = ProgramMaker;
      (this->*random_.one_of({&Maker::add_equivalence, &Maker::add_choice, &Maker::add_choice, &Maker::add_subsumption,
                              &Maker::add_size_limit}))();
    } else if (random_.percent(30)) {
      add_aggregation(random_.percent(30));
    } else {
      add_sets(random_.percent(50));
    }
  }

  void add_sets(bool recursive) {
    RuleRequest request = {.complete = program_.relations.size()};
    std::vector<std::size_t> group(random_.one_of({1, 1, 1, 2, 2, 3}));
    for (std::size_t& relation : group) relation = declare(random_columns());
    for (const std::size_t relation : group) {
      if (random_.percent(20)) add_facts(relation, random_.between(1, 5));
      request.heads = {relation};
      if (group.size() > 1 && random_.percent(25)) request.heads.push_back(random_.pick(group));
      request.recursive = {};
      add_rules(1, 2, request);
      request.recursive = group;
      if (recursive) add_rules(1, 2, request);
    }
  }

  // For results that depend on the rounds. It has no facts, since nothing fixes the round in which those arrive.
  void add_rounds(RuleRequest request, const std::vector<std::size_t>& group) {
    request.may_fault = false;
    add_rules(1, 2, request);
    request.recursive = group;
    if (!group.empty()) add_rules(1, 2, request);
  }

  std::string random_fold(Type type, bool recursive) {
    if (recursive || dialect_ == Dialect::Relational || random_.percent(30)) return random_.one_of({"min", "max"});
    if (is_compound(type) && random_.percent(50)) return random_.one_of({"min", "max"});
    if (type == Type::Float && dialect_ == Dialect::Whole && random_.percent(30)) return "mean";
    return is_numeric(type) && random_.percent(55) ? "sum" : random_.one_of({"count", "count", "count distinct"});
  }

  void add_aggregation(bool recursive) {
    RuleRequest request = {.complete = program_.relations.size()};
    std::vector<Type> columns(random_.one_of({0, 1, 1, 1, 2, 3}));
    for (Type& type : columns) type = random_.pick(types_);
    request.folds.resize(columns.size());
    bool takes_plain_rows = true;
    for (int count = random_.one_of({1, 1, 1, 2, 3}); count > 0; --count) {
      const Type type = random_.pick(types_);
      const std::string function = random_fold(type, recursive);
      const auto at = static_cast<std::ptrdiff_t>(random_.below(columns.size() + 1));
      columns.insert(columns.begin() + at, function.starts_with("count") ? Type::Number : type);
      request.folds.insert(request.folds.begin() + at, function);
      takes_plain_rows &= function != "count distinct";
    }
    request.heads = {declare(columns)};
    if (recursive) return add_recursive_aggregation(request);
    add_rules(1, 2, request);
    request.folds = {};
    if (takes_plain_rows && random_.percent(20)) add_rules(1, 2, request);
    if (takes_plain_rows && random_.percent(20)) add_facts(request.heads[0], random_.between(1, 5));
  }

  void add_recursive_aggregation(const RuleRequest& request) {
    std::vector<std::size_t> group = request.heads;
    if (random_.percent(25)) {
      group.push_back(declare(random_columns()));
      add_rounds({.heads = {group.back()}, .complete = request.complete}, group);
    }
    add_rounds(request, group);
  }

  std::vector<std::size_t> maybe_itself(std::size_t relation) {
    return random_.percent(50) ? std::vector{relation} : std::vector<std::size_t>();
  }

  void add_equivalence() {
    const std::size_t relation = declare(std::vector(2, random_.pick(types_)));
    program_.relations[relation].equivalence = true;
    if (random_.percent(40)) add_facts(relation, random_.between(1, 4));
    add_rounds({.heads = {relation}, .complete = relation}, maybe_itself(relation));
  }

  void add_choice() {
    std::vector<Type> columns(random_.between(2, 3));
    for (Type& type : columns) type = random_.pick(types_);
    const std::size_t relation = declare(columns);
    std::vector<std::size_t> order(columns.size());
    std::iota(order.begin(), order.end(), 0);
    random_.shuffle(order);
    auto& domains = program_.relations[relation].choice_domains;
    domains = {{order.begin(), order.end() - 1}};
    if (random_.percent(40)) domains.push_back({order.back()});
    add_rounds({.heads = {relation}, .complete = relation}, maybe_itself(relation));
  }

  void add_size_limit() {
    const std::size_t relation = declare(random_columns());
    program_.relations[relation].size_limit = random_.between(2, 20);
    add_rounds({.heads = {relation}, .complete = relation}, {relation});
  }

  // Dominance is a partial order, so the rows that stay do not depend on when the others go.
  void add_subsumption() {
    std::vector<Type> columns(random_.between(1, 3));
    for (Type& type : columns) type = ordered_type();
    const std::size_t relation = declare(columns);
    if (random_.percent(40)) add_facts(relation, random_.between(1, 10));
    add_rules(1, 2, {.heads = {relation}, .complete = relation});
    Rule rule = {.heads = {atom(relation, {}), atom(relation, {})}, .subsumes = true};
    for (std::size_t column = 0; column < columns.size(); ++column) {
      const bool is_key = column != 0 && random_.percent(60);
      const Term worse = rule.heads[0].terms.emplace_back(variable(2 * column, columns[column]));
      const Term better = rule.heads[1].terms.emplace_back(variable(2 * column + (is_key ? 0 : 1), columns[column]));
      if (!is_key) rule.body.push_back(compare(better, random_.one_of({"<", "<=", ">", ">="}), worse));
    }
    program_.rules.push_back(rule);
  }

  Random& random_;
  Dialect dialect_;
  Domain domain_;
  std::vector<Type> types_;
  Program program_;
};

}  // namespace

Program random_program(Random& random, Dialect dialect) { return ProgramMaker(random, dialect).make(); }

}  // namespace oracle
