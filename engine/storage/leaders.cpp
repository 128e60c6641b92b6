#include "engine/storage/leaders.hpp"

#include "engine/backend/kernels/set_kernels.hpp"
#include "engine/backend/kernels/table_kernels.hpp"

namespace xlog {

Leaders find_leaders(Backend& backend, const Table& table, std::uint32_t key_columns) {
  XLOG_ASSERT(table.sorted && table.count != 0);
  const Columns& order = table.layout->order();
  const Field last_key = table.field(order[key_columns - 1]);
  const Expanded starts = expand(backend, table.count, GroupStarts{table.view(), last_key}, 1);
  const SetsView sets{table.view(), last_key, starts.data.get(), starts.count};

  // More bits would only take longer to sort.
  const std::uint32_t key_bits = bit_length(sets.keys);
  const SharedLayout hashed =
      make_layout({{0, low_bits(std::min(key_bits + 12, 64 - key_bits))}, {0, low_bits(key_bits)}});
  Table hashes = allocate_table(backend, hashed, sets.keys);
  backend.for_each(sets.keys, HashSets{sets, hashed->field(0), hashes.data.get()});
  hashes = sort_owned(backend, std::move(hashes), false);

  RowBounds bounds;
  for (std::uint32_t c = 0; c < 2 * key_columns; ++c) bounds.push_back(table.layout->bounds()[order[c % key_columns]]);
  Table leaders = allocate_table(backend, make_layout(std::move(bounds)), sets.keys);
  leaders.sorted = true;
  std::vector<FieldMove> moves;
  moves.reserve(leaders.layout->arity());
  for (std::uint32_t c = 0; c < 2 * key_columns; ++c)
    moves.push_back({table.field(order[c % key_columns]), leaders.field(c)});
  const Array<std::uint32_t> leads = backend.allocate<std::uint32_t>(sets.keys);
  ChooseLeaders choice{sets, hashes.data.get(), key_bits, {}, leaders.stride(), leaders.data.get(), leads.get()};
  const auto spilled = fill_small_array(backend, choice.moves, moves);
  backend.for_each(sets.keys, choice);

  const Expanded leading = expand(backend, sets.keys, LeadingSets{sets, leads.get()}, table.stride());
  return {leaders, {table.layout, leading.data, leading.count, table.is_bitmap, true}, table.count};
}

}  // namespace xlog
