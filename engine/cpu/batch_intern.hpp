// Gives 64 symbols or records their ids at once. They wait for memory together, and the new ones share one visit to the
// counters at which all threads meet.
#pragma once

#include <array>

#include "engine/cpu/worker.hpp"

namespace xlog::cpu {

// As a step of Action::Make, for the `alive` rows. Returns those that got an id. No row waits for another thread before
// all the claimed slots are filled.
inline Value intern_batch(const JoinView& join, const Step& step, const Batch& batch, Value alive) {
  const bool is_record = step.kind == Kind::Record;
  const InternTable& table = join.dictionary[is_record ? 1 : 0];
  Control* const control = join.sink.control;
  if ((atomic_load(&control->stop) & Control::needs_ids) != 0) return 0;
  const auto content = [&](std::uint32_t i) {
    return Spelling<RowOf<Batch>>{{batch, i}, join.operands + step.a, step.b, is_record};
  };
  Value* const ids = &batch.at(step.out, 0);
  std::array<Digest, Batch::rows> digests;
  for_each_row(alive, [&](std::uint32_t i) {
    digests[i] = content(i).digest();
    __builtin_prefetch(table.slots + (digests[i].hash & table.slot_mask));
  });

  std::array<Value*, Batch::rows> slots;
  Value claimed = 0;
  Value met = 0;  // An entry with the same tag.
  Value words = 0;
  for_each_row(alive, [&](std::uint32_t i) {
    const auto [slot, seen] = claim_or_find(table.slots, table.slot_mask, digests[i].hash);
    slots[i] = slot;
    ids[i] = (seen & wide_slot::place_mask) - 2;
    if (seen == 0) {
      claimed |= Value{1} << i;
      words += divide_up(digests[i].length, 8);
    } else if (ids[i] < table.limit) {
      met |= Value{1} << i;
      __builtin_prefetch(table.entries + ids[i]);
    }
  });
  InternTable::Room room = claimed == 0 ? InternTable::Room{} : table.reserve(count_ones(claimed), words);
  for_each_row(claimed, [&](std::uint32_t i) {
    ids[i] = content(i).write(table, room.id++, room.word, digests[i].length);
    room.word += divide_up(digests[i].length, 8);
    publish_id(slots[i], digests[i].hash, ids[i]);
    if (ids[i] == no_entry) atomic_or(&control->stop, Control::needs_ids);
  });

  for_each_row(met, [&](std::uint32_t i) { __builtin_prefetch(table.entries[ids[i]].bytes()); });
  for_each_row(alive & ~claimed, [&](std::uint32_t i) {
    if ((met >> i & 1) == 0 || !content(i).equals(table.entries + ids[i], digests[i].length))
      ids[i] = intern(table, content(i), control);
  });
  return alive & mask_where([&](std::size_t i) { return ids[i] != no_entry; });
}

}  // namespace xlog::cpu
