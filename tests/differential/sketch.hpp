// A short way to write programs over graphs: a variable is a letter, and an atom is a relation with a word.
#pragma once

#include <string_view>

#include "tests/differential/graphs.hpp"
#include "tests/oracle/program.hpp"

namespace oracle {

class Sketch {
 public:
  Sketch(Random& source, std::size_t nodes);

  std::size_t declare(std::vector<Type> columns);
  // A relation of that many columns of nodes.
  std::size_t declare(std::size_t arity) { return declare(std::vector(arity, key)); }
  Relation& relation(std::size_t index) { return program_.relations[index]; }

  // New input relations. Those with edges share a part of them, so that joins of several find matches.
  std::size_t graph();
  std::size_t symmetric_graph();
  std::size_t subset(std::size_t percent);
  // Edges with a third column, drawn from `labels`. Unless it `is_simple`, an edge may have several.
  std::size_t labelled_graph(const Row& labels, bool is_simple = false);

  // A lowercase letter is a variable. `_` is a wildcard, and so is each column past the end of the word.
  Term var(char letter, Type type) const { return variable(static_cast<std::size_t>(letter - 'a'), type); }
  Term var(char letter) const { return var(letter, key); }
  Literal at(std::size_t relation, std::string_view letters);
  Term some_node() { return constant(nodes_[random.pick(shared_).first]); }
  // A condition on one or two of the letters, which must stand for nodes.
  Literal filter(std::string_view letters);

  void rule(Literal head, Body body) { program_.rules.push_back({{std::move(head)}, std::move(body)}); }
  // With some chance, the body gets filters on the letters.
  void filtered_rule(Literal head, Body body, std::string_view letters, std::size_t percent);
  void subsumption(Literal worse, Literal better, Body body);
  // Later rules that read a result whose first column or two are nodes.
  void add_readers(std::size_t result);

  // In a random order of rules, atoms and columns.
  Program finish();

  Random& random;
  const Type key;

 private:
  std::size_t input(std::vector<Type> columns, std::vector<Row> facts);
  std::vector<Row> edge_rows();
  void add_reader(std::size_t result);
  void add_end_reader(std::size_t result);
  void add_weighted_reader(std::size_t result);
  void add_labelled_reader(std::size_t result);
  void add_double_reader(std::size_t result);
  void add_word_reader(std::size_t result);

  Row nodes_;
  Edges shared_;
  Program program_;
  std::size_t next_wildcard_ = 26;
};

}  // namespace oracle
