// The streams on the CPU. A thread marks a range in a bit set of its own, and gathers from that with vector
// instructions.
#include "engine/backend/kernels/streams.hpp"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "engine/cpu/operators.hpp"
#include "engine/cpu/simd.hpp"

namespace xlog::cpu {
namespace {

using Task = Streams::Task;

template <Task What>
class Streamer {
 public:
  explicit Streamer(const Streams& streams) : streams_(streams), marks_(streams.key_count / 32 + 1) {
    if (streams.further_sides != 0) unseen_.resize(marks_.size());
    if (streams.has_label(0) || streams.has_label(1))
      payloads_ = std::make_unique_for_overwrite<Payload[]>(streams.key_count);
  }

  // Returns how many keys it has streamed.
  XLOG_CLONED std::uint64_t run(Range items) {
    std::uint64_t keys = 0;
    for (std::uint64_t item = items.begin; item < items.end; ++item) {
      prefetch(item, items.end);
      if (What == Task::List && streams_.sizes[item] == 0) continue;
      const std::uint64_t binding = streams_.binding_of(item);
      const List streamed = List::of(streams_.ranges[2 * binding + 1]);
      keys += streamed.size();
      if (const Value marked = streams_.ranges[2 * binding]; streams_.is_merged(marked)) {
        streams_.merge<What>(item, binding);
      } else if (streamed.size() != 0) {
        take(item, binding, marked, streamed);
      }
    }
    return keys;
  }

 private:
  // What a match needs of the marked range: a sum its one label, and a listing the place of its row.
  using Payload = std::conditional_t<What == Task::Sum, Value, std::uint32_t>;

  // A search costs as much as to mark so many keys.
  static constexpr std::uint64_t marks_per_search = 8;

  // First a binding's ranges, and then the start of its stream.
  XLOG_INLINE void prefetch(std::uint64_t item, std::uint64_t end) const {
    if (item + 16 < end) {
      __builtin_prefetch(streams_.ranges + 2 * streams_.binding_of(item + 16));
      __builtin_prefetch(streams_.further_ranges + streams_.further_sides * streams_.binding_of(item + 16));
    }
    if (item + 6 >= end) return;
    const std::uint64_t binding = streams_.binding_of(item + 6);
    const Value* ranges = streams_.ranges + 2 * binding;
    const NodeId* keys = streams_.sides[1 - Streams::side_of(ranges[0])].keys + List::of(ranges[1]).begin;
    __builtin_prefetch(keys);
    __builtin_prefetch(keys + 16);
    __builtin_prefetch(streams_.rows + binding * streams_.words);
    for (std::uint32_t s = 0; s < streams_.further_sides; ++s)
      __builtin_prefetch(streams_.further_keys[s] + streams_.further_range(binding, s).begin);
  }

  XLOG_INLINE void keep_payloads(std::uint32_t side, List list) {
    const TrieLevel level = streams_.sides[side];
    const Field label = streams_.sum.labels[side];
    Payload* payloads = payloads_.get();
    for (std::uint32_t at = list.begin; at < list.end; ++at)
      payloads[level.keys[at]] = What == Task::Sum ? label.get(level.rows[at]) : at;
  }

  XLOG_INLINE void mark(Value marked) {
    const NodeId* keys = streams_.sides[Streams::side_of(marked_)].keys;
    for (List old = List::of(marked_); old.size() != 0; ++old.begin) marks_[keys[old.begin] / 32] = 0;
    marked_ = marked;
    keys = streams_.sides[Streams::side_of(marked)].keys;
    const List list = List::of(marked);
    for (std::uint32_t at = list.begin; at < list.end; ++at) marks_[keys[at] / 32] |= 1U << (keys[at] % 32);
    if (streams_.has_label(Streams::side_of(marked))) keep_payloads(Streams::side_of(marked), list);
  }

  // A range is marked once the searches in it have cost as much as that will.
  XLOG_INLINE bool is_marked(Value marked, List streamed) {
    if (marked == marked_) return true;
    if (std::exchange(searched_, marked) != marked) {
      searches_ = 0;
      mark(0);  // Searches overwrite its payloads.
    }
    searches_ += streamed.size();
    if (searches_ * marks_per_search < List::of(marked).size()) return false;
    mark(marked);
    return true;
  }

  // Into `hits_`, the places of the stream's matches. Returns how many those are.
  XLOG_INLINE std::size_t find_hits(Value marked, List streamed, bool by_marks) {
    const TrieLevel& set = streams_.sides[Streams::side_of(marked)];
    const TrieLevel& stream = streams_.sides[1 - Streams::side_of(marked)];
    if (hits_.size() < streamed.size() + simd::most_lanes) hits_.resize(streamed.size() + simd::most_lanes);
    std::size_t count = 0;
    if (by_marks) {
      RowsView labelled = stream.rows;
      if (!streams_.has_label(1 - Streams::side_of(marked))) labelled.stride = 0;  // Only one row is fetched then.
      count = simd::place_marked(marks_.data(), {stream.keys + streamed.begin, streamed.size()}, streamed.begin,
                                 hits_.data(), labelled);
    }
    List rest = List::of(marked);
    for (std::uint32_t at = streamed.begin; !by_marks && at < streamed.end; ++at) {
      rest.begin = gallop(rest.begin, rest.end, [&](std::uint32_t i) { return set.keys[i] < stream.keys[at]; });
      if (rest.size() == 0 || set.keys[rest.begin] != stream.keys[at]) continue;
      hits_[count++] = at;
      if (payloads_) keep_payloads(Streams::side_of(marked), {rest.begin, rest.begin + 1});
    }
    if (!stream.repeats) return count;
    const auto is_repeat = [&](std::uint32_t at) { return !stream.is_first(streamed, at); };
    return count - std::ranges::remove_if(std::span(hits_).first(count), is_repeat).size();
  }

  // Keeps those of the hits whose `keys` a further range has too, and returns how many those are. The hits are marked,
  // and that range streams past them, unless it is far longer.
  XLOG_INLINE std::size_t sift_hits(std::size_t count, const NodeId* keys, const NodeId* further, List list) {
    constexpr std::size_t keys_per_search = 32;
    const std::span<std::uint32_t> hits(hits_.data(), std::exchange(count, 0));
    if (list.size() > keys_per_search * hits.size()) {
      for (const std::uint32_t at : hits) {
        list.begin = gallop(list.begin, list.end, [&](std::uint32_t i) { return further[i] < keys[at]; });
        hits[count] = at;
        count += list.size() != 0 && further[list.begin] == keys[at] ? 1 : 0;
      }
      return count;
    }
    std::uint32_t* unseen = unseen_.data();
    for (const std::uint32_t at : hits) unseen[keys[at] / 32] |= 1U << (keys[at] % 32);
    if (seen_.size() < list.size() + simd::most_lanes) seen_.resize(list.size() + simd::most_lanes);
    const std::size_t seen = simd::place_marked(unseen, {further + list.begin, list.size()}, list.begin, seen_.data(),
                                                {.data = streams_.ranges, .stride = 0});
    for (const std::uint32_t at : std::span(seen_).first(seen)) unseen[further[at] / 32] &= ~(1U << (further[at] % 32));
    for (const std::uint32_t at : hits) {
      const std::uint32_t bit = unseen[keys[at] / 32] & 1U << (keys[at] % 32);
      unseen[keys[at] / 32] ^= bit;
      hits[count] = at;
      count += bit == 0 ? 1 : 0;
    }
    return count;
  }

  // The labels of the hits on one side.
  template <class Visit>
  XLOG_INLINE void for_labels(std::span<const std::uint32_t> hits, std::uint32_t side, std::uint32_t marked_side,
                              const Field field, const Visit& visit) const {
    const NodeId* keys = streams_.sides[1 - marked_side].keys;
    const Payload* payloads = payloads_.get();
    const RowsView rows = streams_.sides[side].rows;
    for (std::size_t h = 0; side == marked_side && h < hits.size(); ++h) {
      const Payload payload = payloads[keys[hits[h]]];
      visit(h, What == Task::Sum ? payload : field.get(rows[payload]));
    }
    for (std::size_t h = 0; side != marked_side && h < hits.size(); ++h) visit(h, field.get(rows[hits[h]]));
  }

  // A column at a time.
  XLOG_INLINE void write(std::span<const std::uint32_t> hits, std::uint32_t side, const Value* row, Value* out) const {
    const std::uint32_t words = streams_.words;
    const NodeId* keys = streams_.sides[1 - side].keys;
    for (std::uint32_t w = 0; w < words; ++w) {
      const Value known = row[w];
      const Value unit = streams_.key.word == w ? Value{1} << streams_.key.shift : 0;
      for (std::size_t h = 0; h < hits.size(); ++h) out[h * words + w] = known | keys[hits[h]] * unit;
    }
    for (std::uint32_t l = 0; l < streams_.labels.size; ++l) {
      const LabelMove label = streams_.labels[l];
      for_labels(hits, label.side, side, label.from, [&](std::size_t h, Value value) {
        out[h * words + label.to.word] |= (value - label.to.low) << label.to.shift;
      });
    }
  }

  XLOG_INLINE Value add_up(std::span<const std::uint32_t> hits, std::uint32_t side) const {
    const LabelSum sum = streams_.sum;
    Value total = 0;
    if (sum.multiplies && streams_.has_label(0) && streams_.has_label(1)) {
      const RowsView rows = streams_.sides[1 - side].rows;
      const Field streamed = sum.labels[1 - side];
      for_labels(hits, side, side, sum.labels[side], [&](std::size_t h, Value value) {
        total += (value ^ sum.bias) * (streamed.get(rows[hits[h]]) ^ sum.bias);
      });
      return total;
    }
    // A constant is then the factor or a term of each match.
    Value totals[2] = {};
    for (std::uint32_t s = 0; s < 2; ++s) {
      if (!streams_.has_label(s)) totals[s] = hits.size() * (sum.labels[s].low ^ sum.bias);
      for_labels(hits.first(streams_.has_label(s) ? hits.size() : 0), s, side, sum.labels[s],
                 [&](std::size_t, Value value) { totals[s] += value ^ sum.bias; });
    }
    const std::uint32_t constant = streams_.has_label(0) ? 1 : 0;
    return sum.multiplies ? totals[1 - constant] * (sum.labels[constant].low ^ sum.bias) : totals[0] + totals[1];
  }

  XLOG_INLINE void take(std::uint64_t item, std::uint64_t binding, Value marked, List streamed) {
    const Streams& streams = streams_;
    const std::uint32_t side = Streams::side_of(marked);
    const TrieLevel& stream = streams.sides[1 - side];
    const bool by_marks = is_marked(marked, streamed);
    if (What == Task::Count && by_marks && !stream.repeats && streams.further_sides == 0) {
      return streams.set_result(item, binding,
                                simd::count_marked(marks_.data(), {stream.keys + streamed.begin, streamed.size()}), 0);
    }
    std::size_t count = find_hits(marked, streamed, by_marks);
    for (std::uint32_t s = 0; s < streams.further_sides; ++s)
      count = sift_hits(count, stream.keys, streams.further_keys[s], streams.further_range(binding, s));
    const std::span<const std::uint32_t> hits(hits_.data(), count);
    if constexpr (What == Task::List) {
      write(hits, side, streams.rows + binding * streams.words,
            streams.matches + (streams.starts[item] - streams.first_match) * streams.words);
    } else {
      streams.set_result(item, binding, count, What == Task::Sum ? add_up(hits, side) : 0);
    }
  }

  const Streams streams_;
  std::vector<std::uint32_t> marks_;
  std::unique_ptr<Payload[]> payloads_;  // By key, from the range that it was last found in or marked for.
  std::vector<std::uint32_t> hits_;
  std::vector<std::uint32_t> unseen_;  // A bit for each key. All are zero between two bindings.
  std::vector<std::uint32_t> seen_;
  Value marked_ = 0;
  Value searched_ = 0;
  std::uint64_t searches_ = 0;
};

template <Task What>
Control run_streams(const Backend& backend, const Streams& streams) {
  Control control;
  PerThread<Streamer<What>> streamers;
  in_parts(backend, streams.items, 1024, [&](Range items) {
    if (atomic_load(&control.work) <= streams.most_keys) atomic_add(&control.work, streamers.get(streams).run(items));
  });
  control.stop = control.work > streams.most_keys ? Control::over_limit : 0;
  return control;
}

}  // namespace

Control run(Backend& backend, const Streams& streams) {
  if (streams.task == Task::Count) return run_streams<Task::Count>(backend, streams);
  return streams.task == Task::Sum ? run_streams<Task::Sum>(backend, streams)
                                   : run_streams<Task::List>(backend, streams);
}

}  // namespace xlog::cpu
