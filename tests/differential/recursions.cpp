// Well-known recursive programs other than the plain closure. Each function returns the relation that others may read.
#include "tests/differential/programs.hpp"
#include "tests/differential/sketch.hpp"

namespace oracle {
namespace {

Term number_variable(Sketch& s, char letter) { return s.var(letter, Type::Number); }
Term plus(const Term& left, const Term& right) { return call("+", left.type, {left, right}); }

std::size_t same_generation(Sketch& s) {
  const std::size_t up = s.graph();
  const std::size_t down = s.random.percent(70) ? up : s.graph();
  const std::size_t same = s.declare(2);
  if (s.random.percent(70)) {
    s.rule(s.at(same, "xy"), {s.at(up, "px"), s.at(down, "py"), compare(s.var('x'), "!=", s.var('y'))});
  } else {
    s.rule(s.at(same, "xx"), {s.at(s.subset(20), "x")});
  }
  s.filtered_rule(s.at(same, "xy"), {s.at(up, "ax"), s.at(same, s.random.percent(80) ? "ab" : "ba"), s.at(down, "by")},
                  "abxy", 25);
  return same;
}

std::size_t alias_analysis(Sketch& s) {
  const std::size_t assign = s.graph();
  const std::size_t dereference = s.graph();
  const std::size_t flow = s.declare(2);
  const std::size_t memory = s.declare(2);
  const std::size_t value = s.declare(2);
  for (const char* side : {"v_", "_v"}) {
    s.rule(s.at(flow, "vv"), {s.at(assign, side)});
    s.rule(s.at(memory, "vv"), {s.at(assign, side)});
  }
  s.rule(s.at(flow, "ab"), {s.at(assign, "ab")});
  s.rule(s.at(flow, "ac"), {s.at(assign, "ab"), s.at(memory, "bc")});
  s.filtered_rule(s.at(flow, "ac"), {s.at(flow, "ab"), s.at(flow, "bc")}, "abc", 15);
  s.rule(s.at(value, "ab"), {s.at(flow, "sa"), s.at(flow, "sb")});
  s.filtered_rule(s.at(value, "ab"), {s.at(flow, "sa"), s.at(memory, "st"), s.at(flow, "tb")}, "abst", 15);
  s.filtered_rule(s.at(memory, "ab"), {s.at(dereference, "pa"), s.at(value, "pq"), s.at(dereference, "qb")}, "abpq",
                  15);
  return value;
}

std::size_t points_to(Sketch& s) {
  const std::size_t assign = s.graph();
  const std::size_t points = s.declare(2);
  s.rule(s.at(points, "xo"), {s.at(s.graph(), "xo"), s.at(s.subset(15), "o")});
  s.rule(s.at(points, "yo"), {s.at(assign, "xy"), s.at(points, "xo")});
  s.rule(s.at(points, "xo"), {s.at(s.graph(), "xp"), s.at(points, "pq"), s.at(points, "qo")});
  s.rule(s.at(points, "qo"), {s.at(s.graph(), "px"), s.at(points, "pq"), s.at(points, "xo")});
  return points;
}

std::size_t reachable(Sketch& s) {
  const std::size_t edge = s.graph();
  const std::size_t reached = s.declare(1);
  s.rule(s.at(reached, "x"), {s.at(s.subset(s.random.one_of({0, 5})), "x")});
  s.filtered_rule(s.at(reached, "y"), {s.at(reached, "x"), s.at(edge, "xy")}, "xy", 40);
  return reached;
}

std::size_t odd_and_even_paths(Sketch& s) {
  const std::size_t edge = s.graph();
  const std::size_t odd = s.declare(2);
  const std::size_t even = s.declare(2);
  s.rule(s.at(odd, "xy"), {s.at(edge, "xy")});
  s.filtered_rule(s.at(even, "xz"), {s.at(odd, "xy"), s.at(edge, "yz")}, "xyz", 30);
  s.rule(s.at(odd, "xz"), s.random.percent(70) ? Body{s.at(even, "xy"), s.at(s.graph(), "yz")}
                                               : Body{s.at(edge, "xy"), s.at(even, "yz")});
  return even;
}

std::size_t paths_with_length(Sketch& s) {
  const std::size_t edge = s.graph();
  const std::size_t path = s.declare({s.key, s.key, Type::Number});
  const Term length = number_variable(s, 'n');
  const Term one = constant(Datum::number(1));
  const Term bound = constant(Datum::integer(Type::Number, s.random.between(2, 5)));
  const bool wraps = s.random.percent(40);
  s.rule(atom(path, {s.var('x'), s.var('y'), one}), {s.at(edge, "xy")});
  s.rule(atom(path, {s.var('x'), s.var('z'),
                     wraps ? call("%", Type::Number, {plus(length, one), bound}) : plus(length, one)}),
         {s.at(path, "xyn"), s.at(edge, "yz"), compare(length, "<", bound)});
  if (s.random.percent(40)) s.filtered_rule(s.at(path, "xzn"), {s.at(path, "xyn"), s.at(s.graph(), "yz")}, "xyz", 40);
  if (s.random.percent(20)) s.rule(atom(path, {s.var('x'), s.var('z'), one}), {s.at(path, "xy_"), s.at(edge, "zy")});
  return path;
}

// An edge joins once it closes a triangle with edges that have joined.
std::size_t growing_triangles(Sketch& s) {
  const std::size_t edge = s.symmetric_graph();
  const std::size_t joined = s.declare(2);
  s.rule(s.at(joined, "xy"), {s.at(edge, "xy"), s.at(s.subset(30), "x")});
  s.rule(s.at(joined, "yz"), {s.at(joined, "xy"), s.at(s.random.one_of({edge, joined}), "xz"), s.at(edge, "yz")});
  return joined;
}

std::size_t shortest_paths(Sketch& s) {
  const bool real = s.random.percent(30);
  Row lengths;
  for (int length = 0; length < 9; ++length)
    lengths.push_back(real ? Datum::real(length / 10.0) : Datum::number(length));
  const Type type = lengths[0].type();
  const std::size_t road = s.labelled_graph(lengths);
  const std::size_t distance = s.declare({s.key, s.key, type});
  const Term total = plus(s.var('d', type), s.var('w', type));
  const bool by_subsumption = s.random.percent(35);
  s.rule(atom(distance, {s.var('x'), s.var('x'), constant(lengths[0])}),
         {s.at(s.subset(s.random.one_of({0, 10})), "x")});
  s.filtered_rule(atom(distance, {s.var('x'), s.var('z'), by_subsumption ? total : fold("min", total)}),
                  {s.at(distance, "xyd"), s.at(road, "yzw")}, "xyz", 25);
  if (by_subsumption) {
    s.subsumption(s.at(distance, "xyd"), s.at(distance, "xye"),
                  {compare(s.var('e', type), s.random.one_of({"<", "<="}), s.var('d', type))});
  }
  return distance;
}

std::size_t component_labels(Sketch& s) {
  const std::size_t edge = s.random.percent(60) ? s.symmetric_graph() : s.graph();
  const std::size_t label = s.declare(2);
  const char* function = s.random.one_of({"min", "max"});
  s.rule(s.at(label, "xx"), {s.at(edge, "x_")});
  s.filtered_rule(atom(label, {s.var('y'), fold(function, s.var('l'))}), {s.at(label, "xl"), s.at(edge, "xy")}, "xyl",
                  25);
  return label;
}

// Its body is cut several times, and each part is kept from round to round.
std::size_t long_walks(Sketch& s) {
  const std::size_t reached = s.declare(2);
  s.rule(s.at(reached, "ab"), {s.at(s.subset(10), "a"), s.at(s.graph(), "ab")});
  Body body{s.at(reached, "ab")};
  std::string letters = "ab";
  for (const char next : std::string_view("cdef").substr(0, s.random.between(3, 4))) {
    const char known = s.random.percent(70) ? letters.back() : s.random.pick(letters);
    body.push_back(s.at(s.graph(), std::string{known, next}));
    letters += next;
  }
  s.filtered_rule(s.at(reached, std::string{s.random.pick(letters), letters.back()}), body, letters, 60);
  return reached;
}

std::size_t congruence(Sketch& s) {
  const std::size_t edge = s.graph();
  const std::size_t equal = s.declare(2);
  s.relation(equal).equivalence = true;
  s.rule(s.at(equal, "xy"), {s.at(edge, "xy"), s.at(s.subset(20), "y")});
  if (s.random.percent(50)) {
    s.filtered_rule(s.at(equal, "xy"), {s.at(equal, "ab"), s.at(edge, "xa"), s.at(edge, "yb"), s.at(s.subset(30), "x")},
                    "xyab", 30);
  }
  if (s.random.percent(50)) {
    Body shared_key{s.at(edge, "xk"), s.at(s.graph(), s.random.one_of({"yk", "ky"})), s.at(s.subset(15), "k")};
    if (s.random.percent(50)) shared_key.push_back(compare(s.var('x'), s.random.one_of({"!=", "!=", "<"}), s.var('y')));
    s.filtered_rule(s.at(equal, "xy"), shared_key, "xyk", 30);
  }
  return equal;
}

// A load joins two relations of the recursion. Beside it may be a choice, or a best value that loses rows.
std::size_t field_points_to(Sketch& s) {
  const Row fields{Datum::number(0), Datum::number(1), Datum::number(2)};
  const std::size_t points = s.declare(2);
  const std::size_t holds = s.declare({s.key, s.key, Type::Number});
  const std::size_t live = s.declare(1);
  const Term field = number_variable(s, 'f');
  s.rule(s.at(points, "xo"), {s.at(s.graph(), "xo"), s.at(s.subset(15), "o")});
  s.rule(s.at(points, "yo"), {s.at(s.graph(), "xy"), s.at(points, "xo"), s.at(s.subset(50), "y")});
  s.rule(s.at(live, "x"), {s.at(points, s.random.one_of({"x_", "_x"}))});
  s.rule(atom(holds, {s.var('q'), s.var('o'), s.random.percent(15) ? fold("min", field) : field}),
         {s.at(s.labelled_graph(fields), "pxf"), s.at(points, "pq"), s.at(points, "xo")});
  Body load{s.at(s.labelled_graph(fields), "xpf"), s.at(points, "pq"),
            s.random.percent(70) ? s.at(holds, "qof") : s.at(points, "qo")};
  if (s.random.percent(40)) load.push_back(s.at(live, s.random.one_of({"x", "x", "p", "q", "o"})));
  if (s.random.percent(25)) load.push_back(negation(s.at(s.graph(), s.random.one_of({"xq", "po", "x_", "qo"}))));
  s.filtered_rule(s.at(points, s.random.one_of({"xo", "xo", "ox"})), load, "xpqo", 40);
  if (s.random.percent(20)) {
    const std::size_t chosen = s.declare(2);
    s.relation(chosen).choice_domains = {{0}};
    s.rule(s.at(chosen, "xo"), {s.at(points, "xo")});
    s.rule(s.at(points, "ox"), {s.at(chosen, "xo")});
  }
  return points;
}

}  // namespace

Program load_program(Random& random, std::size_t nodes) {
  Sketch sketch(random, nodes);
  sketch.add_readers(field_points_to(sketch));
  return sketch.finish();
}

Program recursion_program(Random& random, std::size_t nodes) {
  Sketch sketch(random, nodes);
  const auto make = random.one_of({same_generation, same_generation, same_generation, alias_analysis, alias_analysis,
                                   points_to, reachable, odd_and_even_paths, paths_with_length, growing_triangles,
                                   shortest_paths, shortest_paths, component_labels, congruence, congruence,
                                   paths_with_length, long_walks, long_walks});
  sketch.add_readers(make(sketch));
  return sketch.finish();
}

}  // namespace oracle
