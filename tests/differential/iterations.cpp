// Recursions with an iteration column. Each relation has the iteration, perhaps a node, and perhaps a value.
#include <optional>
#include "tests/differential/programs.hpp"
#include "tests/differential/sketch.hpp"

namespace oracle {
namespace {

// In each rule i counts, x is a node that is read, y the one that is derived, and v the value that is read.
class IterationMaker {
 public:
  IterationMaker(Random& random, std::size_t nodes) : random_(random), sketch_(random, nodes), edge_(sketch_.graph()) {
    steps_ = sketch_.declare({counter_});
    for (const std::int64_t step : {0, 1, 2, 3, 4, 6, 1000}) {
      if (step == 1 || random.percent(60)) sketch_.relation(steps_).facts.push_back({count(first_ + step).constant});
    }
    do {
      const bool is_flag = !members_.empty() && random.percent(25);
      std::vector<Type> columns{counter_, sketch_.key, value_};
      columns.resize(is_flag ? 1 : random.between(2, 3));
      const std::string function =
          columns.size() < 3 ? "" : random.one_of({"sum", "sum", "sum", "min", "max", "count", "count distinct"});
      if (function.starts_with("count")) columns[2] = Type::Number;
      members_.push_back({sketch_.declare(columns), function});
    } while (members_.size() < 4 && random.percent(65));
  }

  Program make() {
    do add_base(0);
    while (random_.percent(30));
    for (std::size_t m = 0; m < members_.size(); ++m) {
      add_rule(m, (m + members_.size() - 1) % members_.size());
      while (random_.percent(30)) add_rule(m, random_.below(members_.size()));
      if (random_.percent(15)) add_base(m);
      if (random_.percent(25)) add_inner_recursion(m);
    }
    for (std::size_t readers = random_.between(1, 3); readers > 0; --readers)
      add_reader(random_.below(members_.size()));
    for (const Member& member : members_)
      sketch_.relation(member.relation).report =
          random_.one_of({Report::Rows, Report::Size, Report::Nothing, Report::Nothing, Report::Nothing});
    return sketch_.finish();
  }

 private:
  struct Member {
    std::size_t relation = 0;
    std::string function;
  };

  static Term number(Type type, std::int64_t n) {
    return constant(type == Type::Float ? Datum::real(static_cast<double>(n) / 3) : Datum::integer(type, n));
  }
  Term count(std::int64_t n) const { return number(counter_, n); }
  Term i(std::int64_t offset = 0) const {
    const Term counter = sketch_.var('i', counter_);
    return offset == 0 ? counter : call(offset < 0 ? "-" : "+", counter_, {counter, count(std::abs(offset))});
  }
  const std::vector<Type>& columns(std::size_t m) { return sketch_.relation(members_[m].relation).columns; }

  Literal at(std::size_t m, Term iteration, const std::string& rest) {
    Literal atom = sketch_.at(members_[m].relation, "i" + rest);
    atom.terms[0] = std::move(iteration);
    return atom;
  }

  // Some value of the type, from the body's if it has one.
  Term value(Type type, std::optional<Term> read) {
    if (!read) return number(type, static_cast<std::int64_t>(random_.between(0, 9)));
    if (read->type != type) return call(type == Type::Float ? "to_float" : "to_number", type, {*read});
    if (type == Type::Float) return call("+", type, {call("*", type, {*read, number(type, 2)}), number(type, 1)});
    return call("%", type, {call("+", type, {*read, number(type, -2)}), number(type, 101)});
  }

  Literal head(std::size_t m, Term iteration, const std::optional<Term>& read, bool folds) {
    Literal atom = at(m, std::move(iteration), "y");
    if (atom.terms.size() < 3) return atom;
    const std::string& function = members_[m].function;
    atom.terms[2] = value(atom.terms[2].type, read);
    if (folds)
      atom.terms[2] = fold(function, function.starts_with("count") ? read.value_or(sketch_.var('y')) : atom.terms[2]);
    return atom;
  }

  bool must_fold(std::size_t m) { return members_[m].function == "count distinct" || random_.percent(75); }

  void add_base(std::size_t m) {
    Body body{sketch_.at(sketch_.subset(50), "y")};
    const std::size_t way = random_.below(5);
    if (way == 0) body.push_back(sketch_.at(steps_, "i"));
    if (way == 1 && counter_ == Type::Number)
      body.push_back({.form = Literal::Form::Range, .terms = {i(), count(first_), count(first_ + 3)}});
    if (way == 2 && members_[m].function != "count distinct") {
      Row fact{count(first_ + 1).constant, sketch_.some_node().constant, number(columns(m).back(), 5).constant};
      fact.resize(columns(m).size());
      sketch_.relation(members_[m].relation).facts.push_back(fact);
    }
    sketch_.rule(head(m, body.size() > 1 ? i() : count(first_), std::nullopt, must_fold(m)), body);
  }

  // Within an iteration a member reads only those before it.
  std::int64_t lag(std::size_t m, std::size_t read) {
    return read < m && random_.percent(75) ? 0 : random_.one_of({1, 1, 1, 2});
  }

  void add_rule(std::size_t m, std::size_t read) {
    const std::int64_t ahead = lag(m, read);
    const bool is_anchored = random_.percent(80);
    Body body{is_anchored ? at(read, i(), "xv") : sketch_.at(steps_, "i")};
    std::optional<Term> source;
    if (is_anchored && columns(read).size() == 3) source = body[0].terms[2];
    const bool moves = !is_anchored || columns(read).size() == 1 || random_.percent(75);
    body.push_back(moves ? sketch_.at(edge_, "xy") : compare(sketch_.var('y'), "=", sketch_.var('x')));
    if (ahead != 0) body.push_back(compare(i(), "<", count(first_ + last_)));
    if (!is_anchored || random_.percent(40))
      add_test(body, is_anchored ? random_.below(members_.size()) : read, m, ahead, source);
    if (random_.percent(15)) body.push_back(either({{sketch_.filter("xy")}, {compare(i(), ">", count(first_ + 1))}}));
    const bool is_named = ahead != 0 && random_.percent(25);
    if (is_named) body.push_back(compare(sketch_.var('j', counter_), "=", i(ahead)));
    sketch_.rule(head(m, is_named ? sketch_.var('j', counter_) : i(ahead), source, must_fold(m)), body);
  }

  // A negation of a member, or an aggregate over it.
  void add_test(Body& body, std::size_t read, std::size_t m, std::int64_t ahead, std::optional<Term>& source) {
    const Term when = i(ahead - lag(m, read));
    if (random_.percent(50)) return body.push_back(negation(at(read, when, random_.one_of({"y", "y", "x", "_"}))));
    const bool has_value = columns(read).size() == 3;
    const std::string function = has_value ? random_.one_of({"count", "sum", "min", "max"}) : "count";
    Body inner{at(read, when, "zw")};
    if (columns(read).size() > 1 && random_.percent(60)) inner.push_back(sketch_.at(edge_, "zy"));
    source = sketch_.var('n', function == "count" ? Type::Number : columns(read)[2]);
    body.push_back(
        aggregate(*source, function, function == "count" ? number(Type::Number, 1) : inner[0].terms[2], inner));
    if (random_.percent(40))
      body.push_back(compare(*source, random_.one_of({"<", ">", "!="}), number(source->type, 2)));
  }

  void add_inner_recursion(std::size_t m) {
    const std::string& function = members_[m].function;
    if (columns(m).size() == 1 || (!function.empty() && function != "min" && function != "max")) return;
    Literal derived = at(m, i(), "yv");
    if (!function.empty()) derived.terms[2] = fold(function, derived.terms[2]);
    sketch_.rule(derived, {at(m, i(), "xv"), sketch_.at(sketch_.graph(), "xy")});
  }

  // Each asks for some iterations only, in some of the ways that let the others go.
  void add_reader(std::size_t m) {
    const Term n = sketch_.var('n', Type::Number);
    Body body{sketch_.at(steps_, "i")};
    Literal head;
    const std::size_t way = random_.below(5);
    switch (way) {
      case 0:
        body.push_back(aggregate(n, "count", number(Type::Number, 1), {at(m, near_i(), "")}));
        head = atom(sketch_.declare({counter_, Type::Number}), {i(), n});
        break;
      case 1:
        body.insert(body.end(), {sketch_.at(edge_, "x"), negation(at(m, near_i(), random_.one_of({"x", "_"})))});
        head = sketch_.at(sketch_.declare({counter_, sketch_.key}), "ix");
        break;
      default:
        body = {at(m, i(), "xv")};
        if (columns(m).size() == 1) body.push_back(sketch_.at(edge_, "x"));
        head = sketch_.at(sketch_.declare(std::vector(columns(m))), "ixv");
    }
    do body.push_back(restriction(way == 0 ? "_" : "x"));
    while (random_.percent(40));
    sketch_.rule(head, body);
  }

  Term near_i() { return i(random_.one_of({0, 0, 1, -1})); }

  // A literal that holds in some iterations i only. It may ask about the `node`.
  Literal restriction(const std::string& node) {
    const std::size_t other = random_.below(members_.size());
    const Term some = count(first_ + static_cast<std::int64_t>(random_.below(5)));
    const Term j = sketch_.var('j', counter_);
    switch (random_.below(9)) {
      case 0: return compare(i(), random_.one_of({"=", "=", ">=", "!="}), some);
      case 1: return at(other, near_i(), random_.percent(50) ? node : "y");
      case 2: return sketch_.at(steps_, "i");
      case 3: return negation(atom(steps_, {near_i()}));
      case 4: return aggregate(i(), "max", j, {at(other, j, "")});
      case 5: return negation(at(other, some, node));
      default: return negation(at(other, near_i(), random_.percent(50) ? node : "_"));
    }
  }

  Random& random_;
  Sketch sketch_;
  std::size_t edge_;
  std::size_t steps_ = 0;
  Type counter_ = random_.one_of({Type::Number, Type::Number, Type::Unsigned});
  Type value_ = random_.one_of({Type::Number, Type::Float});
  std::int64_t first_ = counter_ == Type::Number ? random_.one_of({0, 0, -2, 70}) : 5;
  std::int64_t last_ = static_cast<std::int64_t>(random_.between(2, 6));
  std::vector<Member> members_;
};

}  // namespace

Program iterated_program(Random& random, std::size_t nodes) { return IterationMaker(random, nodes).make(); }

}  // namespace oracle
