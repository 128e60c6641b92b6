// Programs that find or aggregate over a pattern in a graph.
#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "tests/differential/programs.hpp"
#include "tests/differential/sketch.hpp"
#include "tests/differential/values.hpp"

namespace oracle {
namespace {

// Each pair of letters is an edge.
constexpr const char* triangle = "ab bc ac";
constexpr const char* four_cycle = "ab bc cd da";

std::string random_pattern(Random& random) {
  if (random.percent(60)) return random.one_of({triangle, four_cycle});
  return random.one_of({"ab ac ad bc bd cd", "ab ac ad bc bd cd", "ab ac bc bd cd", "ab bc ac cd", "ab bc cd de ea",
                        "ab bc ac cd de ce", "ab bc", "ab bc cd", "ab ac ad", "ab ba bc",
                        "ab ac ad ae bc bd be cd ce de", "ab ac ad bc bd cd de", "ab ac ad ae bc cd de eb",
                        "ab ac ad ae bc cd de", "ab ac ad bc bd cd de ea"});
}

class JoinMaker {
 public:
  JoinMaker(Random& random, std::size_t nodes) : random_(random), sketch_(random, nodes) {}

  Program make() {
    random_.percent(20) ? add_weighted_edges() : add_pattern();
    if (random_.percent(20)) add_attributes();
    for (int more = 3; more > 0 && random_.percent(40); --more) body_.push_back(sketch_.filter(letters_));
    if (random_.percent(8)) body_.push_back(compare(sketch_.var(random_.pick(letters_)), "=", sketch_.some_node()));
    random_.shuffle(letters_);
    switch (random_.between(whole_weight_ ? 1 : 0, 2)) {
      case 0: add_rows(); break;
      case 1: add_head_aggregates(); break;
      default: add_body_aggregate();
    }
    return sketch_.finish();
  }

 private:
  void add_pattern() {
    std::vector<std::size_t> graphs = {random_.percent(25) ? sketch_.symmetric_graph() : sketch_.graph()};
    while (graphs.size() < 4 && random_.percent(35)) graphs.push_back(sketch_.graph());
    const std::string pattern = random_pattern(random_);
    const std::size_t flips = random_.one_of({0, 0, 30});
    for (std::size_t at = 0; at < pattern.size(); at += 3) {
      std::string edge = pattern.substr(at, 2);
      if (random_.percent(flips)) std::swap(edge[0], edge[1]);
      body_.push_back(random_.percent(10) ? labelled_edge(edge)
                                          : sketch_.at(edges_.emplace_back(random_.pick(graphs), edge).first, edge));
      letters_ += edge;
    }
    std::ranges::sort(letters_);
    letters_.erase(std::unique(letters_.begin(), letters_.end()), letters_.end());
  }

  // Of some nodes: membership of a set, or a label that they share or that each has for itself.
  void add_attributes() {
    const std::size_t kind = random_.below(3);
    const std::size_t relation = kind == 0 ? sketch_.subset(80) : sketch_.declare(2);
    if (kind != 0) {
      sketch_.rule(atom(relation, {sketch_.var('x'), fold("min", sketch_.var('y'))}),
                   {sketch_.at(sketch_.graph(), "xy")});
    }
    for (const char letter : letters_) {
      std::string terms{letter};
      if (kind != 0) terms += kind == 1 ? 'l' : static_cast<char>('u' + letter - 'a');
      if (random_.percent(80)) body_.push_back(sketch_.at(relation, terms));
    }
  }

  // A triangle, or else a path.
  void add_weighted_edges() {
    const Type type = random_.one_of({Type::Number, Type::Unsigned});
    const bool is_temporal = random_.percent(30);
    const auto graph = [&] {
      return sketch_.labelled_graph(distinct_values(random_, type, 8), random_.percent(is_temporal ? 30 : 80));
    };
    const std::size_t shared = graph();
    const bool is_path = random_.percent(20);
    for (const char* edge : {"ab", "bc", is_path ? "cd" : "ac"}) {
      Literal& added = body_.emplace_back(sketch_.at(random_.percent(70) ? shared : graph(), edge));
      if (weights_.empty() || random_.percent(85))
        added.terms[2] = weights_.emplace_back(sketch_.var(static_cast<char>('p' + weights_.size()), type));
    }
    letters_ = is_path ? "abcd" : "abc";
    for (std::size_t w = 1; is_temporal && w < weights_.size(); ++w)
      body_.push_back(compare(weights_[w - 1], random_.one_of({"<", "<", "<=", ">", "!="}), weights_[w]));
    if (is_temporal) return;
    const char* name = random_.one_of({"+", "*"});
    whole_weight_ = random_.percent(30) ? constant(distinct_values(random_, type, 1)[0]) : weights_.back();
    for (const Term& weight : std::span(weights_).first(weights_.size() - random_.one_of({0, 1, 1, 1})))
      whole_weight_ = call(random_.percent(92) ? name : "-", type, {*whole_weight_, weight});
  }

  // The third column is a weight, a constant or a wildcard.
  Literal labelled_edge(const std::string& edge) {
    const Type type = random_.one_of({Type::Number, Type::Unsigned, Type::Float});
    const bool is_constant = random_.percent(25);
    const Row labels = distinct_values(random_, type, is_constant ? 2 : 8);
    Literal result = sketch_.at(sketch_.labelled_graph(labels), edge);
    if (is_constant) {
      result.terms[2] = constant(labels[0]);
    } else if (random_.percent(80)) {
      result.terms[2] = weights_.emplace_back(sketch_.var(static_cast<char>('p' + weights_.size()), type));
    }
    return result;
  }

  void add_rows() {
    const std::size_t arity = random_.percent(60) ? letters_.size() : random_.below(letters_.size());
    const std::size_t result = sketch_.declare(arity);
    sketch_.rule(sketch_.at(result, letters_), body_);
    if (arity != 0) sketch_.add_readers(result);
  }

  // Over the letters from `first` on.
  Term target(std::size_t first) {
    if (whole_weight_) return *std::exchange(whole_weight_, std::nullopt);
    if (!weights_.empty() && random_.percent(70)) return random_.pick(weights_);
    const auto node = [&] { return sketch_.var(letters_[random_.between(first, letters_.size() - 1)]); };
    if (!is_numeric(sketch_.key) || random_.percent(60)) return node();
    const char* name = random_.one_of({"+", "-", "*"});
    return call(name, sketch_.key, {node(), node()});
  }

  std::string function_for(const Term& term) {
    if (!weights_.empty() && is_integer(term.type) && random_.percent(50)) return "sum";
    if (random_.percent(40)) return "count";
    return is_numeric(term.type) && random_.percent(50) ? "sum" : random_.one_of({"min", "max"});
  }

  void add_head_aggregates() {
    std::vector<Term> terms;
    for (const char letter : letters_.substr(0, random_.one_of({0, 1, 1, 1, 2, 3})))
      terms.push_back(sketch_.var(letter));
    for (int count = random_.one_of({1, 1, 1, 2, 3}); count > 0; --count) {
      Term term = target(0);
      std::string function = function_for(term);
      if (function == "count") {
        term = sketch_.var(random_.pick(letters_));
        if (random_.percent(15)) function = "count distinct";
      }
      terms.push_back(fold(function, term));
    }
    std::vector<Type> columns;
    columns.reserve(terms.size());
    for (const Term& term : terms) columns.push_back(term.type);
    sketch_.rule(atom(sketch_.declare(columns), terms), body_);
  }

  // The pattern once more or nearly so, with other names for what is not in the group. Returns whether it binds that.
  bool repeat_pattern(const std::string& group, Body& body) {
    std::string met;
    for (auto [graph, edge] : edges_) {
      if (random_.percent(8)) continue;
      for (char& letter : edge) letter = static_cast<char>(letter + (group.find(letter) == std::string::npos ? 5 : 0));
      if (random_.percent(5)) std::swap(edge[0], edge[1]);
      body.push_back(sketch_.at(graph, edge));
      met += edge;
    }
    if (!met.empty() && random_.percent(15)) body.push_back(sketch_.filter(met));
    if (!met.empty() && random_.percent(30))
      body.push_back(sketch_.at(sketch_.graph(), std::string{random_.pick(met)}));
    return std::ranges::all_of(group, [&](char letter) { return met.find(letter) != std::string::npos; });
  }

  void add_body_aggregate() {
    const std::string group = letters_.substr(0, random_.one_of({0, 1, 1, 2, 2}));
    Term term = target(group.size());
    const std::string function = function_for(term);
    if (function == "count") term = constant(Datum::number(1));
    const Term result = sketch_.var('n', term.type);
    Body body = {aggregate(result, function, term, body_)};
    const bool is_bound = !group.empty() && random_.percent(50) && repeat_pattern(group, body);
    if (!group.empty() && (!is_bound || random_.percent(30)))
      body.push_back(sketch_.at(group.size() == 1 ? sketch_.subset(90) : sketch_.graph(), group));
    if (!group.empty() && random_.percent(30)) body.push_back(sketch_.filter(group));
    if (function == "count" && random_.percent(50)) body.push_back(compare(result, ">", constant(Datum::number(0))));
    std::vector<Type> columns(group.size(), sketch_.key);
    columns.push_back(term.type);
    sketch_.rule(sketch_.at(sketch_.declare(columns), group + "n"), body);
  }

  Random& random_;
  Sketch sketch_;
  Body body_;
  std::string letters_;
  std::vector<std::pair<std::size_t, std::string>> edges_;  // Those without a label.
  std::vector<Term> weights_;
  std::optional<Term> whole_weight_;  // For the first aggregate.
};

}  // namespace

Program join_program(Random& random, std::size_t nodes) { return JoinMaker(random, nodes).make(); }

}  // namespace oracle
