// A layered drawing: edges that close a cycle are turned round, each node goes one layer past those that it reads, a
// long edge gets a slot in each layer that it crosses, and slots move towards the middle of their neighbours.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/show/drawings.hpp"
#include "engine/show/text.hpp"

namespace xlog {
namespace {

constexpr double box_height = 42;
constexpr double letter_width = 7.3;
constexpr double layer_gap = 56;
constexpr double row_gap = 18;
constexpr double drawing_margin = 22;
constexpr std::size_t longest_name = 32;

std::string shortened(const std::string& name) {
  return name.size() <= longest_name ? name : "..." + name.substr(name.size() - longest_name + 3);
}

class GraphDrawing {
 public:
  GraphDrawing(const RelationGraph& graph, const std::vector<NodeLabel>& labels)
      : graph_(graph), labels_(labels), slots_(graph.nodes.size()) {
    assign_layers();
    for (const RelationGraph::Edge& edge : graph.edges) routes_.push_back(route(edge));
    for (std::size_t s = 0; s < slots_.size(); ++s) {
      layers_.resize(std::max(layers_.size(), slots_[s].layer + 1));
      layers_[slots_[s].layer].push_back(s);
    }
    for (std::vector<std::size_t>& layer : layers_) stack(layer);
    for (int sweep = 0; sweep < 8; ++sweep) {
      for (std::vector<std::size_t>& layer : layers_) settle(layer);
    }
    place_layers();
  }

  std::string svg() const {
    std::string text = fmt::format(
        R"(<svg class="graph" width="{0:.0f}" height="{1:.0f}" viewBox="0 0 {0:.0f} {1:.0f}" role="img" )"
        R"(aria-label="The graph of relations"><defs><marker id="tip" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="6" )"
        R"(markerHeight="6" orient="auto-start-reverse"><path d="M0 0L8 4L0 8z"/></marker></defs>)",
        width_, height_);
    for (std::size_t e = 0; e < routes_.size(); ++e) text += edge_svg(graph_.edges[e], routes_[e]);
    for (std::size_t n = 0; n < graph_.nodes.size(); ++n) text += node_svg(n);
    return text + "</svg>";
  }

 private:
  // The first slots are the nodes.
  struct Slot {
    std::size_t layer = 0;
    std::vector<std::size_t> neighbours;
    double left = 0;
    double right = 0;
    double y = 0;
  };

  bool is_node(std::size_t slot) const { return slot < graph_.nodes.size(); }
  double height_of(std::size_t slot) const { return is_node(slot) ? box_height : 0; }

  // The nodes are in order of evaluation, so an edge to an earlier one closes a cycle.
  void assign_layers() {
    std::vector<std::pair<std::size_t, std::size_t>> forward;
    for (const RelationGraph::Edge& edge : graph_.edges) {
      if (edge.from != edge.to) forward.emplace_back(std::minmax(edge.from, edge.to));
    }
    std::ranges::sort(forward);
    for (const auto& [from, to] : forward) slots_[to].layer = std::max(slots_[to].layer, slots_[from].layer + 1);
    // An input goes just before its first reader.
    std::vector<std::size_t> first_reader(slots_.size(), SIZE_MAX);
    for (const auto& [from, to] : forward) first_reader[from] = std::min(first_reader[from], slots_[to].layer);
    for (std::size_t n = 0; n < slots_.size(); ++n) {
      if (slots_[n].layer == 0 && first_reader[n] != SIZE_MAX) slots_[n].layer = first_reader[n] - 1;
    }
  }

  std::vector<std::size_t> route(const RelationGraph::Edge& edge) {
    const auto [from, to] = std::minmax(edge.from, edge.to);
    std::vector<std::size_t> path{from};
    for (std::size_t layer = slots_[from].layer + 1; layer <= slots_[to].layer; ++layer) {
      const std::size_t next = layer == slots_[to].layer ? to : slots_.size();
      if (next != to) slots_.push_back({layer});
      slots_[next].neighbours.push_back(path.back());
      slots_[path.back()].neighbours.push_back(next);
      path.push_back(next);
    }
    return path;
  }

  // Pushes the slots apart in their order, and keeps their middle where it was.
  void stack(const std::vector<std::size_t>& layer) {
    double moved = 0;
    for (std::size_t i = 1; i < layer.size(); ++i) {
      const double least = slots_[layer[i - 1]].y + (height_of(layer[i - 1]) + height_of(layer[i])) / 2 + row_gap;
      moved += std::max(0.0, least - slots_[layer[i]].y);
      slots_[layer[i]].y = std::max(least, slots_[layer[i]].y);
    }
    for (const std::size_t slot : layer) slots_[slot].y -= moved / static_cast<double>(layer.size());
  }

  void settle(std::vector<std::size_t>& layer) {
    for (const std::size_t slot : layer) {
      double sum = 0;
      for (const std::size_t neighbour : slots_[slot].neighbours) sum += slots_[neighbour].y;
      if (!slots_[slot].neighbours.empty()) slots_[slot].y = sum / static_cast<double>(slots_[slot].neighbours.size());
    }
    std::ranges::stable_sort(layer, {}, [&](std::size_t slot) { return slots_[slot].y; });
    stack(layer);
  }

  void place_layers() {
    double top = 0;
    for (const Slot& slot : slots_) top = std::min(top, slot.y);
    width_ = drawing_margin;
    for (const std::vector<std::size_t>& layer : layers_) {
      std::size_t letters = 0;
      for (const std::size_t slot : layer) {
        if (is_node(slot))
          letters = std::max({letters, shortened(graph_.nodes[slot].name).size(), labels_[slot].detail.size() * 5 / 6});
      }
      const double width = letter_width * static_cast<double>(letters) + 24;
      for (const std::size_t slot : layer) {
        slots_[slot].left = width_;
        slots_[slot].right = width_ + width;
        slots_[slot].y += drawing_margin + box_height / 2 - top;
        height_ = std::max(height_, slots_[slot].y + box_height / 2 + drawing_margin);
      }
      width_ += width + layer_gap;
    }
    width_ += drawing_margin - layer_gap;
  }

  std::string edge_svg(const RelationGraph::Edge& edge, const std::vector<std::size_t>& path) const {
    const Slot& first = slots_[path[0]];
    const double shift = edge.from > edge.to ? 9 : edge.negated ? -7 : 0;
    std::string curve = fmt::format("M{:.0f} {:.0f}", first.right, first.y + shift);
    if (path.size() == 1)
      curve = fmt::format("M{:.0f} {:.0f}c2 -17 -24 -17 -22 0", first.right - 10, first.y - box_height / 2);
    for (std::size_t i = 1; i < path.size(); ++i) {
      const Slot& from = slots_[path[i - 1]];
      const Slot& to = slots_[path[i]];
      const double from_y = from.y + (i == 1 ? shift : 0);
      const double to_y = to.y + (is_node(path[i]) ? shift : 0);
      curve += fmt::format("L{0:.0f} {1:.0f}C{2:.0f} {1:.0f} {2:.0f} {3:.0f} {4:.0f} {3:.0f}", from.right, from_y,
                           (from.right + to.left) / 2, to_y, to.left);
    }
    return fmt::format(R"svg(<path class="edge{}" marker-{}="url(#tip)" d="{}"/>)svg", edge.negated ? " negated" : "",
                       edge.from > edge.to ? "start" : "end", curve);
  }

  std::string node_svg(std::size_t index) const {
    const RelationGraph::Node& node = graph_.nodes[index];
    const NodeLabel& label = labels_[index];
    const Slot& slot = slots_[index];
    const std::string box =
        fmt::format(R"(x="{:.0f}" y="{:.0f}" width="{:.0f}" height="{}" rx="{}")", slot.left, slot.y - box_height / 2,
                    slot.right - slot.left, box_height, node.input ? 18 : 5);
    return fmt::format(
        R"(<a{0}><title>{1}</title><rect class="node{2}" {3}/><rect class="heat" {3} opacity="{4:.2f}"/>)"
        R"(<text x="{5:.0f}" y="{6:.0f}">{7}</text><text class="detail" x="{5:.0f}" y="{8:.0f}">{9}</text></a>)",
        label.link.empty() ? "" : fmt::format(R"( href="#{}")", label.link), html_text(node.name),
        node.output ? " result" : "", box, 0.45 * label.heat, (slot.left + slot.right) / 2, slot.y - 3,
        html_text(shortened(node.name)), slot.y + 13, html_text(label.detail));
  }

  const RelationGraph& graph_;
  const std::vector<NodeLabel>& labels_;
  std::vector<Slot> slots_;
  std::vector<std::vector<std::size_t>> layers_;
  std::vector<std::vector<std::size_t>> routes_;  // For each edge, its slots from left to right.
  double width_ = 0;
  double height_ = 0;
};

}  // namespace

std::string draw_graph(const RelationGraph& graph, const std::vector<NodeLabel>& labels) {
  return graph.nodes.empty() ? "" : GraphDrawing(graph, labels).svg();
}

}  // namespace xlog
