// The search for best labels on the CPU: for one source at a time, or for sixteen in the lanes of a vector.
#include <algorithm>
#include <array>
#include <map>

#include "engine/backend/kernels/label_kernels.hpp"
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
    buckets_[bucket].push_back(state);
  }

  template <class Visit>
  XLOG_INLINE void drain(const Backend& backend, const Visit& visit) {
    while (!buckets_.empty() && !backend.stopping()) {
      const auto bucket = buckets_.extract(buckets_.begin());
      current_ = bucket.key();
      for (const NodeId state : bucket.mapped()) {
        if (waits_in_[state] != current_) continue;
        waits_in_[state] = nowhere;
        visit(state);
      }
    }
    current_ = 0;
  }

 private:
  static constexpr Value nowhere = ~Value{0};

  std::vector<Value> waits_in_;
  std::map<Value, std::vector<NodeId>> buckets_;
  Value current_ = 0;
};

void search_one(const Backend& backend, const LabelSearch& search, NodeId source, Buckets& buckets) {
  const LabelSteps steps = search.steps;
  Value* merits = search.merits + std::uint64_t{source} * steps.graph.nodes;
  const auto improve = [&](NodeId state, Value merit) {
    if (merit <= merits[state]) return;
    merits[state] = merit;
    buckets.put(state, search.bucket(merit));
  };
  for (std::uint32_t at = search.seeds.offsets[source]; at < search.seeds.offsets[source + 1]; ++at)
    improve(search.seeds.targets[at], steps.merit(search.seed_values.get(at)));
  buckets.drain(backend, [&](NodeId state) {
    for (std::uint32_t at = steps.graph.offsets[state]; at < steps.graph.offsets[state + 1]; ++at)
      improve(steps.graph.targets[at], steps.offer(at, merits[state]));
  });
}

// A lane holds how far its merit is below the best that there can be.
class VectorSearch {
 public:
  static constexpr std::uint32_t lanes = 16;
  static constexpr std::int32_t far = 1 << 30;  // Stands for no label. A sum of two lanes still fits.

  // The same step for every lane: `from < limit ? max((from & kept) + addend, floor) : far`.
  struct Step {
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
    for (std::uint32_t e = 0; e < result.size(); ++e) {
      result[e] = {steps.graph.targets[e], 0, steps.form.has_floor ? below(steps.merit(steps.floors.get(e))) : 0, far};
      if (steps.form.adds) result[e].addend = std::abs(static_cast<std::int32_t>(steps.addends.get(e)));
      if (!steps.form.has_limit) continue;
      const Value least = steps.merit(steps.limits.get(e)) + (steps.form.is_strict ? 1 : 0);
      result[e].limit = least > search.reached.high ? 0 : std::min(below(least) + 1, far);
    }
    return result;
  }

  explicit VectorSearch(const LabelSearch& search)
      : search_(search), labels_(search.steps.graph.nodes), buckets_(labels_.size()) {}

  XLOG_CLONED void run(const Backend& backend, const std::vector<Step>& steps, Range sources) {
    for (Labels& labels : labels_) labels.lane.fill(far);
    const Csr& seeds = search_.seeds;
    for (std::uint64_t source = sources.begin; source < sources.end; ++source) {
      for (std::uint32_t at = seeds.offsets[source]; at < seeds.offsets[source + 1]; ++at) {
        const Value merit = search_.steps.merit(search_.seed_values.get(at));
        std::int32_t& label = labels_[seeds.targets[at]].lane[source - sources.begin];
        label = std::min(label, static_cast<std::int32_t>(search_.reached.high - merit));
        buckets_.put(seeds.targets[at], search_.bucket(merit));
      }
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
  if (!VectorSearch::suits(search)) {
    PerThread<Buckets> buckets;
    in_parallel({0, sources}, 1, [&](Range part) {
      for (std::uint64_t source = part.begin; source < part.end; ++source)
        search_one(backend, search, source, buckets.get(search.steps.graph.nodes));
    });
    return {};
  }
  const std::vector<VectorSearch::Step> steps = VectorSearch::steps_of(search);
  PerThread<VectorSearch> searches;
  in_parallel({0, divide_up(sources, VectorSearch::lanes)}, 1, [&](Range part) {
    for (std::uint64_t first = part.begin * VectorSearch::lanes; first < part.end * VectorSearch::lanes;
         first += VectorSearch::lanes)
      searches.get(search).run(backend, steps, {first, std::min(first + VectorSearch::lanes, sources)});
  });
  return {};
}

}  // namespace xlog::cpu
