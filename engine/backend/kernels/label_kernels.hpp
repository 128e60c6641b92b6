// A linear recursion with one min or max is a search for best labels, as for shortest paths: each source gives its
// seeds a value, and each step offers its target a value that is no better than that of its origin, or a fixed one.
// Without a cycle, as for longest paths in a DAG, it may be better too.
//
// A label is held as its merit, which is greater where the value is better. Zero means that there is none.
#pragma once

#include "engine/backend/kernels/component_kernels.hpp"
#include "planner/ir/arithmetic_power.hpp"
#include "planner/plan/bounds.hpp"
#include "planner/plan/label_form.hpp"

namespace xlog {

struct LabelSteps {
  Csr graph;
  LabelForm form;
  // By edge, where the form has them.
  ColumnView addends;
  ColumnView floors;
  ColumnView limits;

  // Its own inverse.
  XLOG_INLINE Value merit(Value value) const { return form.is_max ? value : ~value; }

  // The merit that the edge offers its target, or zero.
  XLOG_INLINE Value offer(std::uint32_t edge, Value from) const {
    if (form.has_limit && from < merit(limits.get(edge)) + (form.is_strict ? 1 : 0)) return 0;
    if (!form.keeps) return merit(floors.get(edge));
    Value value = merit(from);
    if (form.adds && form.kind == Kind::Float) {
      const double addend = to_float(addends.get(edge));
      value = from_float(form.scales ? to_float(value) * addend : to_float(value) + addend);
    }
    if (form.adds && form.kind != Kind::Float) value += addends.get(edge) + (form.kind == Kind::Signed ? sign_bit : 0);
    return form.has_floor ? least(merit(value), merit(floors.get(edge))) : merit(value);
  }
};

// Delta-stepping: the states are worked off in buckets of about equal value, the best first. A state whose label
// improves again is taken again, so the width of the buckets cannot change the result.
struct LabelSearch {
  LabelSteps steps;
  Csr seeds;
  ColumnView seed_values;
  Value* merits = nullptr;  // By source, then by state. Zeros at first.
  double bucket_width = 1;
  Bounds reached;  // Holds the merit of every label.

  // Better labels have lower ones. The bits of a positive float grow about as its logarithm does.
  XLOG_INLINE Value bucket(Value merit) const {
    if (steps.form.kind != Kind::Float || steps.form.scales)
      return ~merit >> bit_length(static_cast<Value>(least(bucket_width / 2, 0x1p62)));
    const double widths = to_float(steps.merit(merit)) / bucket_width;
    return from_signed(
        static_cast<std::int64_t>(greatest(-0x1p62, least(steps.form.is_max ? -widths : widths, 0x1p62))));
  }

  // The end of a bucket that starts at the best merit. One that slides in this way takes fewer rounds than fixed ones.
  XLOG_INLINE Value horizon(Value best) const {
    if (steps.form.kind != Kind::Float || steps.form.scales)
      return best - least(best, static_cast<Value>(least(bucket_width, 0x1p63)));
    const double value = to_float(steps.merit(best)) + (steps.form.is_max ? -bucket_width : bucket_width);
    return least(best, steps.merit(from_float(value)));
  }
};

// Where the steps have no cycle, a state's label is final once all its predecessors have made their offers. An item is
// a source and one of some states of which that is true.
struct OfferLabels {
  LabelSteps steps;
  const NodeId* states = nullptr;
  std::uint32_t count = 0;
  Value* merits = nullptr;

  XLOG_INLINE void operator()(std::uint64_t item) const {
    Value* const own = merits + item / count * steps.graph.nodes;
    const NodeId state = states[item % count];
    for (std::uint32_t edge = steps.graph.offsets[state]; own[state] != 0 && edge < steps.graph.offsets[state + 1];
         ++edge)
      raise_to(own + steps.graph.targets[edge], steps.offer(edge, own[state]));
  }
};

// An item is a source.
struct SeedLabels {
  LabelSearch search;

  XLOG_INLINE void operator()(std::uint64_t source) const {
    for (std::uint32_t seed = search.seeds.offsets[source]; seed < search.seeds.offsets[source + 1]; ++seed)
      raise_to(search.merits + source * search.steps.graph.nodes + search.seeds.targets[seed],
               search.steps.merit(search.seed_values.get(seed)));
  }
};

// Where symmetric steps only copy a label, each component has the best of its seeds. With `seeds`, an item is a seed
// and raises its root. Without, it is a state and takes its root's label.
struct ShareLabels {
  Forest forest;
  LabelSteps steps;
  const NodeId* seeds = nullptr;
  ColumnView seed_values;
  Value* merits = nullptr;

  XLOG_INLINE void operator()(std::uint64_t item) const {
    const NodeId root = forest.root(seeds != nullptr ? seeds[item] : item);
    if (seeds != nullptr) raise_to(merits + root, steps.merit(seed_values.get(item)));
    if (seeds == nullptr && root != item) merits[item] = merits[root];
  }
};

// The labels of some sources, in as few bits as their merits need. Each source starts a new word.
struct LabelMatrix {
  const Value* words = nullptr;
  std::uint64_t row_words = 0;
  std::uint32_t shift = 0;  // A word has 1 << shift cells.
  Value floor = 0;          // A cell is how far its merit lies above this.

  XLOG_INLINE std::uint32_t cell_bits() const { return 64 >> shift; }
  XLOG_INLINE Value cell(std::uint64_t source, std::uint64_t state) const {
    const Value word = words[source * row_words + (state >> shift)];
    return word >> (state * cell_bits() % 64) & ~Value{0} >> (64 - cell_bits());
  }
};

// An item is `grain` merits.
struct MeasureLabels {
  static constexpr std::uint32_t grain = 64;

  const Value* merits = nullptr;
  std::uint64_t count = 0;
  Value* extremes = nullptr;  // The negated least merit that is not zero, and the greatest. Zeros at first.

  XLOG_INLINE void operator()(std::uint64_t item) const {
    Value worst = 0;
    Value best = 0;
    for (std::uint64_t at = item * grain; at < least((item + 1) * grain, count); ++at) {
      worst = greatest(worst, -merits[at]);
      best = greatest(best, merits[at]);
    }
    raise_to(extremes, worst);
    raise_to(extremes + 1, best);
  }
};

// An item is a word of the matrix.
struct PackLabels {
  const Value* merits = nullptr;
  std::uint64_t states = 0;
  LabelMatrix matrix;
  Value* out = nullptr;

  XLOG_INLINE void operator()(std::uint64_t item) const {
    const std::uint64_t source = item / matrix.row_words;
    const std::uint64_t first = (item - source * matrix.row_words) << matrix.shift;
    const Value* from = merits + source * states + first;
    const std::uint64_t cells = least(std::uint64_t{1} << matrix.shift, states - first);
    Value word = 0;
    for (std::uint64_t c = 0; c < cells; ++c)
      word |= (greatest(from[c], matrix.floor) - matrix.floor) << c * matrix.cell_bits();
    out[item] = word;
  }
};

// The rows of all labels. An item is `grain` states of one source. The fields of both sides are as in ClosureView.
struct ListLabels {
  bool is_max = false;
  LabelMatrix matrix;
  RowsView sources;
  RowsView states;
  Field value;
  std::uint32_t grain = 1;
  Value* out = nullptr;

  XLOG_INLINE std::uint64_t items_per_source() const { return divide_up(states.count, grain); }

  template <class Visit>
  XLOG_INLINE void for_labels(std::uint64_t item, const Visit& visit) const {
    const std::uint64_t source = item / items_per_source();
    const std::uint64_t first = (item - source * items_per_source()) * grain;
    for (std::uint64_t state = first; state < least(first + grain, states.count); ++state) {
      if (const Value cell = matrix.cell(source, state); cell != 0) visit(source, state, matrix.floor + cell);
    }
  }

  XLOG_INLINE std::uint64_t count(std::uint64_t item) const {
    std::uint64_t labels = 0;
    for_labels(item, [&](std::uint64_t, std::uint64_t, Value) { ++labels; });
    return labels;
  }

  XLOG_INLINE void write(std::uint64_t item, std::uint64_t place) const {
    for_labels(item, [&](std::uint64_t source, std::uint64_t state, Value merit) {
      Value* row = out + place++ * states.words;
      for (std::uint32_t w = 0; w < states.words; ++w) row[w] = sources[source][w] | states[state][w];
      row[value.word] |= value.bits_of(is_max ? merit : ~merit);
    });
  }
};

}  // namespace xlog
