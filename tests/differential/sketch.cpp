// Inputs, atoms, filters, and the rules that read a result.
#include "tests/differential/sketch.hpp"

#include <set>
#include "tests/differential/values.hpp"
#include "tests/differential/variants.hpp"

namespace oracle {

Sketch::Sketch(Random& source, std::size_t nodes)
    : random(source),
      key(source.one_of({Type::Number, Type::Number, Type::Number, Type::Number, Type::Unsigned, Type::Unsigned,
                         Type::Symbol, Type::Symbol, Type::Float})),
      nodes_(distinct_values(source, key, nodes)),
      shared_(random_graph(source, nodes)) {
  if (random.percent(60)) random.shuffle(nodes_);
  shared_.emplace_back(0, nodes - 1);
}

std::size_t Sketch::declare(std::vector<Type> columns) {
  program_.relations.push_back(
      {.name = "r" + std::to_string(program_.relations.size()), .columns = std::move(columns)});
  return program_.relations.size() - 1;
}

std::size_t Sketch::input(std::vector<Type> columns, std::vector<Row> facts) {
  const std::size_t index = declare(std::move(columns));
  relation(index).facts = std::move(facts);
  relation(index).report = Report::Nothing;
  return index;
}

std::vector<Row> Sketch::edge_rows() {
  std::vector<Row> rows;
  const auto add = [&](const Edges& edges, std::size_t percent) {
    for (const auto& [from, to] : edges) {
      if (random.percent(percent)) rows.push_back({nodes_[from], nodes_[to]});
    }
  };
  const bool is_first = program_.relations.empty();
  add(shared_, is_first ? 100 : random.one_of({30, 70, 90}));
  if (!is_first) add(random_graph(random, nodes_.size()), random.one_of({0, 5, 20}));
  return rows;
}

std::size_t Sketch::graph() { return input({key, key}, edge_rows()); }

std::size_t Sketch::symmetric_graph() {
  std::vector<Row> rows = edge_rows();
  for (std::size_t i = rows.size(); i > 0; --i) rows.push_back({rows[i - 1][1], rows[i - 1][0]});
  return input({key, key}, std::move(rows));
}

std::size_t Sketch::subset(std::size_t percent) {
  std::vector<Row> rows = {{some_node().constant}};
  for (const Datum& node : nodes_) {
    if (random.percent(percent)) rows.push_back({node});
  }
  return input({key}, std::move(rows));
}

std::size_t Sketch::labelled_graph(const Row& labels, bool is_simple) {
  std::vector<Row> rows = edge_rows();
  if (std::set<Row> seen; is_simple) std::erase_if(rows, [&](const Row& row) { return !seen.insert(row).second; });
  for (Row& row : rows) row.push_back(random.pick(labels));
  return input({key, key, labels[0].type()}, std::move(rows));
}

Literal Sketch::at(std::size_t index, std::string_view letters) {
  Literal result = atom(index, {});
  for (const Type type : relation(index).columns) {
    const char letter = result.terms.size() < letters.size() ? letters[result.terms.size()] : '_';
    result.terms.push_back(letter == '_' ? wildcard(next_wildcard_++, type) : var(letter, type));
  }
  return result;
}

Literal Sketch::filter(std::string_view letters) {
  std::string two(letters);
  random.shuffle(two);
  const Term first = var(two[0]);
  const bool has_pair = two.size() > 1 && random.percent(55);
  const Term second = has_pair ? var(two[1]) : some_node();
  if (random.percent(50)) return compare(first, random.one_of({"!=", "!=", "<", "<", "<=", ">", ">="}), second);
  if (is_integer(key) && random.percent(25)) {
    const Term mixed = call(random.one_of({"+", "bxor"}), key, {first, second});
    return compare(call("%", key, {mixed, constant(Datum::integer(key, 5))}), "!=", constant(Datum::integer(key, 0)));
  }
  if (has_pair) return negation(at(graph(), two));
  return random.percent(50) ? negation(at(subset(10), two)) : at(subset(85), two);
}

void Sketch::filtered_rule(Literal head, Body body, std::string_view letters, std::size_t percent) {
  for (int more = 2; more > 0 && random.percent(percent); --more) body.push_back(filter(letters));
  rule(std::move(head), std::move(body));
}

void Sketch::subsumption(Literal worse, Literal better, Body body) {
  program_.rules.push_back({{std::move(worse), std::move(better)}, std::move(body), true});
}

void Sketch::add_readers(std::size_t result) {
  const std::size_t readers = random.one_of({0, 1, 1, 2, 3});
  for (std::size_t count = 0; count < readers; ++count) add_reader(result);
  relation(result).report = random.one_of({Report::Rows, Report::Rows, readers == 0 ? Report::Rows : Report::Nothing,
                                           readers == 0 ? Report::Rows : Report::Size});
}

void Sketch::add_reader(std::size_t result) {
  const std::vector<Type> columns = relation(result).columns;
  const bool has_pairs = columns.size() > 1 && columns[1] == key;
  const std::string pair = has_pairs ? random.one_of({"xy", "yx"}) : "x";
  const std::string single = has_pairs ? random.one_of({"x", "_x"}) : "x";
  if (has_pairs && random.percent(35)) return add_word_reader(result);
  if (has_pairs && random.percent(25)) return add_end_reader(result);
  if (has_pairs && random.percent(15)) return add_double_reader(result);
  if (has_pairs && random.percent(30)) return add_weighted_reader(result);
  if (has_pairs && random.percent(25)) return add_labelled_reader(result);
  switch (random.below(has_pairs ? 13 : 4)) {
    case 0: return rule(at(declare(1), "x"), {at(result, single)});
    case 1: return rule(at(declare(1), "x"), {at(subset(60), "x"), negation(at(result, single))});
    case 2: return rule(atom(declare({key, Type::Number}), {var('x'), fold("count", var('x'))}), {at(result, single)});
    case 3: {
      const Term count = var('n', Type::Number);
      const Literal counted = aggregate(count, "count", constant(Datum::number(1)), {at(result, single)});
      return rule(at(declare({key, Type::Number}), "xn"), {at(subset(40), "x"), counted});
    }
    case 4: return rule(at(declare(2), "xy"), {at(subset(10), "x"), at(result, pair)});
    case 5: return rule(at(declare(1), "y"), {at(result, pair), compare(var('x'), "=", some_node())});
    case 6: return rule(at(declare(2), "xy"), {at(graph(), "xy"), negation(at(result, pair))});
    case 7: return rule(at(declare(2), "xy"), {at(result, "xy"), at(result, random.one_of({"yx", "xx", "yy"}))});
    case 8: return filtered_rule(at(declare(2), "xz"), {at(result, pair), at(graph(), "yz")}, "xyz", 40);
    case 9: {
      const bool goes_on = random.percent(50);
      const Literal head = atom(declare(2), {var('x'), fold(random.one_of({"min", "max"}), var(goes_on ? 'z' : 'y'))});
      if (!goes_on) return rule(head, {at(result, pair)});
      return filtered_rule(head, {at(result, pair), at(graph(), "yz")}, random.one_of({"yz", "xyz"}), 40);
    }
    case 10:
      return rule(at(declare(2), "xy"), {at(result, pair), negation(at(result, random.one_of({"yx", "xy", "xx"})))});
    case 11: {
      const Literal asked = at(result, random.one_of({"zy", "yz"}));
      return rule(at(declare(2), "xy"),
                  {at(result, pair), at(graph(), "xz"), random.percent(60) ? negation(asked) : asked});
    }
    default: break;
  }
  if (!is_integer(key)) return rule(atom(declare(1), {fold("max", var('y'))}), {at(result, pair)});
  const Term scaled = call("*", key, {var('x'), constant(Datum::integer(key, 7919))});
  rule(at(declare(1), "s"), {aggregate(var('s'), "sum", call("bxor", key, {scaled, var('y')}), {at(result, pair)})});
}

// What hangs on `y` matters to the rest through a label, an extreme, an inequality or not at all.
void Sketch::add_end_reader(std::size_t result) {
  Body body{at(result, random.one_of({"xy", "yx"}))};
  const bool goes_on = random.percent(65);
  if (goes_on) body.push_back(at(random.percent(75) ? graph() : result, random.one_of({"yz", "zy"})));
  const char far = goes_on ? 'z' : 'y';
  if (random.percent(50)) body.push_back(filter(goes_on ? "yz" : "y"));
  const bool has_own = random.percent(30);
  if (has_own) body.push_back(at(graph(), "xw"));
  if (random.percent(40))
    body.push_back(compare(var(far), random.one_of({"<", "<=", ">", ">="}), var(has_own ? 'w' : 'x')));
  switch (random.below(4)) {
    case 0: return rule(at(declare(2), std::string{'x', far}), body);
    case 1: return rule(atom(declare(2), {var('x'), fold(random.one_of({"min", "max"}), var(far))}), body);
    default: return filtered_rule(at(declare(1), "x"), body, "xy", 15);
  }
}

// An aggregate of what hangs on the two ends. Now and then it needs both ends at once.
void Sketch::add_weighted_reader(std::size_t result) {
  Body body{at(result, random.one_of({"xy", "yx"})), at(graph(), "yv")};
  const bool has_both = random.percent(50);
  if (has_both) body.push_back(at(graph(), "xw"));
  if (has_both && random.percent(60)) body.push_back(compare(var('v'), random.one_of({"<", "<=", "!="}), var('w')));
  if (random.percent(30)) body.push_back(filter(random.one_of({"yv", "x", "xy", "xv"})));
  std::vector<Term> head;
  for (const char letter : std::string_view(random.one_of({"", "x", "x", "xv", "y", "xy"})))
    head.push_back(var(letter));
  const char* function = random.one_of({"count", "max", is_numeric(key) ? "sum" : "min"});
  head.push_back(fold(function, var(random.one_of({'v', 'v', 'x', 'y'}))));
  std::vector<Type> columns(head.size(), key);
  columns.back() = head.back().type;
  rule(atom(declare(columns), head), body);
}

// The labels of both ends. A filter may tie them to each other, or to the ends.
void Sketch::add_labelled_reader(std::size_t result) {
  Body body{at(result, random.one_of({"xy", "yx"})), at(graph(), "xa"), at(graph(), "yb")};
  if (random.percent(25)) body.push_back(at(graph(), random.one_of({"ya", "xy", "xz"})));
  while (random.percent(45)) body.push_back(filter(random.one_of({"ab", "xa", "xy", "xb", "ya"})));
  if (random.percent(20)) body.push_back(negation(at(graph(), random.one_of({"ab", "xy", "xb"}))));
  const std::string kept = random.one_of({"ab", "ab", "ba", "ay", "xb", "b"});
  if (kept.size() == 1 || random.percent(70)) return rule(at(declare(kept.size()), kept), body);
  rule(atom(declare(2), {var(kept[0]), fold(random.one_of({"min", "max"}), var(kept[1]))}), body);
}

// Two atoms of the result that meet in `x`, or one whose ends have the same label.
void Sketch::add_double_reader(std::size_t result) {
  Body body{at(result, random.one_of({"xy", "yx"}))};
  if (random.percent(60)) {
    body.push_back(at(result, random.one_of({"xz", "zx"})));
    if (random.percent(50)) body.push_back(compare(var('y'), random.one_of({"!=", "!=", "<"}), var('z')));
  } else {
    const std::size_t labels = graph();
    body.insert(body.end(), {at(labels, "xz"), at(labels, "yz")});
  }
  const Term folded = fold(random.one_of({"count", "count", "min", "max"}), var(random.one_of({'x', 'y'})));
  if (random.percent(30)) return rule(atom(declare(std::vector{folded.type}), {folded}), body);
  rule(atom(declare({key, folded.type}), {var(random.one_of({'x', 'z'})), folded}), body);
}

// Any of its variables may travel as words: into the head, into a count, or only as far as its filters.
void Sketch::add_word_reader(std::size_t result) {
  Body body = random.percent(80) ? Body{at(result, "xy")} : Body{at(subset(30), "x"), at(subset(60), "y")};
  std::string letters = "xy";
  if (random.percent(50)) {
    body.push_back(at(random.percent(60) ? graph() : result, random.one_of({"xz", "zx", "yz", "zy"})));
    letters += 'z';
  }
  const auto some_letters = [&] {
    std::vector<char> all(letters.begin(), letters.end());
    random.shuffle(all);
    return std::string{all[0], all[1]};
  };
  while (body.size() < 5 && random.percent(65)) {
    const std::size_t asked = random.percent(60) ? result : random.percent(50) ? graph() : subset(70);
    const Literal literal = at(asked, some_letters());
    body.push_back(random.percent(25) ? filter(some_letters()) : random.percent(50) ? negation(literal) : literal);
  }
  const std::string kept = some_letters();
  if (random.percent(40)) return rule(at(declare(random.between(1, 2)), kept), body);
  const char* function = random.one_of({"count", "count", "min", "max", is_numeric(key) ? "sum" : "max"});
  const Term folded = fold(function, var(random.one_of({kept[0], kept[1]})));
  if (random.percent(40)) return rule(atom(declare(std::vector{folded.type}), {folded}), body);
  rule(atom(declare({key, folded.type}), {var(kept[0]), folded}), body);
}

Program Sketch::finish() {
  permute_columns(random, program_);
  reorder(random, program_);
  return program_;
}

}  // namespace oracle
