// The search for best labels on the CPU: for one source at a time, for sixteen in the lanes of a vector, or for 64 in
// the bits of a word.
#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "engine/backend/kernels/label_kernels.hpp"
#include "engine/base/radix_sort.hpp"
#include "engine/cpu/operators.hpp"

namespace xlog::cpu {
namespace {

// Each state waits in the best of the buckets that it was put into.
class Buckets {
 public:
  explicit Buckets(std::size_t states) : waits_in_(states, nowhere) {}

  XLOG_INLINE void put(NodeId state, Value bucket) {
    bucket = std::min(std::max(bucket, current_), nowhere - 1);
    if (waits_in_[state] <= bucket) return;
    waits_in_[state] = bucket;
    if (bucket - current_ < near_.size()) {
      near_[bucket % near_.size()].push_back(state);
    } else {
      far_[bucket].push_back(state);
    }
  }

  template <class Visit>
  XLOG_INLINE void drain(const Backend& backend, const Visit& visit) {
    while (take_best() && !backend.stopping()) {
      for (const NodeId state : taken_) {
        if (waits_in_[state] != current_) continue;
        waits_in_[state] = nowhere;
        visit(state);
      }
    }
    current_ = 0;
  }

 private:
  static constexpr Value nowhere = ~Value{0};

  bool take_best() {
    Value ahead = 0;
    while (ahead < near_.size() && near_[(current_ + ahead) % near_.size()].empty()) ++ahead;
    taken_.clear();
    if (ahead < near_.size() && (far_.empty() || current_ + ahead <= far_.begin()->first)) {
      taken_.swap(near_[(current_ += ahead) % near_.size()]);
    } else if (!far_.empty()) {
      auto bucket = far_.extract(far_.begin());
      current_ = bucket.key();
      taken_ = std::move(bucket.mapped());
    }
    return !taken_.empty();
  }

  std::vector<Value> waits_in_;
  std::array<std::vector<NodeId>, 16> near_;  // A ring of the buckets from the current one on.
  std::map<Value, std::vector<NodeId>> far_;
  std::vector<NodeId> taken_;
  Value current_ = 0;
};

// The search is taken by value, so that the compiler knows that no label can change it.
void search_one(const Backend& backend, const LabelSearch search, NodeId source, Buckets& buckets) {
  const LabelSteps steps = search.steps;
  Value* merits = search.merits + std::uint64_t{source} * steps.graph.nodes;
  const auto improve = [&](NodeId state, Value merit) {
    if (merit <= merits[state]) return;
    merits[state] = merit;
    __builtin_prefetch(steps.graph.offsets + state);
    buckets.put(state, search.bucket(merit));
  };
  for (std::uint32_t at = search.seeds.offsets[source]; at < search.seeds.offsets[source + 1]; ++at)
    improve(search.seeds.targets[at], steps.merit(search.seed_values.get(at)));
  buckets.drain(backend, [&](NodeId state) {
    for (std::uint32_t at = steps.graph.offsets[state]; at < steps.graph.offsets[state + 1]; ++at)
      improve(steps.graph.targets[at], steps.offer(at, merits[state]));
  });
}

// Where all seeds have one value and all steps add the same, it is a breadth-first search, for 64 sources in a word.
class BitSearch {
 public:
  static bool suits(const LabelSearch& search) {
    const LabelSteps& steps = search.steps;
    const auto is_uniform = [](ColumnView column, std::uint64_t rows) {
      return std::ranges::all_of(std::views::iota(std::uint64_t{0}, rows),
                                 [&](std::uint64_t row) { return column.get(row) == column.get(0); });
    };
    return search.seeds.nodes >= 16 && steps.graph.edges != 0 && steps.form.keeps && steps.form.adds &&
           !steps.form.has_floor && !steps.form.has_limit && is_uniform(search.seed_values, search.seeds.edges) &&
           is_uniform(steps.addends, steps.graph.edges);
  }

  explicit BitSearch(const LabelSearch& search)
      : search_(search), seen_(search.steps.graph.nodes), arriving_(seen_.size()) {}

  void run(const Backend& backend, Range sources) {
    const Csr seeds = search_.seeds;
    const Csr graph = search_.steps.graph;
    std::ranges::fill(seen_, 0);
    for (std::uint64_t source = sources.begin; source < sources.end; ++source) {
      for (std::uint32_t at = seeds.offsets[source]; at < seeds.offsets[source + 1]; ++at)
        reach(seeds.targets[at], Value{1} << (source - sources.begin));
    }
    Value* merits = search_.merits + sources.begin * seen_.size();
    for (Value merit = search_.steps.merit(search_.seed_values.get(0)); !next_.empty() && !backend.stopping();
         merit = search_.steps.offer(0, merit)) {
      level_.clear();
      for (const NodeId state : next_) level_.emplace_back(state, std::exchange(arriving_[state], 0));
      next_.clear();
      for (const auto& [state, members] : level_) {
        for (Value rest = members; rest != 0; rest &= rest - 1) merits[first_one(rest) * seen_.size() + state] = merit;
        for (std::uint32_t at = graph.offsets[state]; at < graph.offsets[state + 1]; ++at)
          reach(graph.targets[at], members);
      }
    }
  }

 private:
  XLOG_INLINE void reach(NodeId state, Value members) {
    members &= ~seen_[state];
    if (members == 0) return;
    if (arriving_[state] == 0) next_.push_back(state);
    arriving_[state] |= members;
    seen_[state] |= members;
  }

  const LabelSearch& search_;
  std::vector<Value> seen_;
  std::vector<Value> arriving_;  // At the next level, in the states of `next_`.
  std::vector<NodeId> next_;
  std::vector<std::pair<NodeId, Value>> level_;
};

// A lane holds how far its merit is below the best that there can be.
class VectorSearch {
 public:
  static constexpr std::uint32_t lanes = 16;
  static constexpr std::int32_t far = 1 << 30;  // Stands for no label. A sum of two lanes still fits.

  // The same step for every lane: `from < limit ? max((from & kept) + addend, floor) : far`.
  struct Step {
    NodeId origin;
    NodeId target;
    std::int32_t addend;
    std::int32_t floor;
    std::int32_t limit;
  };

  static bool suits(const LabelSearch& search) {
    return search.seeds.nodes >= lanes / 4 && search.reached.span() < far;
  }

  static std::vector<Step> steps_of(const LabelSearch& search) {
    const LabelSteps& steps = search.steps;
    const auto below = [&](Value merit) {
      return static_cast<std::int32_t>(std::min<Value>(search.reached.high - merit, far));
    };
    std::vector<Step> result(steps.graph.edges);
    for (std::uint32_t e = 0, origin = 0; e < result.size(); ++e) {
      while (steps.graph.offsets[origin + 1] <= e) ++origin;
      result[e] = {origin, steps.graph.targets[e], 0,
                   steps.form.has_floor ? below(steps.merit(steps.floors.get(e))) : 0, far};
      if (steps.form.adds) result[e].addend = std::abs(static_cast<std::int32_t>(steps.addends.get(e)));
      if (!steps.form.has_limit) continue;
      const Value least = steps.merit(steps.limits.get(e)) + (steps.form.is_strict ? 1 : 0);
      result[e].limit = least > search.reached.high ? 0 : std::min(below(least) + 1, far);
    }
    return result;
  }

  // Where each step gives a fixed value that is worse than any that lets it pass, as a timetable does, one scan in
  // order of those values takes each after all that can enable it. This is the connection scan algorithm.
  static bool sort_for_one_scan(const LabelSearch& search, std::vector<Step>& steps) {
    if (search.steps.form.keeps || std::ranges::any_of(steps, [](Step step) { return step.limit > step.floor; }))
      return false;
    std::vector<Value> order(steps.size());
    for (std::size_t s = 0; s < steps.size(); ++s) order[s] = static_cast<Value>(steps[s].floor) << 32 | s;
    radix_sort(order, 1);
    const std::vector<Step> unsorted = steps;
    for (std::size_t s = 0; s < steps.size(); ++s) steps[s] = unsorted[order[s] & UINT32_MAX];
    return true;
  }

  explicit VectorSearch(const LabelSearch& search)
      : search_(search), labels_(search.steps.graph.nodes), buckets_(labels_.size()) {}

  XLOG_CLONED void run(const Backend& backend, const std::vector<Step>& steps, bool is_one_scan, Range sources) {
    for (Labels& labels : labels_) labels.lane.fill(far);
    const Csr& seeds = search_.seeds;
    for (std::uint64_t source = sources.begin; source < sources.end; ++source) {
      for (std::uint32_t at = seeds.offsets[source]; at < seeds.offsets[source + 1]; ++at) {
        const Value merit = search_.steps.merit(search_.seed_values.get(at));
        std::int32_t& label = labels_[seeds.targets[at]].lane[source - sources.begin];
        label = std::min(label, static_cast<std::int32_t>(search_.reached.high - merit));
        if (!is_one_scan) buckets_.put(seeds.targets[at], search_.bucket(merit));
      }
    }
    for (std::size_t s = 0; is_one_scan && s < steps.size(); ++s) {
      const Step step = steps[s];
      const Labels from = labels_[step.origin];
      Labels& to = labels_[step.target];
      for (std::uint32_t i = 0; i < lanes; ++i)
        to.lane[i] = least(to.lane[i], from.lane[i] < step.limit ? step.floor : far);
    }
    const std::uint32_t* offsets = search_.steps.graph.offsets;
    const std::int32_t kept = search_.steps.form.keeps ? -1 : 0;
    buckets_.drain(
        backend, [&](NodeId state) __attribute__((always_inline)) {
          const Labels from = labels_[state];
          for (const Step step : std::span(steps).subspan(offsets[state], offsets[state + 1] - offsets[state]))
            relax(from, step, kept);
        });
    for (std::uint64_t source = sources.begin; source < sources.end; ++source) {
      Value* merits = search_.merits + source * labels_.size();
      for (std::size_t state = 0; state < labels_.size(); ++state) {
        const std::int32_t label = labels_[state].lane[source - sources.begin];
        merits[state] = label == far ? 0 : search_.reached.high - label;
      }
    }
  }

 private:
  struct alignas(64) Labels {
    std::array<std::int32_t, lanes> lane;
  };

  XLOG_INLINE void relax(const Labels& from, Step step, std::int32_t kept) {
    Labels offered;
    const Labels held = labels_[step.target];
    std::int32_t improves = 0;
    for (std::uint32_t i = 0; i < lanes; ++i) {
      const std::int32_t sum = (from.lane[i] & kept) + step.addend;
      offered.lane[i] = greatest(sum, from.lane[i] < step.limit ? step.floor : far);
      improves |= offered.lane[i] - held.lane[i];
    }
    if (improves >= 0) return;
    std::int32_t best = far;
    for (std::uint32_t i = 0; i < lanes; ++i) {
      best = least(best, offered.lane[i] < held.lane[i] ? offered.lane[i] : far);
      labels_[step.target].lane[i] = least(offered.lane[i], held.lane[i]);
    }
    buckets_.put(step.target, search_.bucket(search_.reached.high - best));
  }

  const LabelSearch& search_;
  std::vector<Labels> labels_;
  Buckets buckets_;
};

}  // namespace

Control run(Backend& backend, const LabelSearch& search) {
  const std::uint64_t sources = search.seeds.nodes;
  if (BitSearch::suits(search)) {
    PerThread<BitSearch> searches;
    in_parallel({0, divide_up(sources, 64)}, 1, [&](Range part) {
      for (std::uint64_t first = 64 * part.begin; first < 64 * part.end; first += 64)
        searches.get(search).run(backend, {first, std::min(first + 64, sources)});
    });
    return {};
  }
  if (!VectorSearch::suits(search)) {
    PerThread<Buckets> buckets;
    in_parallel({0, sources}, 1, [&](Range part) {
      for (std::uint64_t source = part.begin; source < part.end; ++source)
        search_one(backend, search, source, buckets.get(search.steps.graph.nodes));
    });
    return {};
  }
  std::vector<VectorSearch::Step> steps = VectorSearch::steps_of(search);
  const bool is_one_scan = VectorSearch::sort_for_one_scan(search, steps);
  PerThread<VectorSearch> searches;
  in_parallel({0, divide_up(sources, VectorSearch::lanes)}, 1, [&](Range part) {
    for (std::uint64_t first = part.begin * VectorSearch::lanes; first < part.end * VectorSearch::lanes;
         first += VectorSearch::lanes)
      if (!backend.stopping())
        searches.get(search).run(backend, steps, is_one_scan, {first, std::min(first + VectorSearch::lanes, sources)});
  });
  return {};
}

}  // namespace xlog::cpu
