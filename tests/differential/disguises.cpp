// Recursions that the engine turns into a closure or a search, and near misses. Each function returns the relation that
// others may read.
#include "tests/differential/programs.hpp"
#include "tests/differential/sketch.hpp"
#include "tests/differential/values.hpp"

namespace oracle {
namespace {

Row small_weights(Random& random) {
  const Type type = random.one_of({Type::Number, Type::Number, Type::Unsigned, Type::Float});
  Row weights;
  for (std::uint64_t w = random.below(2); w < 9; ++w)
    weights.push_back(type == Type::Float ? Datum::real(static_cast<double>(w) / 10) : Datum::integer(type, w));
  return weights;
}

// From the value d and the weight w: distances, probabilities, bottlenecks, arrival times and plain labels.
Term next_value(Sketch& s, Type type, bool is_max, Body& body) {
  Term read = s.var('d', type);
  Term weight = s.var('w', type);
  const char* limit = is_max ? s.random.one_of({">", ">="}) : s.random.one_of({"<", "<="});
  if (s.random.percent(20)) body.push_back(compare(read, limit, weight));
  switch (s.random.below(6)) {
    case 0: return {read};
    case 1: return call(s.random.percent(85) == is_max ? "min" : "max", type, {read, weight});
    case 2: body.push_back(compare(read, limit, weight)); return {weight};
    default:
      return call(!is_max ? "+" : type == Type::Float ? s.random.one_of({"-", "*", "*"}) : "-", type, {read, weight});
  }
}

std::size_t best_labels(Sketch& s) {
  const Row weights = small_weights(s.random);
  const Type type = weights[0].type();
  const bool is_max = s.random.percent(30);
  const std::size_t best = s.declare({s.key, s.key, type});
  const Term source = s.random.percent(60) ? s.var('x') : s.some_node();
  s.rule(atom(best, {source, s.var('x'), constant(s.random.pick(weights))}),
         {s.at(s.subset(s.random.one_of({0, 30})), "x")});
  const std::size_t road = s.labelled_graph(weights);
  do {
    Body body{s.at(best, "xyd"), s.at(road, s.random.one_of({"yzw", "zyw"}))};
    const Term value = next_value(s, type, is_max, body);
    s.filtered_rule(atom(best, {s.var('x'), s.var('z'), fold(is_max ? "max" : "min", value)}), body, "xyz", 15);
  } while (s.random.percent(25));
  return best;
}

// Best paths that are joined end to end, or longest ones over edges that ascend.
std::size_t joined_paths(Sketch& s) {
  const Row weights = small_weights(s.random);
  const Type type = weights[0].type();
  const bool is_acyclic = s.random.percent(50);
  const char* how = is_acyclic && s.random.percent(70) ? "max" : "min";
  const std::size_t best = s.declare({s.key, s.key, type});
  const auto road = [&, table = s.labelled_graph(weights)](const std::string& letters) {
    Body body{s.at(table, letters)};
    if (is_acyclic) body.push_back(compare(s.var(letters[0]), "<", s.var(letters[1])));
    return body;
  };
  s.rule(atom(best, {s.var('x'), s.var('y'), fold(how, s.var('w', type))}), road("xyw"));
  Body body = is_acyclic && s.random.percent(60)
                  ? road("yzw")
                  : Body{s.at(best, is_acyclic ? "yzw" : s.random.one_of({"yzw", "yzw", "zyw"}))};
  body.insert(s.random.percent(50) ? body.begin() : body.end(), s.at(best, "xyd"));
  const Term value = call(s.random.one_of({"+", "+", "+", "max"}), type, {s.var('d', type), s.var('w', type)});
  s.filtered_rule(atom(best, {s.var('x'), s.var('z'), fold(how, value)}), body, "xyz", 15);
  return best;
}

// Each node keeps the rows with its best value, which carry the parent or the source.
std::size_t best_with_witness(Sketch& s) {
  const Row weights = small_weights(s.random);
  const Type type = weights[0].type();
  const bool is_max = s.random.percent(25);
  const std::size_t best = s.declare({s.key, s.key, type});
  s.rule(atom(best, {s.var('x'), s.var('x'), constant(s.random.pick(weights))}), {s.at(s.subset(8), "x")});
  Body body{s.at(best, "ypd"), s.at(s.labelled_graph(weights), "yzw")};
  const Term value = next_value(s, type, is_max, body);
  s.filtered_rule(atom(best, {s.var('z'), s.var(s.random.one_of({'y', 'p'})), value}), body, "pyz", 15);
  s.subsumption(s.at(best, "ypd"), s.at(best, "yqe"),
                {compare(s.var('e', type), is_max ? ">" : "<", s.var('d', type))});
  if (s.random.percent(25)) s.subsumption(s.at(best, "ypd"), s.at(best, "yqd"), {compare(s.var('q'), "<", s.var('p'))});
  return best;
}

std::size_t closure_through_copies(Sketch& s) {
  const std::size_t path = s.declare(2);
  const std::size_t copy = s.declare(2);
  const auto either = [&] { return s.random.one_of({path, copy}); };
  s.rule(s.at(either(), "xy"), {s.at(s.graph(), "xy")});
  s.filtered_rule(s.at(copy, "xy"), {s.at(path, s.random.one_of({"xy", "xy", "yx"}))}, "xy", 10);
  if (s.random.percent(30)) s.rule(s.at(path, "xy"), {s.at(copy, s.random.one_of({"xy", "yx"}))});
  s.rule(s.at(path, "xz"), {s.at(copy, "xy"), s.at(s.random.percent(70) ? either() : s.graph(), "yz")});
  if (s.random.percent(50)) s.relation(copy).report = Report::Nothing;
  return path;
}

// The in and out sets of a dataflow analysis.
std::size_t gen_and_kill(Sketch& s) {
  const std::size_t in = s.declare(2);
  const std::size_t out = s.declare(2);
  s.rule(s.at(s.random.one_of({in, out, out}), "xd"), {s.at(s.graph(), "xd"), s.at(s.subset(40), "d")});
  if (s.random.percent(25)) s.relation(out).facts = s.relation(s.graph()).facts;
  Body kept{s.at(in, s.random.one_of({"xd", "xd", "xd", "dx"}))};
  if (s.random.percent(70)) kept.push_back(negation(s.at(s.graph(), s.random.one_of({"xd", "dx", "x_"}))));
  s.filtered_rule(s.at(out, "xd"), kept, "xd", 40);
  do {
    const char* read = s.random.one_of({"xd", "xd", "xd", "xd", "xx", "x_"});
    s.filtered_rule(s.at(in, read[1] == 'd' ? "yd" : "yx"),
                    {s.at(s.random.percent(90) ? out : in, read), s.at(s.graph(), "xy")}, "xy", 20);
  } while (s.random.percent(30));
  if (s.random.percent(50)) s.relation(out).report = Report::Nothing;
  return in;
}

std::size_t symmetric_closure(Sketch& s) {
  const std::size_t path = s.declare(2);
  s.filtered_rule(s.at(path, "xy"), {s.at(s.graph(), "xy"), s.at(s.subset(40), "x")}, "xy", 20);
  if (s.random.percent(30)) s.relation(path).facts = s.relation(s.graph()).facts;
  s.filtered_rule(s.at(path, "yx"), {s.at(path, "xy")}, "xy", 20);
  s.filtered_rule(s.at(path, "xz"), {s.at(path, "xy"), s.at(s.random.percent(80) ? path : s.graph(), "yz")}, "xyz", 20);
  return path;
}

std::size_t closure_in_triples(Sketch& s) {
  const Row predicates = distinct_values(s.random, Type::Symbol, 3);
  const std::size_t triple = s.labelled_graph(predicates);
  const auto with = [&](const char* ends, std::size_t predicate) {
    Literal result = s.at(triple, ends);
    result.terms[2] = constant(predicates[predicate]);
    return result;
  };
  s.rule(with("xz", 0), {with("xy", 0), with("yz", 0)});
  if (s.random.percent(60)) s.rule(with("xz", 1), {with("xy", 1), with("yz", 0)});
  if (s.random.percent(25)) s.rule(with("yx", s.random.below(3)), {with("xy", 2)});
  if (s.random.percent(25)) s.rule(s.at(triple, "xzp"), {s.at(triple, "xyp"), with("yz", 2)});
  return triple;
}

// A relation that is closed under a transitive one, which it feeds.
std::size_t closed_under_paths(Sketch& s) {
  const std::size_t path = s.declare(2);
  const std::size_t closed = s.declare(2);
  s.rule(s.at(path, "xy"), {s.at(s.graph(), "xy")});
  s.rule(s.at(path, "xz"), {s.at(path, "xy"), s.at(path, "yz")});
  s.rule(s.at(path, s.random.one_of({"xy", "yx"})), {s.at(closed, "xy"), s.at(s.subset(10), "y")});
  s.rule(s.at(closed, "xx"), {s.at(s.subset(20), "x")});
  s.filtered_rule(s.at(closed, s.random.one_of({"xz", "xz", "xz", "zx", "yz"})),
                  {s.at(closed, "xy"), s.at(path, s.random.one_of({"yz", "zy"}))}, "xyz", 40);
  if (s.random.percent(50)) s.relation(path).report = Report::Nothing;
  return closed;
}

// A transitive relation with further rules that read it, as the grammars of context-free reachability have.
std::size_t context_free_paths(Sketch& s) {
  const std::size_t path = s.declare(2);
  s.rule(s.at(path, "xy"), {s.at(s.graph(), "xy"), s.at(s.subset(25), "x")});
  s.rule(s.at(path, "xz"), {s.at(path, "xy"), s.at(path, "yz")});
  do {
    const auto edge = [&](const std::string& ends) { return s.at(s.random.percent(10) ? path : s.graph(), ends); };
    const auto add = [&](const char* head, Body body) {
      body.push_back(s.at(s.subset(30), "y"));
      s.filtered_rule(s.at(path, head), body, "xyz", 25);
    };
    switch (s.random.below(3)) {
      case 0: add(s.random.one_of({"xz", "xz", "zx", "xx"}), {s.at(path, "xy"), edge("yz")}); break;
      case 1: add("xz", {edge("xy"), s.at(path, s.random.one_of({"yz", "yz", "zy"}))}); break;
      default: add("xz", {edge("xy"), s.at(path, "yw"), edge("wz")});
    }
  } while (s.random.percent(55));
  if (s.random.percent(70)) return path;
  const std::size_t reached = s.declare(1);
  s.rule(s.at(reached, "x"), {s.at(s.subset(5), "x")});
  s.rule(s.at(reached, "z"), {s.at(reached, "y"), s.at(path, "yz")});
  s.rule(s.at(path, "xx"), {s.at(reached, "x")});
  return path;
}

std::size_t rules_with_a_common_join(Sketch& s) {
  const std::size_t reached = s.declare(1);
  const std::size_t calls = s.declare(2);
  const Body common{s.at(reached, "a"), s.at(s.graph(), "ab"), s.at(s.graph(), "bc")};
  s.rule(s.at(reached, "a"), {s.at(s.subset(20), "a")});
  s.filtered_rule(s.at(calls, "ac"), common, "abc", 15);
  s.filtered_rule(s.at(reached, s.random.one_of({"c", "c", "b"})), common, "abc", 25);
  Body longer = common;
  longer.push_back(s.at(s.graph(), s.random.one_of({"cd", "bd"})));
  s.filtered_rule(s.at(s.random.percent(50) ? calls : s.declare(2), "ad"), longer, "acd", 25);
  return calls;
}

// The closure's nodes are made by arithmetic.
std::size_t closure_of_computed_nodes(Sketch& s) {
  const std::size_t step = s.declare(2);
  const std::size_t path = s.declare(2);
  const auto computed = [&](char letter, const char* extreme) {
    if (!is_integer(s.key)) return is_numeric(s.key) ? call(extreme, s.key, {s.var('x'), s.var('y')}) : s.var(letter);
    return call("*", s.key, {s.var(letter), constant(Datum::integer(s.key, 4096))});
  };
  s.rule(atom(step, {computed('x', "min"), computed('y', "max")}), {s.at(s.graph(), "xy")});
  s.rule(s.at(path, "xy"), {s.at(step, "xy")});
  s.filtered_rule(s.at(path, "xz"), {s.at(path, "xy"), s.at(step, "yz")}, "xyz", 25);
  return path;
}

// Paths that may be empty, begin at some nodes only, and go along the edges or against them.
std::size_t reflexive_closure(Sketch& s) {
  const std::size_t path = s.declare(2);
  const std::size_t edge = s.graph();
  const bool begins_with_steps = s.random.percent(50);
  if (!begins_with_steps || s.random.percent(50))
    s.rule(s.at(path, "xx"), {s.at(s.subset(s.random.one_of({10, 100})), "x")});
  const bool is_left = s.random.percent(50);
  do {
    const std::size_t table = s.random.percent(70) ? edge : s.graph();
    const auto step = [&, is_turned = s.random.percent(30)](char from, char to) {
      return s.at(table, is_turned ? std::string{to, from} : std::string{from, to});
    };
    if (s.random.percent(begins_with_steps ? 90 : 10)) s.rule(s.at(path, "xz"), {step('x', 'z')});
    s.rule(s.at(path, "xz"), is_left == s.random.percent(90) ? Body{s.at(path, "xy"), step('y', 'z')}
                                                             : Body{step('x', 'y'), s.at(path, "yz")});
  } while (s.random.percent(40));
  return path;
}

// The pairs that share a neighbour, or the least of their neighbours.
std::size_t siblings(Sketch& s) {
  std::size_t group = s.graph();
  if (s.random.percent(50)) {
    const Literal edge = s.at(group, "xk");
    group = s.declare(2);
    s.rule(atom(group, {s.var('x'), fold("min", s.var('k'))}), {edge});
  }
  const std::size_t same = s.declare(2);
  s.filtered_rule(s.at(same, "xy"), {s.at(group, "xk"), s.at(group, "yk")}, "xy", 30);
  return same;
}

}  // namespace

Program disguised_program(Random& random, std::size_t nodes) {
  Sketch sketch(random, nodes);
  const auto make = random.one_of({best_labels,
                                   best_labels,
                                   joined_paths,
                                   joined_paths,
                                   best_with_witness,
                                   best_with_witness,
                                   closure_through_copies,
                                   closure_in_triples,
                                   closed_under_paths,
                                   rules_with_a_common_join,
                                   closure_of_computed_nodes,
                                   symmetric_closure,
                                   reflexive_closure,
                                   reflexive_closure,
                                   reflexive_closure,
                                   siblings,
                                   context_free_paths,
                                   context_free_paths,
                                   gen_and_kill,
                                   gen_and_kill});
  sketch.add_readers(make(sketch));
  return sketch.finish();
}

}  // namespace oracle
