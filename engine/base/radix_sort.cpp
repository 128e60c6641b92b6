// Large inputs are split by the highest digit in which they differ, in parallel, until a part fits the cache and each
// thread has one. There a few remaining digits are sorted from the lowest up, and many by one more split and a pass of
// insertions.
#include "engine/base/radix_sort.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <numeric>
#include <utility>
#include <vector>

#include "engine/base/host_memory.hpp"
#include "engine/base/parallel.hpp"

namespace xlog {
namespace {

constexpr std::size_t insertion_rows = 24;
constexpr std::size_t cached_words = 1 << 16;
constexpr std::size_t task_words = 1 << 12;  // Repay the start of a task.
constexpr int widest_digit = 11;

// `Words` is the length of a row, or zero where only the run knows it.
template <std::size_t Words>
class RadixSorter {
 public:
  using Word = std::uint64_t;

  RadixSorter(std::size_t words, std::size_t all_words, const std::function<void()>& checkpoint)
      : words_(words),
        part_words_(all_words <= task_words || thread_count() == 1
                        ? cached_words
                        : std::clamp(all_words / thread_count(), task_words, cached_words)),
        checkpoint_(checkpoint) {}

  // The rows agree on the words before `word`. The result goes to `target`, which is `rows` or `spare`.
  void sort(Word* rows, Word* spare, Word* target, std::size_t count, std::size_t word) const {
    Word differing = 0;
    while (count > insertion_rows && word < words() && (differing = differing_bits(rows, count, word)) == 0) ++word;
    const auto bits = static_cast<int>(std::bit_width(differing));
    if (differing != 0 && count * words() > part_words_) return split(rows, spare, target, count, word, bits);
    if (differing == 0) {
      insert_all(rows, count);
    } else if (word + 1 == words() && count > 256 && bits <= 3 * widest_digit) {
      rows = sort_upwards(rows, spare, count, bits);
    } else {
      rows = sort_downwards(rows, spare, count, word, bits);
    }
    if (rows != target) std::copy_n(rows, count * words(), target);
  }

 private:
  std::size_t words() const { return Words != 0 ? Words : words_; }
  void copy_row(const Word* from, Word* to) const {
    for (std::size_t w = 0; w < words(); ++w) to[w] = from[w];
  }

  std::size_t chunks_for(std::size_t count) const {
    const std::size_t chunks = count * words() / std::max(task_words, part_words_ / 2);
    return chunks <= 1 ? 1 : std::min(4 * thread_count(), chunks);
  }

  template <class Visit>
  void for_chunks(std::size_t count, const Visit& visit) const {
    const std::size_t chunks = chunks_for(count);
    if (chunks == 1) return visit(0, 0, count);
    for_each_index(chunks, true, [&](std::size_t c) {
      if (checkpoint_) checkpoint_();
      visit(c, count * c / chunks, count * (c + 1) / chunks);
    });
  }

  Word differing_bits(const Word* rows, std::size_t count, std::size_t word) const {
    std::atomic<Word> all = 0;
    for_chunks(count, [&](std::size_t, std::size_t begin, std::size_t end) {
      Word bits = 0;
      for (std::size_t row = begin; row < end; ++row) bits |= rows[row * words() + word] ^ rows[word];
      all |= bits;
    });
    return all;
  }

  void insert_all(Word* rows, std::size_t count) const {
    const std::size_t n = words();
    for (std::size_t row = 1; row < count; ++row) {
      for (Word* at = rows + row * n; at > rows && std::lexicographical_compare(at, at + n, at - n, at); at -= n)
        std::swap_ranges(at, at + n, at - n);
    }
  }

  // A counting sort by one digit. Each entry of `next` ends where its bucket does.
  void distribute(const Word* rows, Word* out, std::size_t count, std::size_t word, int shift,
                  std::span<std::uint32_t> next) const {
    const auto digit = [=, this](std::size_t row) { return rows[row * words() + word] >> shift & (next.size() - 1); };
    std::ranges::fill(next, 0);
    for (std::size_t row = 0; row < count; ++row) ++next[digit(row)];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
    for (std::size_t row = 0; row < count; ++row) copy_row(rows + row * words(), out + next[digit(row)]++ * words());
  }

  // This and the next return the array that holds the result.
  Word* sort_upwards(Word* rows, Word* spare, std::size_t count, int bits) const {
    std::array<std::uint32_t, 1 << widest_digit> next;
    const int passes = (bits + widest_digit - 1) / widest_digit;
    const int width = (bits + passes - 1) / passes;
    for (int shift = 0; shift < bits; shift += width, std::swap(rows, spare))
      distribute(rows, spare, count, words() - 1, shift, std::span(next).first(1 << width));
    return rows;
  }

  // With more buckets than rows, few rows share one, and a single pass of insertions puts those in order.
  Word* sort_downwards(Word* rows, Word* spare, std::size_t count, std::size_t word, int bits) const {
    const int width = std::min(bits, static_cast<int>(std::bit_width(count)));
    std::vector<std::uint32_t> ends(std::size_t{1} << width);
    distribute(rows, spare, count, word, bits - width, ends);
    std::size_t unsorted = 0;
    for (std::size_t b = 0, begin = 0; b < ends.size(); begin = ends[b++]) {
      if (ends[b] - begin <= insertion_rows) continue;
      insert_all(spare + unsorted * words(), begin - unsorted);
      sort(spare + begin * words(), rows + begin * words(), spare + begin * words(), ends[b] - begin, word);
      unsorted = ends[b];
    }
    insert_all(spare + unsorted * words(), count - unsorted);
    return spare;
  }

  void split(Word* rows, Word* spare, Word* target, std::size_t count, std::size_t word, int bits) const {
    const int spare_bits = part_words_ == cached_words ? 3 : 1;
    const int width = std::min({bits, 8, static_cast<int>(std::bit_width(count * words() / part_words_)) + spare_bits});
    const std::size_t buckets = std::size_t{1} << width;
    std::vector<std::array<std::size_t, 256>> next(chunks_for(count));
    const auto for_rows = [&](const auto& visit) {
      for_chunks(count, [=, this, &next](std::size_t chunk, std::size_t begin, std::size_t end) {
        std::size_t* const own = next[chunk].data();
        const Word* const last = rows + end * words();
        const std::size_t mask = buckets - 1;
        const int shift = bits - width;
        for (const Word* row = rows + begin * words(); row != last; row += words())
          visit(own[row[word] >> shift & mask], row);
      });
    };
    for_rows([](std::size_t& tally, const Word*) { ++tally; });
    for (std::size_t b = 0, total = 0; b < buckets; ++b) {
      for (auto& chunk : next) total += std::exchange(chunk[b], total);
    }
    for_rows([spare, this](std::size_t& place, const Word* row) { copy_row(row, spare + place++ * words()); });
    for_each_index(buckets, true, [&](std::size_t b) {
      const std::size_t begin = b == 0 ? 0 : next.back()[b - 1];
      const std::size_t at = begin * words();
      sort(spare + at, rows + at, target + at, next.back()[b] - begin, word);
    });
  }

  std::size_t words_;
  std::size_t part_words_;  // One thread sorts so many.
  const std::function<void()>& checkpoint_;
};

}  // namespace

void radix_sort(std::span<std::uint64_t> rows, std::uint64_t* spare, std::size_t words,
                const std::function<void()>& checkpoint) {
  const auto run = [&](const auto& sorter) { sorter.sort(rows.data(), spare, rows.data(), rows.size() / words, 0); };
  if (words == 1) return std::ranges::is_sorted(rows) ? void() : run(RadixSorter<1>(words, rows.size(), checkpoint));
  if (words == 2) return run(RadixSorter<2>(words, rows.size(), checkpoint));
  if (words == 3) return run(RadixSorter<3>(words, rows.size(), checkpoint));
  run(RadixSorter<0>(words, rows.size(), checkpoint));
}

void radix_sort(std::span<std::uint64_t> rows, std::size_t words) {
  radix_sort(rows, static_cast<std::uint64_t*>(allocate_host_bytes(rows.size_bytes()).get()), words, {});
}

}  // namespace xlog
