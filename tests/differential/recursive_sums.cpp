// Counts and sums through a recursion without an iteration column: those that only grow, and those over acyclic data.
#include "tests/differential/programs.hpp"
#include "tests/differential/sketch.hpp"

namespace oracle {
namespace {

Term amount(Type type, double value) {
  return constant(type == Type::Float ? Datum::real(value) : Datum::integer(type, static_cast<std::int64_t>(value)));
}

// Zeros leave a sum as it was, and a tiny float needs a wider window.
Row some_weights(Random& random, Type type, bool with_negative) {
  Row weights;
  for (const double weight : {0.0, 1.0, 1.1, 2.0, 3.7}) weights.push_back(amount(type, weight).constant);
  if (type == Type::Float && random.percent(50)) weights.push_back(Datum::real(1e-60));
  if (type != Type::Unsigned && with_negative) weights.push_back(amount(type, -2).constant);
  return weights;
}

// A set spreads to y once enough has reached it from the nodes x of the set. With a source s, each has a set of its
// own.
class GrowthMaker {
 public:
  GrowthMaker(Random& random, std::size_t nodes)
      : random_(random),
        sketch_(random, nodes),
        edge_(random.percent(50) ? sketch_.graph() : sketch_.symmetric_graph()),
        weighted_(sketch_.labelled_graph(some_weights(random, type_, random.percent(25)))),
        set_(sketch_.declare(source_.size() + 1)) {}

  Program make() {
    sketch_.rule(set("y"), {source_.empty() ? sketch_.at(sketch_.subset(30), "y") : sketch_.at(edge_, "sy")});
    do add_sum();
    while (sums_.size() < 3 && random_.percent(35));
    if (random_.percent(35)) add_body_aggregate();
    if (random_.percent(15)) add_levels();
    sketch_.add_readers(set_);
    return sketch_.finish();
  }

 private:
  Literal set(const std::string& node) { return sketch_.at(set_, source_ + node); }

  Literal test(const Term& value) {
    const Type type = value.type;
    const Term limit = amount(type, static_cast<double>(random_.between(1, 3)));
    switch (random_.below(5)) {
      case 0: return compare(call("*", type, {amount(type, 2), value}), ">", limit);
      case 1:
        return type == Type::Unsigned
                   ? compare(call("*", type, {value, value}), ">", limit)
                   : compare(call("-", type, {amount(type, 1e6), value}), "<", amount(type, 1e6 - 1));
      case 2: return compare(value, type == Type::Float ? "!<" : ">=", limit);
      case 3: return compare(value, "!=", amount(type, 0));
      default: return compare(value, ">=", limit);
    }
  }

  // Adds an atom of some sum at the node, with a test of its value.
  void add_passed(Body& body, std::size_t sum, const std::string& node, char value) {
    body.push_back(sketch_.at(sum, source_ + node + value));
    body.push_back(test(body.back().terms[source_.size() + 1]));
  }

  Body feeders() {
    Body body{sketch_.at(weighted_, "xyw")};
    switch (random_.below(6)) {
      case 0: add_passed(body, random_.pick(sums_), "x", 'm'); break;
      case 1: body.insert(body.end(), {set("x"), sketch_.at(edge_, "yz"), set("z")}); break;
      case 2: body.insert(body.end(), {set("x"), either({{sketch_.filter("xy")}, {sketch_.filter("xy")}})}); break;
      default: body.push_back(set("x"));
    }
    return body;
  }

  void add_sum() {
    const std::string function = random_.one_of({"sum", "sum", "count", "count distinct"});
    const Term weight = sketch_.var('w', type_);
    std::vector<Term> folds{fold(function, weight)};
    if (random_.percent(25)) folds.push_back(fold(random_.one_of({"count", "sum", "max", "count distinct"}), weight));
    std::vector<Type> columns(source_.size() + 1, sketch_.key);
    for (const Term& term : folds) columns.push_back(term.type);
    const std::size_t sum = sums_.emplace_back(sketch_.declare(columns));
    Literal head = sketch_.at(sum, source_ + "y");
    std::copy_backward(folds.begin(), folds.end(), head.terms.end());
    sketch_.rule(head, {set("x"), sketch_.at(weighted_, "xyw")});
    while (random_.percent(45)) sketch_.rule(head, feeders());
    if (function == "sum" && folds.size() == 1 && random_.percent(30))
      sketch_.rule(sketch_.at(sum, source_ + "yw"), feeders());

    Body body;
    add_passed(body, sum, "y", 'n');
    if (random_.percent(30)) add_passed(body, random_.pick(sums_), "y", 'm');
    if (random_.percent(20)) body.insert(body.end(), {sketch_.at(edge_, "xy"), set("x")});
    sketch_.filtered_rule(set("y"), body, "y", 15);
  }

  void add_body_aggregate() {
    const Term count = sketch_.var('n', Type::Number);
    Body inner{sketch_.at(edge_, "xy")};
    random_.percent(70) ? inner.push_back(set("x")) : add_passed(inner, sums_[0], "x", 'm');
    Body body{sketch_.at(edge_, "_y"),
              aggregate(count, random_.one_of({"count", "sum"}), amount(Type::Number, 1), inner),
              random_.percent(90) ? test(count) : compare(count, ">=", amount(Type::Number, 0))};
    if (!source_.empty()) body.push_back(random_.percent(50) ? sketch_.at(sketch_.subset(20), "s") : set("_"));
    sketch_.rule(set("y"), body);
  }

  // A minimum on the same cycle.
  void add_levels() {
    const std::size_t level = sketch_.declare({sketch_.key, Type::Number});
    const Term d = sketch_.var('d', Type::Number);
    sketch_.rule(atom(level, {sketch_.var('x'), amount(Type::Number, 0)}), {set("x")});
    sketch_.rule(atom(level, {sketch_.var('y'), fold("min", call("+", d.type, {d, amount(d.type, 1)}))}),
                 {sketch_.at(level, "xd"), sketch_.at(edge_, "xy")});
    const std::size_t near = sketch_.declare({sketch_.key, Type::Number});
    sketch_.rule(atom(near, {sketch_.var('y'), fold("count", sketch_.var('x'))}),
                 {sketch_.at(level, "xd"), compare(d, "<", amount(d.type, 3)), sketch_.at(edge_, "xy")});
    Body body{sketch_.at(near, "yn"), compare(sketch_.var('n', Type::Number), ">", amount(Type::Number, 3))};
    if (!source_.empty()) body.push_back(sketch_.at(edge_, "ys"));
    sketch_.rule(set("y"), body);
  }

  Random& random_;
  Sketch sketch_;
  Type type_ = random_.one_of({Type::Number, Type::Number, Type::Float, Type::Unsigned});
  std::string source_ = random_.percent(30) ? "s" : "";
  std::size_t edge_;
  std::size_t weighted_;
  std::size_t set_;
  std::vector<std::size_t> sums_;
};

// The value c of a node x goes into that of y, mostly along edges that lead to a greater node.
class AcyclicMaker {
 public:
  AcyclicMaker(Random& random, std::size_t nodes)
      : random_(random), sketch_(random, nodes), weighted_(sketch_.labelled_graph(some_weights(random, type_, true))) {
    do {
      Member& member = members_.emplace_back();
      member.functions = {members_.size() == 1 ? "sum" : random.one_of({"sum", "min", "max", "count distinct"})};
      if (member.functions[0] == "count distinct" && type_ != Type::Number) member.functions[0] = "sum";
      if (member.functions[0] == "sum" && random.percent(25))
        member.functions.emplace_back(random.one_of({"count", "max"}));
      std::vector<Type> columns{sketch_.key};
      for (const std::string& function : member.functions) columns.push_back(fold(function, amount(type_, 0)).type);
      member.relation = sketch_.declare(columns);
    } while (members_.size() < 3 && random.percent(35));
  }

  Program make() {
    Literal leaf = head(0, amount(type_, 1), random_.percent(50));
    sketch_.rule(leaf, {sketch_.at(sketch_.subset(40), "y")});
    if (members_[0].functions.size() == 1 && random_.percent(40))
      sketch_.relation(members_[0].relation).facts = {{sketch_.some_node().constant, amount(type_, 7).constant}};
    for (std::size_t m = 0; m < members_.size(); ++m) {
      add_rule(m, (m + 1) % members_.size(), true);
      while (random_.percent(30))
        add_rule(m, random_.below(members_.size()),
                 members_[m].functions[0] == "count distinct" || random_.percent(60));
    }
    sketch_.add_readers(members_[0].relation);
    return sketch_.finish();
  }

 private:
  struct Member {
    std::size_t relation = 0;
    std::vector<std::string> functions;
  };

  Literal head(std::size_t m, const Term& term, bool folds) {
    Literal result = atom(members_[m].relation, {sketch_.var('y')});
    for (const std::string& function : members_[m].functions) {
      const Term argument = function == "count"            ? sketch_.var('y')
                            : function == "count distinct" ? sketch_.var('c', type_)
                                                           : term;
      result.terms.push_back(folds ? fold(function, argument) : function == "count" ? amount(Type::Number, 2) : term);
    }
    return result;
  }

  void add_rule(std::size_t m, std::size_t read, bool folds) {
    const auto leads_up = [&](char from) { return compare(sketch_.var(from), "<", sketch_.var('y')); };
    Body body{sketch_.at(weighted_, "xyw"), sketch_.at(members_[read].relation, "xc")};
    if (!may_cycle_ || random_.percent(30)) body.push_back(leads_up('x'));
    Term term = call(random_.one_of({"*", "+", "-"}), type_, {sketch_.var('c', type_), sketch_.var('w', type_)});
    if (random_.percent(20)) {
      body.insert(body.end(),
                  {sketch_.at(weighted_, "zy"), leads_up('z'), sketch_.at(random_.pick(members_).relation, "zd")});
      term = call("-", type_, {term, sketch_.var('d', type_)});
    }
    if (random_.percent(20)) body.push_back(either({{sketch_.filter("xy")}, {sketch_.filter("xy")}}));
    sketch_.filtered_rule(head(m, term, folds), body, "xy", 15);
  }

  Random& random_;
  Sketch sketch_;
  Type type_ = random_.one_of({Type::Number, Type::Number, Type::Float, Type::Unsigned});
  bool may_cycle_ = random_.percent(25);
  std::size_t weighted_;
  std::vector<Member> members_;
};

}  // namespace

Program growing_program(Random& random, std::size_t nodes) { return GrowthMaker(random, nodes).make(); }

Program acyclic_program(Random& random, std::size_t nodes) { return AcyclicMaker(random, nodes).make(); }

}  // namespace oracle
