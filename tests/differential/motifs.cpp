// Counts of motifs whose comparisons break a symmetry, and near misses that the same rewrites must leave alone.
#include <algorithm>
#include <sstream>

#include "tests/differential/programs.hpp"
#include "tests/differential/sketch.hpp"
#include "tests/differential/values.hpp"

namespace oracle {
namespace {

// A word of two letters is an edge. One of three is a comparison, in which ! stands for != and [ for <=, or
// with ~ an edge that must be absent.
std::vector<std::string> random_motif(Random& random) {
  std::istringstream words(random.one_of({
      "ab bc ac a<b b<c",
      "ab ac ad bc bd cd",
      "ab bc ad dc",
      "ab bc cd da",
      "ad ae bd be cd ce af bf cf",
      "ab bc ac a!b b!c a!c",
      "ab ac ad bc bd cd a<b b<c c<d",
      "ab ac ad ae bc bd be cd ce de a<b b<c c<d d<e",
      "ab ac bc ad bd a<b c<d",
      "ab ac bc ad bd c!d",
      "ab ac bc ad bd cd ae be a<b c<d e!c e!d",
      "ab bc cd da a<b a<c a<d b<d",
      "ab bc cd da a!c b!d",
      "ab bc cd da a<c b<d",
      "ab bc ac cd a<b d!a d!b",
      "ab ac bc ad ae de b<c d<e b!d b!e c!d c!e",
      "ab bc cd de ea",
      "ab bc cd da ae be",
      "ac ad ae bc bd be a<b c<d d<e",
      "ab bc cd de ef fa",
      "ab bc cd de ea a<b a<c a<d a<e b<e b!d c!e",
      "ab bc cd de ea a<b a<c a<d a<e b<e b!c b!d c!d c!e d!e",
      "ab bc cd de ef fa a<b a<c a<d a<e a<f b<f b!d b!e c!e c!f d!f",
      "ab bc cd de ef fa a!c a!d a!e b!d b!e b!f c!e c!f d!f",
      "ab ac ad ae bc cd de eb b<c b<d b<e c<e",
      "ab cb cd ed ef af ac",
      "ab bc cd de a!c b!d c!e a!d b!e a!e",
      "ab ac b<c",
      "ab ac ad b<c c<d",
      "ab ac ad b!c c!d b!d",
      "ab bc cd a!c b!d a!d",
      "ab bc cd ce ef",
      "ab bc cd a<d",
      "ab bc cd de a<e a!c c!e",
      "ab ac b<c b~c",
      "ab ac ad b<c c<d b~c b~d c~d",
      "ab bc cd a!c b!d a<d a~c b~d a~d",
      "ab bc ac ad b<c d!b d!c d~b d~c",
  }));
  return {std::istream_iterator<std::string>(words), {}};
}

void spoil(Random& random, std::vector<std::string>& motif) {
  const std::size_t place = random.below(motif.size());
  std::string& word = motif[place];
  if (random.percent(40)) {
    std::swap(word.front(), word.back());
  } else if (word.size() == 2) {
    motif.push_back({word[0], random.one_of({'<', '!', '['}), word[1]});
  } else if (random.percent(50)) {
    word[1] = random.one_of({'<', '!', '[', '~'});
  } else {
    motif.erase(motif.begin() + static_cast<std::ptrdiff_t>(place));
  }
}

Term some_factor(Sketch& s, const std::vector<std::string>& motif) {
  const auto some_node = [&] { return s.var(s.random.pick(motif).back()); };
  return s.random.percent(60) ? some_node() : call(s.random.one_of({"*", "+"}), s.key, {some_node(), some_node()});
}

std::size_t ascending_graph(Sketch& s) {
  const std::size_t both_ways = s.symmetric_graph();
  const std::size_t edge = s.declare(2);
  s.rule(s.at(edge, "xy"), {s.at(both_ways, "xy"), compare(s.var('x'), "<", s.var('y'))});
  return edge;
}

std::size_t graph_without_loops(Sketch& s) {
  const std::size_t edge = s.symmetric_graph();
  std::erase_if(s.relation(edge).facts, [](const Row& row) { return row[0] == row[1]; });
  return edge;
}

Literal compared(Sketch& s, const std::string& word) {
  return compare(s.var(word[0]), word[1] == '<' ? "<" : word[1] == '!' ? "!=" : "<=", s.var(word[2]));
}

// Most edges have a weight of their own, which the rule aggregates, compares or lists.
Program weighted_motif(Sketch& s) {
  Random& random = s.random;
  const Type type = random.one_of({Type::Number, Type::Number, Type::Unsigned, Type::Float});
  Row labels = distinct_values(random, type, 6);
  // The least of some sums goes by branches only where nothing can wrap around.
  if (type == Type::Number && random.percent(60)) labels = {Datum::number(-3), Datum::number(2), Datum::number(7)};
  const auto graph = [&] { return s.labelled_graph(labels, random.percent(70)); };
  const std::size_t shared = graph();
  const std::size_t plain = s.graph();
  const std::size_t weighted_percent = random.one_of({100, 100, 85, 50});
  Body body;
  std::vector<Term> weights;
  for (const std::string& word : random_motif(random)) {
    if (word.size() == 3) {
      if (word[1] != '~') body.push_back(compared(s, word));
    } else if (!weights.empty() && !random.percent(weighted_percent)) {
      body.push_back(s.at(random.one_of({shared, plain}), word));
    } else {
      const bool repeats = !weights.empty() && random.percent(3);
      weights.push_back(repeats ? random.pick(weights) : s.var(static_cast<char>('g' + weights.size()), type));
      body.push_back(s.at(random.percent(95) ? shared : graph(), word));
      body.back().terms[2] = weights.back();
    }
  }
  while (random.percent(30))
    body.push_back(compare(random.pick(weights), random.one_of({"<", "<=", "!="}), random.pick(weights)));

  std::vector<Term> head;
  if (random.percent(50)) head.push_back(random.percent(80) ? s.var(random.one_of({'a', 'b'})) : random.pick(weights));
  const char* op = random.one_of({"+", "*"});
  Term term = weights[0];
  for (std::size_t w = 1; w < weights.size(); ++w) {
    if (random.percent(weighted_percent)) term = call(op, type, {term, weights[w]});
  }
  head.push_back(random.percent(15) ? weights.back() : fold(random.one_of({"sum", "sum", "min", "max"}), term));
  if (head.back().form != Term::Form::Variable && random.percent(25))
    head.push_back(fold(random.one_of({"sum", "max", "count"}), random.pick(weights)));
  std::vector<Type> columns(head.size());
  std::ranges::transform(head, columns.begin(), &Term::type);
  s.rule(atom(s.declare(columns), head), body);
  return s.finish();
}

}  // namespace

Program motif_program(Random& random, std::size_t nodes) {
  Sketch s(random, nodes);
  if (random.percent(30)) return weighted_motif(s);
  const std::size_t edge = random.percent(35)   ? s.symmetric_graph()
                           : random.percent(50) ? graph_without_loops(s)
                           : random.percent(60) ? ascending_graph(s)
                                                : s.graph();
  std::vector<std::string> motif = random_motif(random);
  while (random.percent(35)) spoil(random, motif);
  // The labels are unread, or else the same on each edge.
  const std::size_t labelled = random.percent(25) ? s.labelled_graph(distinct_values(random, s.key, 2)) : edge;
  const char* label = random.one_of({"_", "l"});
  Body body;
  for (const std::string& word : motif) {
    if (word.size() == 2 && labelled != edge) {
      body.push_back(s.at(labelled, word + (random.percent(95) ? label : "_")));
    } else if (word.size() == 2) {
      body.push_back(s.at(random.percent(97) ? edge : s.graph(), word));
    } else if (word[1] == '~') {
      body.push_back(negation(s.at(random.percent(90) ? edge : s.graph(), std::string{word[0], word[2]})));
    } else {
      body.push_back(compared(s, word));
    }
  }
  if (random.percent(12)) body.push_back(s.filter("abc"));

  std::string letters = "abc";
  random.shuffle(letters);
  std::vector<Term> head;
  for (const char letter : letters.substr(0, random.one_of({0, 0, 0, 1, 1, 2}))) head.push_back(s.var(letter));
  const char* function = random.percent(60) ? "count" : is_numeric(s.key) && random.percent(65) ? "sum" : "max";
  Term term = s.var(letters[2]);
  if (function == std::string("sum") && s.random.percent(75))
    term = call(random.one_of({"*", "+"}), s.key, {term, some_factor(s, motif)});
  if (function == std::string("max") && is_numeric(s.key) && s.random.percent(70))
    term = call("+", s.key, {term, some_factor(s, motif)});
  head.push_back(fold(function, term));
  std::vector<Type> columns(head.size(), s.key);
  columns.back() = head.back().type;
  s.rule(atom(s.declare(columns), head), body);
  return s.finish();
}

}  // namespace oracle
