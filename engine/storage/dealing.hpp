// Divides tables by one column, their key.
#pragma once

#include "engine/storage/relation.hpp"

namespace xlog {

// The column whose values a worded table holds as bits, or `no_column`.
std::uint32_t word_column_of(const Table& table);
// Where `word_column` is not `no_column`, the layout of rows that are worded on it.
SharedLayout layout_for(const RowBounds& bounds, std::uint32_t word_column);

inline std::uint64_t bytes_of(const Table& table) { return table.count * table.stride() * sizeof(Value); }
// What the rows would take in an index.
double plain_bytes(const StoredRelation& relation);

// Visits the table as plain rows, a bounded number at a time.
void spell_out(Backend& backend, const Table& table, const TableVisitor& visit);

// The tables as the rows of one relation. Words are kept only if all have them in one column.
std::shared_ptr<const Rows> rows_of(Backend& backend, const std::vector<Table>& tables);

// Visits the rows that pass the test, in their order. They stay words unless the key is the word column.
void pick_rows(Backend& backend, const Table& table, std::uint32_t column, Pick test, const TableVisitor& visit);
inline Pick in_range(Bounds places, KeyLine line = {}) {
  return {.low = places.low, .high = places.high, .line = line};
}
inline Pick in_hand(Dealer dealer, Value hand) { return {.test = Pick::Test::InHand, .dealer = dealer, .hand = hand}; }
inline Pick listed_in(KeyList list) { return {.test = Pick::Test::Listed, .list = list}; }

// A table for each destination, in the rows' order. They share one array. The key must not be the word column.
std::vector<Table> deal_rows(Backend& backend, const Table& table, std::uint32_t column, Address address,
                             std::size_t destinations);

// The keys that a dealer gives to one hand, each known by the number of its run.
struct Renumbering {
  Dealer dealer;
  Value hand = 0;

  Bounds runs(Bounds keys) const {
    return keys.empty() ? keys : Bounds{dealer.run_of(keys.low), dealer.run_of(keys.high)};
  }
  // Whether rows that are words stay so.
  static bool keeps_words(std::uint32_t word_column, std::uint32_t column, const RowBounds& bounds) {
    return word_column != column && layout_for(bounds, word_column)->words() == 1;
  }
  // `bounds` hold the rows with their keys. Neither call changes the order of the rows.
  Table to_runs(Backend& backend, const Table& table, std::uint32_t column, const RowBounds& bounds) const;
  Table to_keys(Backend& backend, const Table& table, std::uint32_t column, const RowBounds& bounds) const;
};

}  // namespace xlog
