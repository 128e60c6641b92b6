// The streams on the CPU. A thread marks a range in a bit set of its own, and gathers from that with vector
// instructions.
#include "engine/backend/kernels/streams.hpp"

#include <algorithm>
#include <utility>

#include "engine/cpu/operators.hpp"
#include "engine/cpu/simd.hpp"

namespace xlog::cpu {
namespace {

using Task = Streams::Task;

// For what the vector loops keep of the list.
XLOG_INLINE void make_room(std::vector<std::uint32_t>& kept, List list) {
  if (kept.size() < list.size() + simd::most_lanes) kept.resize(list.size() + simd::most_lanes);
}

// A Payload is what a match needs of the marked range: a sum its one label, counted from the field's low end, and a
// listing the place of its row. They lie by key, so narrow ones miss the cache less.
template <Task What, class Payload>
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
    const std::uint32_t side = 1 - Streams::side_of(ranges[0]);
    const std::uint32_t* labelled = What == Task::Sum ? streams_.sum.streamed[side].words : nullptr;
    const NodeId* keys = (labelled != nullptr ? labelled : streams_.sides[side].keys) + List::of(ranges[1]).begin;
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
    const std::uint32_t* labelled = streams_.sum.streamed[side].words;
    for (std::uint32_t at = list.begin; at < list.end; ++at) {
      payloads[level.keys[at]] = What != Task::Sum     ? at
                                 : labelled != nullptr ? labelled[at] & label.mask
                                                       : label.get(level.rows[at]) - label.low;
    }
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
    make_room(hits_, streamed);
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
    make_room(seen_, list);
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
    for (std::size_t h = 0; side == marked_side && h < hits.size(); ++h)
      visit(h, field.get(rows[payloads[keys[hits[h]]]]));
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

  // `key_of` and `label_of` give those of each match in the stream.
  template <class KeyOf, class LabelOf>
  XLOG_INLINE Value add_up(std::size_t count, std::uint32_t side, const KeyOf& key_of, const LabelOf& label_of) const {
    const LabelSum sum = streams_.sum;
    const Payload* payloads = payloads_.get();
    const bool in_set = streams_.has_label(side);
    const bool in_stream = streams_.has_label(1 - side);
    const auto total_of = [&](const auto& term) {
      Value total = 0;
      for (std::size_t h = 0; h < count; ++h) total += term(h);
      return total;
    };
    const auto marked = [&](std::size_t h) { return (sum.labels[side].low + payloads[key_of(h)]) ^ sum.bias; };
    const auto streamed = [&](std::size_t h) { return label_of(h) ^ sum.bias; };
    if (sum.multiplies && in_set && in_stream) return total_of([&](std::size_t h) { return marked(h) * streamed(h); });
    // A side without a label has a constant, which is a factor or a term of each match.
    const auto constant = [&](std::uint32_t s) { return sum.labels[s].low ^ sum.bias; };
    const Value of_set = in_set ? total_of(marked) : count * constant(side);
    const Value of_stream = in_stream ? total_of(streamed) : count * constant(1 - side);
    if (!sum.multiplies) return of_set + of_stream;
    return in_set ? of_set * constant(1 - side) : of_stream * constant(side);
  }

  XLOG_INLINE void sum_labelled_keys(std::uint64_t item, std::uint64_t binding, std::uint32_t side, List streamed) {
    const LabelledKeys stream = streams_.sum.streamed[1 - side];
    const Field label = streams_.sum.labels[1 - side];
    make_room(hits_, streamed);
    std::uint32_t* const kept = hits_.data();
    const std::size_t count =
        simd::keep_marked(marks_.data(), {stream.words + streamed.begin, streamed.size()}, stream.key_shift, kept);
    const auto key_of = [&](std::size_t h) { return kept[h] >> stream.key_shift; };
    const auto label_of = [&](std::size_t h) { return label.low + (kept[h] & label.mask); };
    streams_.set_result(item, binding, count, add_up(count, side, key_of, label_of));
  }

  XLOG_INLINE void take(std::uint64_t item, std::uint64_t binding, Value marked, List streamed) {
    const Streams& streams = streams_;
    const std::uint32_t side = Streams::side_of(marked);
    const TrieLevel& stream = streams.sides[1 - side];
    const bool by_marks = is_marked(marked, streamed);
    const bool is_plain = by_marks && !stream.repeats && streams.further_sides == 0;
    if (What == Task::Count && is_plain) {
      return streams.set_result(item, binding,
                                simd::count_marked(marks_.data(), {stream.keys + streamed.begin, streamed.size()}), 0);
    }
    if (What == Task::Sum && is_plain && streams.sum.streamed[1 - side].words != nullptr)
      return sum_labelled_keys(item, binding, side, streamed);
    std::size_t count = find_hits(marked, streamed, by_marks);
    for (std::uint32_t s = 0; s < streams.further_sides; ++s)
      count = sift_hits(count, stream.keys, streams.further_keys[s], streams.further_range(binding, s));
    const std::span<const std::uint32_t> hits(hits_.data(), count);
    if constexpr (What == Task::List) {
      write(hits, side, streams.rows + binding * streams.words,
            streams.matches + (streams.starts[item] - streams.first_match) * streams.words);
    } else {
      const Field label = streams.sum.labels[1 - side];
      const auto key_of = [&](std::size_t h) { return stream.keys[hits[h]]; };
      const auto label_of = [&](std::size_t h) { return label.get(stream.rows[hits[h]]); };
      streams.set_result(item, binding, count, What == Task::Sum ? add_up(count, side, key_of, label_of) : 0);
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

template <Task What, class Payload = std::uint32_t>
Control run_streams(const Backend& backend, const Streams& streams) {
  Control control;
  PerThread<Streamer<What, Payload>> streamers;
  in_parts(backend, streams.items, 1024, [&](Range items) {
    if (atomic_load(&control.work) <= streams.most_keys) atomic_add(&control.work, streamers.get(streams).run(items));
  });
  control.stop = control.work > streams.most_keys ? Control::over_limit : 0;
  return control;
}

}  // namespace

Control run(Backend& backend, const Streams& streams) {
  if (streams.task == Task::Count) return run_streams<Task::Count>(backend, streams);
  if (streams.task == Task::List) return run_streams<Task::List>(backend, streams);
  return (streams.sum.labels[0].mask | streams.sum.labels[1].mask) <= UINT16_MAX
             ? run_streams<Task::Sum, std::uint16_t>(backend, streams)
             : run_streams<Task::Sum, Value>(backend, streams);
}

}  // namespace xlog::cpu
