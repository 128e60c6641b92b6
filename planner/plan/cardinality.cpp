#include "planner/plan/cardinality.hpp"

#include <bit>
#include <cmath>
#include <numeric>

namespace xlog {
namespace {

Value hash_row(const Value* row, const Columns& columns) {
  Value hash = 0;
  for (const std::uint32_t column : columns) {
    hash = (hash ^ row[column]) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 29;
  }
  return hash;
}

struct Frequencies {
  double keys = 0;
  double once = 0;
  double twice = 0;
  double pairs = 0;  // Of rows with equal keys.
};

// The hashes are scattered, so their high bits can place them in a table.
Frequencies count_keys(const std::vector<Value>& hashes) {
  const int bits = std::bit_width(2 * hashes.size());
  std::vector<std::pair<Value, std::uint32_t>> slots(std::size_t{1} << bits);
  Frequencies result;
  for (const Value hash : hashes) {
    std::size_t at = hash >> (64 - bits);
    while (slots[at].second != 0 && slots[at].first != hash) at = (at + 1) & (slots.size() - 1);
    const std::uint32_t before = slots[at].second;
    slots[at] = {hash, before + 1};
    result.keys += before == 0 ? 1 : 0;
    result.once += before == 0 ? 1 : before == 1 ? -1 : 0;
    result.twice += before == 1 ? 1 : before == 2 ? -1 : 0;
    result.pairs += before;
  }
  return result;
}

}  // namespace

Columns first_columns(std::size_t count) {
  Columns columns(count);
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

const std::vector<Value>& Cardinality::sample() const {
  const std::lock_guard lock(mutex_);
  if (!sample_) sample_ = sampler_ ? sampler_() : std::vector<Value>{};
  return *sample_;
}

Cardinality::Keys Cardinality::keys(const Columns& columns) const {
  const double rows = std::max(rows_, 1.0);
  if (columns.empty()) return {1, rows};
  if (columns.size() == bounds_.size() || rows == 1) return {rows, 1};
  const std::lock_guard lock(mutex_);
  const auto known = keys_.find(columns);
  return known != keys_.end() ? known->second : keys_[columns] = measure(columns);
}

double Cardinality::distinct(std::uint32_t column) const {
  const double known = distinct_[column].load(std::memory_order_relaxed);
  return known != 0 ? known : distinct_[column] = keys({column}).distinct;
}

Cardinality::Keys Cardinality::measure(const Columns& columns) const {
  double possible = 1;
  for (const std::uint32_t column : columns) possible = std::min(possible * bounds_[column].span(), rows_);
  possible = std::max(possible, 1.0);

  const std::vector<Value>& values = sample();
  std::vector<Value> hashes(values.size() / bounds_.size());
  for (std::size_t row = 0; row < hashes.size(); ++row) hashes[row] = hash_row(&values[row * bounds_.size()], columns);
  const auto taken = static_cast<double>(hashes.size());
  if (taken < 2) return {possible, rows_ / possible};

  // Chao's estimate of the keys that the sample missed. With no repeats at all, nothing speaks against a key.
  const Frequencies seen = count_keys(hashes);
  const double missed = seen.pairs == 0 ? rows_ : seen.once * seen.once / (2 * seen.twice + 1);
  const double distinct = std::min(taken >= rows_ ? seen.keys : seen.keys + missed, possible);
  const double average = rows_ / distinct;
  const double by_weight = 1 + (rows_ - 1) * seen.pairs / (taken * (taken - 1) / 2);
  return {distinct, std::sqrt(average * std::max(average, by_weight))};
}

double Cardinality::share_matching(const Atom& atom) const {
  Columns columns;
  for (std::uint32_t c = 0; c < atom.terms.size(); ++c) {
    if (atom.terms[c].is_constant()) columns.push_back(c);
  }
  if (columns.empty()) return 1;
  double taken = 0;
  double matching = 0;
  const std::vector<Value>& values = sample();
  for (std::size_t at = 0; at < values.size(); at += bounds_.size()) {
    taken += 1;
    const auto agrees = [&](std::uint32_t c) { return values[at + c] == atom.terms[c].value; };
    matching += std::ranges::all_of(columns, agrees) ? 1 : 0;
  }
  return matching > 0 ? matching / taken : std::min(1 / keys(columns).distinct, 1 / (taken + 1));
}

}  // namespace xlog
