// Writes a seeded graph to standard output, as a fact file.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <map>
#include <random>

namespace {

using Node = std::uint64_t;

struct Style {
  bool ordered = false;
  bool symmetric = false;
  bool symbols = false;
  bool names = false;
  bool floats = false;
  bool wide = false;
  bool weights = false;
  std::uint64_t seed = 1;
};

class Graph {
 public:
  explicit Graph(const Style& style) : style_(style), engine_(style.seed) {}

  // The engine's output is fixed by the standard, where that of the distributions is not.
  Node below(Node bound) { return engine_() % bound; }

  void edge(Node from, Node to) {
    if ((style_.ordered || style_.symmetric) && from == to) return;
    if (style_.ordered && from > to) std::swap(from, to);
    line(from, to);
    if (style_.symmetric) line(to, from);
  }

  // Returns whether everything was written.
  bool flush() {
    std::fwrite(text_.data(), 1, text_.size(), stdout);
    text_.clear();
    return std::fflush(stdout) == 0 && std::ferror(stdout) == 0;
  }

 private:
  void field(Node node) {
    if (style_.symbols) text_ += "example.org/node/";
    if (style_.names) text_ += 'n';
    if (style_.floats) {
      text_ += style_.wide ? fmt::format("{}", static_cast<double>(node) / 997)
                           : fmt::format("{}.{:02}", node / 100, node % 100);
      return;
    }
    text_ += fmt::format_int(style_.wide ? node * 0x3f'ffff'fffb : node).c_str();
  }

  // A weight depends on the ends alone, so a repeated edge stays one row.
  void line(Node source, Node target) {
    field(source);
    text_ += '\t';
    field(target);
    if (style_.weights) text_.append("\t").append(fmt::format_int((source * 7919 + target * target) % 97 + 1).c_str());
    text_ += '\n';
    if (text_.size() > 1 << 20) flush();
  }

  Style style_;
  std::mt19937_64 engine_;
  std::string text_;
};

// R-MAT (Chakrabarti, Zhan and Faloutsos, 2004) with the Graph500 shares of 57, 19, 19 and 5 percent.
void rmat(Graph& graph, Node scale, Node degree) {
  for (Node count = degree << scale; count > 0; --count) {
    Node from = 0;
    Node to = 0;
    for (Node bit = 0; bit < scale; ++bit) {
      const Node share = graph.below(100);
      from = 2 * from + (share >= 76 ? 1 : 0);
      to = 2 * to + ((share >= 57 && share < 76) || share >= 95 ? 1 : 0);
    }
    // An odd factor permutes the ids, so that the hubs are not the least.
    const auto scatter = [&](Node node) { return (node * 0x9e37'79b1 + 12345) % (Node{1} << scale); };
    graph.edge(scatter(from), scatter(to));
  }
}

void uniform(Graph& graph, Node nodes, Node edges) {
  for (; edges > 0; --edges) {
    const Node from = graph.below(nodes);
    graph.edge(from, graph.below(nodes));
  }
}

void grid(Graph& graph, Node width, Node height) {
  for (Node node = 0; node < width * height; ++node) {
    if ((node + 1) % width != 0) graph.edge(node, node + 1);
    if (node + width < width * height) graph.edge(node, node + width);
  }
}

void tree(Graph& graph, Node depth, Node children) {
  Node nodes = 1;
  for (; depth > 0; --depth) nodes = nodes * children + 1;
  for (Node node = 1; node < nodes; ++node) graph.edge((node - 1) / children, node);
}

void layers(Graph& graph, Node count, Node width) {
  for (Node from = 0; from < (count - 1) * width; ++from) {
    for (Node place = 0; place < width; ++place) graph.edge(from, (from / width + 1) * width + place);
  }
}

void rings(Graph& graph, Node count, Node size) {
  for (Node node = 0; node < count * size; ++node) graph.edge(node, (node + count) % (count * size));
}

int generate(int argc, char** argv) {
  const std::map<std::string, std::function<void(Graph&, Node, Node)>> shapes = {
      {"rmat", rmat}, {"uniform", uniform}, {"grid", grid}, {"tree", tree}, {"layers", layers}, {"rings", rings}};
  std::string shape;
  Node first = 0;
  Node second = 0;
  Style style;
  CLI::App app(
      "Writes a graph: rmat SCALE DEGREE, uniform NODES EDGES, grid WIDTH HEIGHT, tree DEPTH CHILDREN,\n"
      "layers COUNT WIDTH (all edges from each layer to the next), or rings COUNT SIZE.");
  app.add_option("shape", shape)->required()->check(CLI::IsMember(shapes));
  app.add_option("first", first)->required()->check(CLI::PositiveNumber);
  app.add_option("second", second)->required()->check(CLI::PositiveNumber);
  app.add_option("--seed", style.seed);
  app.add_flag("--ordered", style.ordered, "Turn each edge to the greater node, and drop loops");
  app.add_flag("--symmetric", style.symmetric, "Write each edge both ways, and drop loops");
  app.add_flag("--symbols", style.symbols, "Write nodes as text");
  app.add_flag("--names", style.names, "Write nodes as short text");
  app.add_flag("--floats", style.floats, "Write nodes as floats with two places, or with all their digits if wide");
  app.add_flag("--wide", style.wide, "Spread up to 2^25 nodes over 63 bits, in order");
  app.add_flag("--weights", style.weights, "Add a third column, from 1 to 97");
  CLI11_PARSE(app, argc, argv);
  if (shape == "rmat" && first > 32) throw std::invalid_argument("the scale of rmat is at most 32");
  Graph graph(style);
  shapes.at(shape)(graph, first, second);
  if (!graph.flush()) throw std::runtime_error("cannot write the graph");
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return generate(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
