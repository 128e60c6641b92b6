// Aggregates under inequalities, and arithmetic that a join may solve for a variable, on values that may wrap around.
#include "tests/differential/programs.hpp"
#include "tests/differential/sketch.hpp"
#include "tests/differential/values.hpp"

namespace oracle {
namespace {

class OrderMaker {
 public:
  OrderMaker(Random& random, std::size_t nodes) : random_(random), s_(random, nodes) {}

  Program make() {
    if (random_.percent(10)) add_rank_with_ties();
    if (random_.percent(20)) add_interval_join();
    if (random_.percent(40)) add_nothing_between();
    if (random_.percent(25)) add_witnesses();
    if (random_.percent(25)) add_dominance();
    if (random_.percent(20)) add_pareto_front();
    if (random_.percent(25)) add_term_with_cases();
    if (random_.percent(20)) add_radius_join();
    if (random_.percent(25)) add_pair_readers();
    random_.percent(60) ? add_range_aggregate() : add_arithmetic_join();
    return s_.finish();
  }

 private:
  Term small() { return constant(Datum::integer(s_.key, random_.one_of({0, 1, 2, 3, 5, 40}))); }

  Term shifted(char letter) {
    Term term = s_.var(letter);
    while (is_integer(s_.key) && random_.percent(35)) {
      const Term other = random_.percent(90) ? small() : s_.some_node();
      const char* name = random_.one_of({"+", "+", "-", "-", "*"});
      term = call(name, s_.key, random_.percent(70) ? std::vector{term, other} : std::vector{other, term});
    }
    return term;
  }

  Term extreme(Term a, Term b) { return call(random_.one_of({"min", "max"}), s_.key, {std::move(a), std::move(b)}); }

  Literal relate(char inner, char outer, std::initializer_list<const char*> comparisons) {
    const char* name = random_.pick(comparisons);
    if (s_.key == Type::Float && random_.percent(20))
      return compare(call("-", s_.key, {s_.var(inner), s_.var(outer)}), name, s_.some_node());
    if ((s_.key == Type::Number || s_.key == Type::Float) && random_.percent(10))
      return compare(call("abs", s_.key, {call("-", s_.key, {shifted(inner), shifted(outer)})}), name,
                     s_.key == Type::Float ? s_.some_node() : small());
    if (is_numeric(s_.key) && random_.percent(10))
      return compare(extreme(shifted(inner), s_.some_node()), name, extreme(shifted(outer), s_.some_node()));
    if (is_integer(s_.key) && random_.percent(10))
      return compare(call("*", s_.key, {shifted(inner), shifted(outer)}), name, s_.some_node());
    if (is_integer(s_.key) && random_.percent(25))
      return compare(call(random_.one_of({"-", "-", "+"}), s_.key, {shifted(inner), shifted(outer)}), name, small());
    return compare(shifted(inner), name, shifted(outer));
  }

  // The successor, the rank, the running total and their relatives.
  void add_range_aggregate() {
    const Row weights = distinct_values(random_, random_.one_of({Type::Number, Type::Unsigned, Type::Float}), 6);
    const std::size_t table = s_.labelled_graph(weights);
    Body inner{s_.at(table, random_.one_of({"gtw", "gtw", "_tw", "htw", "ttw"}))};
    do inner.push_back(relate('t', 's', {"<", "<=", ">", ">="}));
    while (inner.size() < 4 && random_.percent(35));
    // A second column may be limited too, where nothing else ties it.
    if (random_.percent(35)) {
      inner[0] = s_.at(table, "htw");
      do inner.push_back(relate('h', random_.one_of({'g', 'g', 's'}), {"<", "<=", ">", ">="}));
      while (inner.size() < 6 && random_.percent(35));
    }
    const bool filters = random_.percent(15);
    if (filters) inner.push_back(s_.filter("ts"));
    if (random_.percent(30)) inner.push_back(s_.at(s_.graph(), random_.one_of({"tu", "ut", "gt"})));
    if (random_.percent(15)) inner.push_back(compare(s_.var('t'), "!=", s_.var('g')));
    Term term = random_.percent(50) ? s_.var('w', weights[0].type()) : shifted('t');
    // A filter may be an atom that binds s, which the target would then have for its own.
    if (!filters && term.type == s_.key && is_numeric(s_.key) && random_.percent(40))
      term = call(random_.one_of({"-", "-", "+", "*"}), s_.key,
                  random_.percent(50) ? std::vector{term, shifted('s')} : std::vector{shifted('s'), term});
    const char* sum = is_numeric(term.type) ? "sum" : "count";
    const char* function = random_.one_of({"count", "min", "max", sum, sum});
    if (function == std::string("sum") && random_.percent(40)) {
      function = "mean";
      if (is_integer(term.type)) term = call("to_float", Type::Float, {term});
    }
    const Literal outer = s_.at(random_.percent(70) ? table : s_.graph(), "gs");
    if (random_.percent(50)) {
      inner.push_back(outer);
      const Term folded = fold(function, function == std::string("count") ? s_.var('t') : term);
      return s_.rule(atom(s_.declare({s_.key, folded.type}), {s_.var(random_.one_of({'g', 's'})), folded}), inner);
    }
    if (function == std::string("count")) term = constant(Datum::number(1));
    s_.rule(s_.at(s_.declare({s_.key, s_.key, term.type}), "gsn"),
            {outer, aggregate(s_.var('n', term.type), function, term, inner)});
  }

  void add_rank_with_ties() {
    const std::size_t table = s_.graph();
    const Term better = s_.var('m', Type::Number);
    const Term tied = s_.var('n', Type::Number);
    const Term one = constant(Datum::number(1));
    s_.rule(s_.at(s_.declare(2), "gs"),
            {s_.at(table, "gs"),
             aggregate(better, "count", one, {s_.at(table, "gt"), compare(s_.var('t'), ">", s_.var('s'))}),
             aggregate(tied, "count", one, {s_.at(table, "hs"), compare(s_.var('h'), "<", s_.var('g'))}),
             compare(call(random_.one_of({"+", "+", "-"}), Type::Number, {better, tied}),
                     random_.one_of({"<", "<=", ">", "="}), constant(Datum::number(2)))});
  }

  // The pairs with no third value between them. Now and then the reader asks about pairs that the view does not cover.
  void add_nothing_between() {
    const std::size_t table = s_.graph();
    const bool is_keyed = random_.percent(50);
    const auto holds = [&](char letter) {
      const char key = is_keyed && random_.percent(90) ? 'g' : random_.one_of({'_', '_', '_', 'g'});
      return s_.at(random_.percent(90) ? table : s_.graph(), std::string{key, letter});
    };
    const char* below = random_.one_of({"<", "<", "<=", ">"});
    const auto ordered = [&](char low, char high) {
      return random_.percent(75) ? compare(s_.var(low), below, s_.var(high)) : relate(low, high, {"<", "<=", ">"});
    };
    const auto pairs = [&](char low, char high) { return Body{s_.at(table, "g"), holds(low), holds(high)}; };
    Body reader = pairs('s', 'u');
    if (random_.percent(80)) reader.push_back(ordered('s', 'u'));
    Body between = {holds('t'), ordered('s', 't'), ordered('t', 'u')};
    if (random_.percent(20)) between.push_back(s_.filter(random_.one_of({"t", "st", "tu", "u"})));
    if (random_.percent(25)) {
      const std::size_t less = s_.declare(3);
      s_.rule(s_.at(less, "gsu"), std::exchange(reader, {s_.at(less, "gsu")}));
      if (random_.percent(60)) between = {s_.at(less, "gst"), s_.at(less, "gtu")};
    }
    if (random_.percent(30)) {
      reader.push_back(aggregate(s_.var('n', Type::Number), "count", constant(Datum::number(1)), between));
      reader.push_back(compare(s_.var('n', Type::Number), "=", constant(Datum::number(0))));
    } else {
      const std::size_t view = s_.declare(3);
      s_.relation(view).report = Report::Nothing;
      std::ranges::move(pairs('s', 'u'), std::back_inserter(between));
      s_.rule(s_.at(view, "gsu"), between);
      reader.push_back(negation(s_.at(view, random_.one_of({"gsu", "gsu", "gsu", "gsu", "_su", "gus", "gss"}))));
    }
    if (random_.percent(70)) return s_.rule(s_.at(s_.declare(3), "gsu"), reader);
    s_.rule(atom(s_.declare({s_.key, Type::Number}), {s_.var('s'), fold("count", s_.var('u'))}), reader);
  }

  // Joins that only have to match, beyond one inequality or two.
  void add_witnesses() {
    Body body{s_.at(s_.graph(), "gs"), s_.at(s_.graph(), random_.one_of({"gt", "ht"})),
              relate('t', 's', {"<", "<=", ">"})};
    body.push_back(s_.at(s_.graph(), random_.one_of({"tu", "gu", "_u"})));
    if (random_.percent(60)) body.push_back(relate('u', random_.one_of({'t', 't', 's'}), {"<", "<=", ">"}));
    s_.rule(s_.at(s_.declare(2), "gs"), body);
  }

  // A row that another is beyond in two columns, as for a skyline.
  void add_dominance() {
    const std::size_t table = s_.graph();
    Body body{s_.at(table, "su"), s_.at(random_.percent(70) ? table : s_.graph(), "tv")};
    for (const auto& [inner, outer] : {std::pair{'t', 's'}, {'v', 'u'}}) {
      do body.push_back(relate(inner, outer, {"<", "<=", ">", ">="}));
      while (random_.percent(20));
    }
    if (random_.percent(20)) body.push_back(s_.filter(random_.one_of({"t", "v", "tv", "uv"})));
    s_.rule(s_.at(s_.declare(2), random_.one_of({"su", "su", "ss", "sv"})), body);
  }

  void add_pareto_front() {
    const std::size_t columns = random_.between(2, 3);
    const std::string worse = std::string("suw").substr(0, columns);
    const std::string better = std::string("tvx").substr(0, columns);
    const std::size_t front = s_.declare(columns);
    Body source{s_.at(s_.graph(), "su")};
    if (columns == 3) source.push_back(s_.at(s_.subset(10), "w"));
    s_.rule(s_.at(front, worse), source);
    Body body;
    for (std::size_t c = 0; c < columns; ++c) {
      body.push_back(random_.percent(80)
                         ? compare(s_.var(better[c]), random_.one_of({"<", "<=", "<=", ">="}), s_.var(worse[c]))
                         : relate(better[c], worse[c], {"<", "<=", "!="}));
    }
    s_.subsumption(s_.at(front, worse), s_.at(front, better), body);
  }

  // The nearest event, the sum of all gaps, and their relatives.
  void add_term_with_cases() {
    if (!is_numeric(s_.key)) return;
    Body body{s_.at(s_.graph(), "gs"), s_.at(s_.graph(), random_.one_of({"gt", "ht", "_t"}))};
    if (random_.percent(40)) body.push_back(compare(s_.var('t'), "!=", s_.var('s')));
    if (random_.percent(25)) body.push_back(relate('t', 's', {"<", "<=", ">"}));
    Term term = s_.key != Type::Unsigned && random_.percent(60)
                    ? call("abs", s_.key, {call("-", s_.key, {shifted('t'), shifted('s')})})
                    : extreme(shifted('t'), shifted('s'));
    if (random_.percent(25)) term = call(random_.one_of({"+", "-", "*"}), s_.key, {term, shifted('s')});
    std::vector<Term> head{fold(random_.one_of({"min", "max", "sum"}), term)};
    if (random_.percent(70)) head.insert(head.begin(), s_.var(random_.one_of({'g', 's'})));
    s_.rule(atom(s_.declare(head.size()), head), body);
  }

  void add_radius_join() {
    if (!is_numeric(s_.key)) return;
    Body body{s_.at(s_.graph(), "su"), s_.at(s_.graph(), "tv")};
    const auto part = [&](char a, char b, char name) {
      Term gap = call("-", s_.key, {shifted(a), s_.var(b)});
      if (random_.percent(30)) body.push_back(compare(s_.var(name), "=", std::exchange(gap, s_.var(name))));
      if (random_.percent(10)) return gap;
      return random_.percent(50) ? call("abs", s_.key, {gap}) : call("*", s_.key, {gap, gap});
    };
    const Term across = part('s', 't', 'x');
    Term distance = call(random_.percent(90) ? "+" : "-", s_.key, {across, part('u', 'v', 'y')});
    if (s_.key == Type::Float && random_.percent(40)) distance = call("sqrt", s_.key, {distance});
    body.push_back(compare(distance, random_.one_of({"<", "<="}), s_.key == Type::Float ? s_.some_node() : small()));
    s_.rule(atom(s_.declare(2), {s_.var('s'), random_.percent(50) ? s_.var('v') : fold("max", s_.var('t'))}), body);
  }

  void add_pair_readers() {
    const std::size_t table = s_.graph();
    const std::size_t less = s_.declare(3);
    s_.relation(less).report = Report::Nothing;
    s_.rule(s_.at(less, "gst"),
            {s_.at(table, "gs"), s_.at(table, random_.one_of({"gt", "gt", "_t"})), relate('t', 's', {"<", "<=", ">"})});
    if (random_.percent(50))
      s_.rule(s_.at(s_.declare(2), "gs"),
              {s_.at(table, "gs"), negation(s_.at(less, random_.one_of({"gs_", "__s", "___"})))});
    if (random_.percent(30)) s_.rule(s_.at(s_.declare(2), "gt"), {s_.at(less, random_.one_of({"g_t", "ggt"}))});
    const Term folded = fold(random_.one_of({"count", "min", "max"}), s_.var('t'));
    s_.rule(atom(s_.declare({s_.key, folded.type}), {s_.var('s'), folded}), {s_.at(less, "gst")});
  }

  // Intervals that overlap, or of which one holds the other or a point.
  void add_interval_join() {
    const bool holds = random_.percent(30);
    const auto below = [&] { return random_.one_of({"<", "<="}); };
    const Term end =
        is_integer(s_.key) && random_.percent(30) ? call("+", s_.key, {s_.var('l'), s_.var('h')}) : shifted('h');
    const Term first = shifted(holds ? 'a' : 'b');
    const Term last = random_.percent(40) ? first : shifted(holds ? 'b' : 'a');
    Body body{s_.at(s_.graph(), "ab"), s_.at(s_.graph(), "lh")};
    if (is_numeric(s_.key) && random_.percent(25)) {
      body.push_back(compare(call("max", s_.key, {s_.var('l'), last}), below(), call("min", s_.key, {first, end})));
    } else {
      body.insert(body.end(), {compare(s_.var('l'), below(), first), compare(last, below(), end)});
    }
    if (random_.percent(50)) return s_.rule(s_.at(s_.declare(2), "al"), body);
    s_.rule(atom(s_.declare({s_.key, Type::Number}), {s_.var('a'), fold("count", s_.var('l'))}), body);
  }

  void add_arithmetic_join() {
    Body body{s_.at(s_.graph(), "gs"), s_.at(s_.graph(), random_.one_of({"gt", "ht", "th"}))};
    body.push_back(relate('t', 's', {"=", "=", "<", "<=", ">="}));
    if (body.back().name != "=") body.push_back(relate('t', 's', {"<", "<=", ">", ">="}));
    const std::size_t result = s_.declare(2);
    s_.rule(s_.at(result, "st"), body);
    s_.add_readers(result);
  }

  Random& random_;
  Sketch s_;
};

}  // namespace

Program order_program(Random& random, std::size_t nodes) { return OrderMaker(random, nodes).make(); }

}  // namespace oracle
