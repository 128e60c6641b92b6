#include "engine/cpu/simd.hpp"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/cpu/simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace xlog::cpu::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t block_words = 16;
using Words = hn::CappedTag<Value, block_words>;
using Ids = hn::CappedTag<NodeId, most_lanes>;

// A block that gains nothing is not written, so the page of an empty one is never touched.
template <class Gained>
HWY_INLINE bool or_block(Value* to, const Gained& gained) {
  const Words tag;
  auto any = hn::Zero(tag);
  for (std::size_t w = 0; w < block_words; w += hn::Lanes(tag)) any = hn::Or(any, gained(w));
  if (hn::AllTrue(tag, hn::Eq(any, hn::Zero(tag)))) return false;
  for (std::size_t w = 0; w < block_words; w += hn::Lanes(tag))
    hn::StoreU(hn::Or(hn::LoadU(tag, to + w), gained(w)), tag, to + w);
  return true;
}

bool or_edges(const Propagation& propagation, Range words, Range edges) {
  const Words tag;
  Value* bits = propagation.bits;
  const Value* admitted = propagation.admitted;
  bool changed = false;
  for (std::uint64_t e = edges.begin; e < edges.end; ++e) {
    const Value* from = bits + propagation.edges[e].from * propagation.row_words;
    const std::uint64_t to = propagation.edges[e].to * propagation.row_words;
    const std::uint64_t guarded = propagation.guarded_end(propagation.edges[e]) * propagation.row_words;
    for (std::uint64_t block = words.begin; block < words.end; block += block_words) {
      const auto offered = [&](std::size_t w) HWY_ATTR { return hn::LoadU(tag, from + block + w); };
      const auto fresh = [&](std::size_t w) HWY_ATTR {
        const auto wanted =
            hn::AndNot(hn::LoadU(tag, bits + to + block + w), hn::LoadU(tag, admitted + guarded + block + w));
        return hn::And(offered(w), wanted);
      };
      changed |= admitted == nullptr ? or_block(bits + to + block, offered) : or_block(bits + to + block, fresh);
    }
  }
  return changed;
}

// One or zero in each lane, for a vector of the list from that place on.
HWY_INLINE auto marks_at(const std::uint32_t* marks, std::span<const NodeId> list, std::size_t at, int shift = 0) {
  const Ids tag;
  const auto in_list = hn::FirstN(tag, least(list.size() - at, most_lanes));
  const auto ids = hn::IfThenElseZero(in_list, hn::ShiftRightSame(hn::LoadU(tag, list.data() + at), shift));
  const auto words = hn::GatherIndex(tag, marks, hn::BitCast(hn::RebindToSigned<Ids>(), hn::ShiftRight<5>(ids)));
  return hn::IfThenElseZero(in_list, hn::And(hn::Shr(words, hn::And(ids, hn::Set(tag, 31))), hn::Set(tag, 1)));
}

std::size_t count_ids(const std::uint32_t* marks, std::span<const NodeId> list) {
  const Ids tag;
  auto sums = hn::Zero(tag);
  for (std::size_t at = 0; at < list.size(); at += hn::Lanes(tag)) sums = hn::Add(sums, marks_at(marks, list, at));
  return hn::GetLane(hn::SumOfLanes(tag, sums));
}

std::size_t place_ids(const std::uint32_t* marks, std::span<const NodeId> list, std::uint32_t first, std::uint32_t* out,
                      RowsView wanted) {
  const Ids tag;
  std::size_t count = 0;
  for (std::size_t at = 0; at < list.size(); at += hn::Lanes(tag)) {
    const auto marked = hn::Eq(marks_at(marks, list, at), hn::Set(tag, 1));
    const auto places = hn::Add(hn::Iota(tag, 0), hn::Set(tag, first + at));
    hn::StoreU(hn::Compress(places, marked), tag, out + count);
    // The vector's first match and its last. Without any, these are harmless, and cheaper than a branch.
    __builtin_prefetch(wanted[out[count]]);
    count += hn::CountTrue(tag, marked);
    __builtin_prefetch(wanted[out[greatest<std::size_t>(count, 1) - 1]]);
  }
  return count;
}

std::size_t keep_words(const std::uint32_t* marks, std::span<const std::uint32_t> list, int shift, std::uint32_t* out) {
  const Ids tag;
  std::size_t count = 0;
  for (std::size_t at = 0; at < list.size(); at += hn::Lanes(tag)) {
    const auto marked = hn::Eq(marks_at(marks, list, at, shift), hn::Set(tag, 1));
    hn::StoreU(hn::Compress(hn::LoadU(tag, list.data() + at), marked), tag, out + count);
    count += hn::CountTrue(tag, marked);
  }
  return count;
}

std::size_t sift_words(std::span<const Value> rows, Field field, const Value* bits, Value low, Value last, Value* out) {
  const Words tag;
  const std::size_t lanes = hn::Lanes(tag);
  std::size_t count = 0;
  for (std::size_t at = 0; at < rows.size(); at += 64) {
    const std::size_t size = least<std::size_t>(64, rows.size() - at);
    Value flags = 0;
    std::size_t i = 0;
    for (; i + lanes <= size; i += lanes) {
      const auto shifted = hn::ShiftRightSame(hn::LoadU(tag, rows.data() + at + i), static_cast<int>(field.shift));
      const auto distances = hn::Add(hn::And(shifted, hn::Set(tag, field.mask)), hn::Set(tag, field.low - low));
      const auto places = hn::Min(distances, hn::Set(tag, last));
      const auto words =
          hn::GatherIndex(tag, bits, hn::BitCast(hn::RebindToSigned<Words>(), hn::ShiftRight<6>(places)));
      const auto kept = hn::TestBit(hn::Shr(words, hn::And(places, hn::Set(tag, 63))), hn::Set(tag, 1));
      Value some = 0;
      hn::StoreMaskBits(tag, kept, reinterpret_cast<std::uint8_t*>(&some));
      flags |= some << i;
    }
    for (; i < size; ++i) {
      const Value place = least(field.get(&rows[at + i]) - low, last);
      flags |= (bits[place / 64] >> (place % 64) & 1) << i;
    }
    for (; flags != 0; flags &= flags - 1) out[count++] = field.get(&rows[at + first_one(flags)]);
  }
  return count;
}

}  // namespace xlog::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace xlog::cpu::simd {

HWY_EXPORT(or_edges);
HWY_EXPORT(count_ids);
HWY_EXPORT(place_ids);
HWY_EXPORT(keep_words);
HWY_EXPORT(sift_words);

bool or_along_edges(const Propagation& propagation, Range words, Range edges) {
  return HWY_DYNAMIC_DISPATCH(or_edges)(propagation, words, edges);
}

std::size_t count_marked(const std::uint32_t* marks, std::span<const NodeId> list) {
  return HWY_DYNAMIC_DISPATCH(count_ids)(marks, list);
}

std::size_t place_marked(const std::uint32_t* marks, std::span<const NodeId> list, std::uint32_t first,
                         std::uint32_t* out, RowsView wanted) {
  return HWY_DYNAMIC_DISPATCH(place_ids)(marks, list, first, out, wanted);
}

std::size_t keep_marked(const std::uint32_t* marks, std::span<const std::uint32_t> list, std::uint32_t shift,
                        std::uint32_t* out) {
  return HWY_DYNAMIC_DISPATCH(keep_words)(marks, list, static_cast<int>(shift), out);
}

std::size_t sift_rows(std::span<const Value> rows, Field field, const Value* bits, Value low, Value last, Value* out) {
  return HWY_DYNAMIC_DISPATCH(sift_words)(rows, field, bits, low, last, out);
}

}  // namespace xlog::cpu::simd
#endif
