// A stable radix sort. Large inputs are split by their highest digit, in parallel, until a part fits the cache. There
// the remaining digits are sorted from the lowest up.
#include <algorithm>
#include <array>
#include <numeric>

#include "engine/cpu/operators.hpp"

namespace xlog::cpu {
namespace {

struct KeyAndValue {
  Value key;
  Value value;
};

Value key_of(Value key) { return key; }
Value key_of(const KeyAndValue& item) { return item.key; }

constexpr std::uint64_t cached_bytes = 1 << 19;
constexpr std::uint32_t widest_digit = 11;

// Returns the array that holds the result.
template <class Item>
Item* sort_in_cache(Item* items, Item* spare, std::uint64_t count, std::uint32_t bits) {
  if (count <= 32) {
    for (Item* next = items; next != items + count; ++next) {
      std::rotate(
          std::ranges::upper_bound(items, next, key_of(*next), {}, [](const Item& item) { return key_of(item); }), next,
          next + 1);
    }
    return items;
  }
  const std::uint32_t passes = divide_up(bits, std::min(widest_digit, bit_length(count)));
  std::array<std::uint32_t, 1 << widest_digit> starts;
  for (std::uint32_t pass = 0, shift = 0; pass < passes; ++pass) {
    const std::uint32_t width = divide_up(bits - shift, passes - pass);
    const auto digit = [shift, mask = low_bits(width)](const Item& item) { return (key_of(item) >> shift) & mask; };
    shift += width;
    std::fill_n(starts.begin(), 1 << width, 0);
    for (std::uint64_t i = 0; i < count; ++i) ++starts[digit(items[i])];
    if (starts[digit(items[0])] == count) continue;
    std::exclusive_scan(starts.begin(), starts.begin() + (1 << width), starts.begin(), 0U);
    for (std::uint64_t i = 0; i < count; ++i) spare[starts[digit(items[i])]++] = items[i];
    std::swap(items, spare);
  }
  return items;
}

// `target` is `items` or `spare`.
template <class Item>
void radix_sort(const Backend& backend, Item* items, Item* spare, Item* target, std::uint64_t count,
                std::uint32_t bits) {
  if (count * sizeof(Item) <= cached_bytes || bits == 0) {
    const Item* sorted = bits == 0 ? items : sort_in_cache(items, spare, count, bits);
    if (sorted != target) std::copy_n(sorted, count, target);
    return;
  }
  const std::uint32_t width = std::min({bits, 8U, bit_length(count * sizeof(Item) / cached_bytes) + 3});
  const std::uint64_t digits = std::uint64_t{1} << width;
  const auto digit = [shift = bits - width, digits](const Item& item) {
    return (key_of(item) >> shift) & (digits - 1);
  };
  const std::uint64_t chunks = std::min(4 * thread_count(), divide_up(count, 32768));
  std::vector<std::array<std::uint64_t, 256>> starts(chunks);
  const auto for_items = [&](const auto& visit) {
    in_parallel_until_handover(backend, {0, chunks}, 1, [&](Range part) {
      for (std::uint64_t c = part.begin; c < part.end; ++c) {
        for (std::uint64_t i = count * c / chunks, end = count * (c + 1) / chunks; i < end; ++i)
          visit(starts[c][digit(items[i])], items[i]);
      }
    });
  };
  for_items([](std::uint64_t& tally, const Item&) { ++tally; });
  std::uint64_t total = 0;
  for (std::uint64_t d = 0; d < digits; ++d) {
    for (auto& chunk : starts) total += std::exchange(chunk[d], total);
  }
  for_items([spare](std::uint64_t& next, const Item& item) { spare[next++] = item; });
  in_parallel_until_handover(backend, {0, digits}, 1, [&](Range part) {
    for (std::uint64_t d = part.begin; d < part.end; ++d) {
      const std::uint64_t begin = d == 0 ? 0 : starts.back()[d - 1];
      radix_sort(backend, spare + begin, items + begin, target + begin, starts.back()[d] - begin, bits - width);
    }
  });
}

}  // namespace

void sort(Backend& backend, Array<Value>& keys, Array<Value>* values, std::uint64_t count, std::uint32_t bits) {
  if (std::is_sorted(keys.get(), keys.get() + count)) return;
  if (values == nullptr) return radix_sort(backend, keys.get(), backend.allocate(count).get(), keys.get(), count, bits);
  const Array<KeyAndValue> pairs = backend.allocate<KeyAndValue>(2 * count);
  in_parallel({0, count}, 32768, [&](Range part) {
    for (std::uint64_t i = part.begin; i < part.end; ++i) pairs.get()[i] = {keys.get()[i], values->get()[i]};
  });
  radix_sort(backend, pairs.get(), pairs.get() + count, pairs.get(), count, bits);
  in_parallel({0, count}, 32768, [&](Range part) {
    for (std::uint64_t i = part.begin; i < part.end; ++i) {
      keys.get()[i] = pairs.get()[i].key;
      values->get()[i] = pairs.get()[i].value;
    }
  });
}

}  // namespace xlog::cpu
