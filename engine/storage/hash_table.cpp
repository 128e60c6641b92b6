#include "engine/storage/hash_table.hpp"
#include "engine/backend/kernels/sink_kernels.hpp"

#include <bit>

namespace xlog {

HashTable::HashTable(Backend& backend, SharedLayout layout, SinkView::Form form)
    : backend_(backend),
      form_(form),
      narrow_(form == SinkView::Form::KeySet && layout->last_key() < UINT32_MAX),
      log_{std::move(layout)} {}

Table HashTable::keys(Range range) const {
  Table table = log_.slice(range);
  table.sorted = table.count <= 1;
  return table;
}

SinkView HashTable::view() const {
  return {.form = form_,
          .narrow = narrow_,
          .words = log_.layout->words(),
          .log = log_.data.get(),
          .capacity = capacity(),
          .slots = slots_.get(),
          .slot_mask = slots_for(capacity()) - 1};
}

std::uint64_t HashTable::bytes_for(std::uint64_t capacity) const {
  return (slot_words(capacity) + capacity * log_.layout->words()) * sizeof(Value);
}

std::uint64_t HashTable::slots_for(std::uint64_t keys) const {
  return std::bit_ceil(divide_up(4 * keys, backend_.model().sinks.quarters_full));
}

std::uint64_t HashTable::slot_words(std::uint64_t keys) const { return divide_up(slots_for(keys), narrow_ ? 2 : 1); }

std::uint64_t HashTable::capacity_for(std::uint64_t keys) const {
  const std::uint64_t wanted = std::max({keys, size_, backend_.model().sinks.least_hash_rows});
  return slots_for(wanted) * backend_.model().sinks.quarters_full / 4;
}

// A bitmap of n rows is met n times as often as one of a single row.
double HashTable::rows_per_bitmap(std::uint32_t column) const {
  constexpr std::uint64_t samples = 128;
  const Array<Value> counts = backend_.allocate(samples, Backend::Fill::Zero);
  backend_.for_each(64 * samples, CountNeighbours{view(), size_, log_.field(column), counts.get()});
  double bitmaps = 0;
  for (const Value count : backend_.to_host(counts.get(), samples))
    bitmaps += 1 / static_cast<double>(std::max<Value>(count, 1));
  return samples / bitmaps;
}

void HashTable::repack(const SharedLayout& layout) {
  const std::uint64_t room = capacity();
  const Table held = keys({0, size_});
  log_ = gather_tables(backend_, {&held, 1}, layout);
  reserve(room);
}

void HashTable::reserve(std::uint64_t keys) {
  slots_ = nullptr;
  Table log = allocate_table(backend_, log_.layout, capacity_for(keys));
  backend_.copy(log.data.get(), log_.data.get(), size_ * log_.stride() * sizeof(Value));
  log_ = std::move(log);
  slots_ = backend_.allocate(slot_words(capacity()), Backend::Fill::Zero);
  backend_.for_each(size_, Rehash{view()});
}

}  // namespace xlog
