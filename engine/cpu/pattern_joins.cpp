// The tuned joins on the CPU. That of triangles or of 4-cycles marks one node's neighbours in an array of its thread's
// own, and then streams other lists past the marks.
#include "engine/backend/kernels/neighbourhood.hpp"
#include "engine/backend/kernels/pattern_kernels.hpp"
#include "engine/base/radix_sort.hpp"
#include "engine/cpu/batch_emit.hpp"
#include "engine/cpu/batch_search.hpp"
#include "engine/cpu/operators.hpp"
#include "engine/cpu/simd.hpp"
#include "engine/cpu/worker.hpp"

namespace xlog::cpu {
namespace {

using List = std::span<const NodeId>;

XLOG_INLINE List list_of(const Csr& graph, NodeId node) {
  return {graph.targets + graph.offsets[node], graph.degree(node)};
}

// Searching costs about this many marks for each element of the shorter list.
constexpr std::size_t search_cost = 48;

template <class Visit>
XLOG_INLINE void intersect_by_search(List shorter, List longer, const Visit& visit) {
  std::size_t at = 0;
  for (const NodeId node : shorter) {
    at = gallop(at, longer.size(), [&](std::size_t i) { return longer[i] < node; });
    if (at == longer.size()) return;
    if (longer[at] == node) visit(at);
  }
}

// The neighbours of one node, as a bit for each id.
class Marks {
 public:
  explicit Marks(std::size_t ids) : marks_(ids / 32 + 1) {}

  // False if they are those that it has.
  XLOG_INLINE bool set(List list) {
    if (list.data() == list_.data() && list.size() == list_.size()) return false;
    for (const NodeId node : list_) marks_[node / 32] = 0;
    for (const NodeId node : list) marks_[node / 32] |= 1U << (node % 32);
    list_ = list;
    return true;
  }

  // The places in `other` of the marked nodes, counted from `first`. Good until the next call.
  XLOG_INLINE List intersect(List other, std::uint32_t first) {
    if (common_.size() < list_.size()) common_.resize(list_.size());
    if (!searches(other)) return {common_.data(), simd::place_marked(marks_.data(), other, first, common_.data())};
    std::size_t count = 0;
    intersect_by_search(list_, other, [&](std::size_t at) { common_[count++] = first + at; });
    return {common_.data(), count};
  }

  XLOG_INLINE std::uint64_t count(List other) const {
    if (!searches(other)) return simd::count_marked(marks_.data(), other);
    std::uint64_t common = 0;
    intersect_by_search(list_, other, [&](std::size_t) { ++common; });
    return common;
  }

 private:
  bool searches(List other) const { return other.size() > search_cost * list_.size(); }

  std::vector<std::uint32_t> marks_;
  std::vector<NodeId> common_;
  List list_;
};

// The shorter of an edge's two lists should stream past the marks of the longer. So an edge whose y has far more
// neighbours than its x is left for later, as y above the edge's place. `visit` takes an edge, and whether to mark y.
template <class Visit>
XLOG_INLINE void visit_edges(const TriangleJoin& join, Range edges, std::vector<Value>& left, const Visit& visit) {
  for (std::uint64_t e = edges.begin; e < edges.end; ++e) {
    if (e + 4 < edges.end) __builtin_prefetch(join.yz.targets + join.yz.offsets[join.ys[e + 4]]);
    if (join.yz.degree(join.ys[e]) > 2 * std::uint64_t{join.xz.degree(join.xs[e])} + 64 && e <= UINT32_MAX) {
      left.push_back(Value{join.ys[e]} << 32 | e);
    } else {
      visit(e, false);
    }
  }
}

// Edges into one hub lie together, so its list is marked once.
template <class Visit>
XLOG_INLINE void visit_hubs(std::span<const Value> edges, const Visit& visit) {
  constexpr std::size_t least_edges = 8;
  for (std::size_t first = 0, end = 0; first < edges.size(); first = end) {
    while (end < edges.size() && edges[end] >> 32 == edges[first] >> 32) ++end;
    for (const Value edge : edges.subspan(first, end - first)) visit(edge & UINT32_MAX, end - first >= least_edges);
  }
}

// Gives each edge its count.
class TriangleCounter {
 public:
  explicit TriangleCounter(const TriangleJoin& join) : join_(join), marks_(join.z_count) {}

  template <class ForEachEdge>
  XLOG_INLINE void run(const ForEachEdge& for_each_edge) {
    for_each_edge([&](std::uint64_t edge, bool marks_y) {
      const List xz = list_of(join_.xz, join_.xs[edge]);
      const List yz = list_of(join_.yz, join_.ys[edge]);
      marks_.set(marks_y ? yz : xz);
      join_.counts[edge] = marks_.count(marks_y ? xz : yz);
    });
  }

 private:
  const TriangleJoin& join_;
  Marks marks_;
};

// Gives each edge its count and its sum of labels.
class TriangleSummer {
 public:
  explicit TriangleSummer(const TriangleJoin& join) : join_(join), marks_(join.z_count), weights_(join.z_count) {}

  template <class ForEachEdge>
  XLOG_INLINE void run(const ForEachEdge& for_each_edge) {
    for_each_edge([&](std::uint64_t edge, bool marks_y) { add_up(edge, marks_y); });
  }

 private:
  XLOG_CLONED void add_up(std::uint64_t edge, bool marks_y) {
    const LabelSum& sum = join_.sum;
    const Csr& marked = marks_y ? join_.yz : join_.xz;
    const Csr& streamed = marks_y ? join_.xz : join_.yz;
    const NodeId own = marks_y ? join_.ys[edge] : join_.xs[edge];
    const NodeId other = marks_y ? join_.xs[edge] : join_.ys[edge];
    // Both edges may be one graph, and read different labels of it.
    if (const bool is_new = marks_.set(list_of(marked, own));
        std::exchange(has_marked_y_, marks_y) != marks_y || is_new) {
      for (std::uint32_t at = marked.offsets[own]; at < marked.offsets[own + 1]; ++at)
        weights_[marked.targets[at]] = sum.weight(marks_y ? 2 : 1, at);
    }
    const List found = marks_.intersect(list_of(streamed, other), streamed.offsets[other]);
    const auto [rows, field] = sum.weights[marks_y ? 1 : 2];
    const Value bias = sum.bias;
    Value total = 0;
    for (const std::uint32_t at : found) {
      const Value a = weights_[streamed.targets[at]];
      const Value b = field.get(rows[at]) ^ bias;
      total += sum.multiplies ? a * b : a + b;
    }
    join_.counts[edge] = found.size();
    sum.totals[edge] = total;
  }

  const TriangleJoin& join_;
  Marks marks_;
  std::vector<Value> weights_;  // Of each z, in the list that is marked.
  bool has_marked_y_ = false;
};

// Takes triangles through the rest of their rule, a batch at a time.
class TriangleBatch {
 public:
  explicit TriangleBatch(const TriangleJoin& join)
      : join_(join),
        marks_(join.z_count),
        places_(join.labels[1].columns + join.labels[2].columns != 0 ? join.z_count : 0),
        bank_(join.matches.join) {}

  template <class ForEachEdge>
  XLOG_INLINE void run(const ForEachEdge& for_each_edge) {
    if (atomic_load(&join_.matches.join.sink.control->stop) != 0) return;
    Emitter<BatchLog> emitter(join_.matches.join.sink);
    for_each_edge([&](std::uint64_t edge, bool marks_y) { intersect(edge, marks_y, emitter); });
    if (count_ != 0) flush(emitter);
    emitter.finish();
  }

 private:
  using Places = std::array<std::uint32_t, Batch::rows>;

  XLOG_CLONED void intersect(std::uint64_t edge, bool marks_y, Emitter<BatchLog>& emitter) {
    const Csr& marked = marks_y ? join_.yz : join_.xz;
    const Csr& streamed = marks_y ? join_.xz : join_.yz;
    const NodeId own = marks_y ? join_.ys[edge] : join_.xs[edge];
    const NodeId other = marks_y ? join_.xs[edge] : join_.ys[edge];
    if (marks_.set(list_of(marked, own)) && !places_.empty()) {
      for (std::uint32_t at = marked.offsets[own]; at < marked.offsets[own + 1]; ++at) places_[marked.targets[at]] = at;
    }
    List found = marks_.intersect(list_of(streamed, other), streamed.offsets[other]);
    for (const std::uint32_t at : has_choices_ ? std::exchange(found, {}) : List{}) {
      const NodeId z = streamed.targets[at];
      const std::uint32_t place = places_.empty() ? 0 : places_[z];
      add_choices(edge, z, marks_y ? at : place, marks_y ? place : at, emitter);
    }
    while (!found.empty()) {
      const std::uint32_t taken = std::min<std::size_t>(found.size(), Batch::rows - count_);
      std::uint32_t* zs = &zs_[count_];
      std::uint32_t* in_marked = &rows_[marks_y ? 2 : 1][count_];
      std::fill_n(&edges_[count_], taken, edge);
      std::copy_n(found.begin(), taken, &rows_[marks_y ? 1 : 2][count_]);
      for (std::uint32_t i = 0; i < taken; ++i) zs[i] = streamed.targets[found[i]];
      for (std::uint32_t i = 0; i < taken && !places_.empty(); ++i) in_marked[i] = places_[zs[i]];
      found = found.subspan(taken);
      count_ += taken;
      if (count_ == Batch::rows) flush(emitter);
    }
  }

  void add_choices(std::uint64_t edge, NodeId z, std::uint32_t in_x, std::uint32_t in_y, Emitter<BatchLog>& emitter) {
    const Triangle found{{join_.labels[0].of(edge), join_.labels[1].of(in_x), join_.labels[2].of(in_y)}};
    for (std::uint64_t choice = 0, choices = found.choices(); choice < choices; ++choice) {
      std::array<std::uint64_t, 3> chosen{};
      found.choose(choice, chosen.data());
      for (std::uint32_t e = 0; e < 3; ++e) rows_[e][count_] = chosen[e];
      edges_[count_] = edge;
      zs_[count_] = z;
      if (++count_ == Batch::rows) flush(emitter);
    }
  }

  // The rows beyond the count hold earlier triangles, or zeros.
  XLOG_CLONED void flush(Emitter<BatchLog>& emitter) {
    const Batch batch = bank_.batch();
    const Remainder& rest = join_.matches;
    std::uint32_t value = 0;
    const auto load = [&](const Places& places, const auto& make) {
      const Register reg = rest.registers[value++];
      if (reg != no_register) fill_register(batch, reg, [&](std::uint32_t i) { return make(places[i]); });
    };
    load(edges_, [&](std::uint64_t edge) { return join_.lows[0] + join_.xs[edge]; });
    load(edges_, [&](std::uint64_t edge) { return join_.lows[1] + join_.ys[edge]; });
    load(zs_, [&](NodeId z) { return join_.lows[2] + z; });
    for (std::uint32_t e = 0; e < 3; ++e) {
      const Labels labels = join_.labels[e];
      const Places& rows = has_choices_ || e != 0 ? rows_[e] : edges_;
      for (const Field field : std::span(labels.fields, labels.columns))
        load(rows, [&](std::uint64_t row) { return field.get(labels.rows[row]); });
    }
    emit_batch(rest.join.sink, emitter, batch,
               filter_batch(rest.join, rest.join.levels[0], batch, low_bits(std::exchange(count_, 0))));
  }

  const TriangleJoin& join_;
  Marks marks_;
  std::vector<std::uint32_t> places_;  // Of each z, in the list that is marked.
  BatchBank bank_;
  bool has_choices_ = std::ranges::any_of(join_.labels, [](const Labels& labels) { return labels.starts != nullptr; });
  Places edges_{};
  Places zs_{};
  std::array<Places, 3> rows_{};  // Of the labels. An edge that has one row of them has it at its own place.
  std::uint32_t count_ = 0;
};

template <class Visit>
XLOG_INLINE void for_paths(const Csr& first, const Csr& second, NodeId x, Range zs, const Visit& visit) {
  for (const NodeId middle : list_of(first, x)) {
    const List list = list_of(second, middle);
    for (auto z = zs.begin == 0 ? list.begin() : std::ranges::lower_bound(list, zs.begin);
         z != list.end() && *z < zs.end; ++z)
      visit(middle, *z);
  }
}

// Calls close(w, z, paths through y) for each path from x through w, unless both ways are the same. Returns the number
// of pairs of paths in that case.
template <class Close>
XLOG_INLINE Value close_paths(const CycleCount& cycles, NodeId x, std::vector<std::uint32_t>& paths,
                              const Close& close) {
  if (cycles.xw.degree(x) == 0) return 0;
  const Range zs = cycles.zs(x);
  Value marked = 0;
  Value earlier = 0;
  for_paths(cycles.xy, cycles.yz, x, zs, [&](NodeId, NodeId z) { earlier += paths[z]++, ++marked; });
  if (marked != 0 && cycles.per_earlier == 0)
    for_paths(cycles.xw, cycles.wz, x, zs, [&](NodeId w, NodeId z) { close(w, z, paths[z]); });
  if (marked > paths.size() / 16) {
    std::ranges::fill(paths, 0);
  } else {
    for_paths(cycles.xy, cycles.yz, x, zs, [&](NodeId, NodeId z) { paths[z] = 0; });
  }
  return earlier * cycles.per_earlier + marked * cycles.per_path;
}

void count_cycles_at(const CycleCount& cycles, Range xs, std::vector<std::uint32_t>& paths) {
  for (std::uint64_t x = xs.begin; x < xs.end; ++x) {
    Value total = 0;
    const Value pairs = close_paths(cycles, x, paths, [&](NodeId, NodeId, Value weight) { total += weight; });
    cycles.counts[x] = total + pairs;
  }
}

void emit_paths(const CycleCount& cycles, Range xs, std::vector<std::uint32_t>& paths) {
  std::vector<Value> registers = make_registers(cycles.paths.join);
  Emitter<BatchLog> emitter(cycles.paths.join.sink);
  for (std::uint64_t x = xs.begin; x < xs.end && atomic_load(&cycles.paths.join.sink.control->stop) == 0; ++x) {
    close_paths(cycles, x, paths, [&](NodeId w, NodeId z, Value weight) {
      if (weight != 0) cycles.match(registers.data(), emitter, x, z, w, weight);
    });
  }
  emitter.finish();
}

XLOG_CLONED void count_in_neighbourhoods(const NeighbourhoodCount& kernel, Range items) {
  const Value never = 0;
  for (std::uint64_t item = items.begin; item < items.end; ++item) kernel.count(item, &never);
}

// In parts short enough to notice soon when the work should stop.
void in_parts(const Backend& backend, Range range, std::uint64_t size, const std::function<void(Range)>& body) {
  in_parallel(range, size / 4, [&](Range part) {
    for (std::uint64_t at = part.begin; at < part.end && !backend.stopping(); at += size)
      body({at, std::min(at + size, part.end)});
  });
}

// A run of edges at a time, which bounds the list of those that are left.
template <class Worker>
void find_triangles(const Backend& backend, const TriangleJoin& triangles) {
  constexpr std::uint64_t run_edges = 1 << 22;
  PerThread<Worker> workers;
  for (std::uint64_t first = triangles.edges.begin; first < triangles.edges.end; first += run_edges) {
    std::vector<std::vector<Value>> left(thread_count());
    in_parts(backend, {first, std::min(first + run_edges, triangles.edges.end)}, 1024, [&](Range edges) {
      workers.get(triangles).run(
          [&](const auto& visit) { visit_edges(triangles, edges, left[thread_index()], visit); });
    });
    for (std::size_t t = 1; t < left.size(); ++t) left[0].insert(left[0].end(), left[t].begin(), left[t].end());
    radix_sort(left[0], 1);
    in_parts(backend, {0, left[0].size()}, 4096, [&](Range part) {
      workers.get(triangles).run(
          [&](const auto& visit) { visit_hubs(std::span(left[0]).subspan(part.begin, part.size()), visit); });
    });
  }
}

}  // namespace

Control run(Backend& backend, const TriangleJoin& triangles) {
  if (triangles.sum.totals != nullptr) return find_triangles<TriangleSummer>(backend, triangles), Control{};
  if (!triangles.matches.present()) return find_triangles<TriangleCounter>(backend, triangles), Control{};
  find_triangles<TriangleBatch>(backend, triangles);
  return *triangles.matches.join.sink.control;
}

Control run(Backend& backend, const CycleCount& cycles) {
  PerThread<std::vector<std::uint32_t>> paths;
  in_parts(backend, cycles.xs, 16, [&](Range xs) {
    (cycles.paths.present() ? emit_paths : count_cycles_at)(cycles, xs, paths.get(cycles.z_count));
  });
  return cycles.paths.present() ? *cycles.paths.join.sink.control : Control{};
}

Control run(Backend& backend, const NeighbourhoodCount& kernel) {
  in_parts(backend, {0, kernel.items()}, 256, [&](Range items) {
    for (std::uint64_t item = items.begin; item < items.end; ++item) kernel.fill(item);
  });
  in_parts(backend, {0, kernel.items()}, 16, [&](Range items) { count_in_neighbourhoods(kernel, items); });
  return {};
}

}  // namespace xlog::cpu
