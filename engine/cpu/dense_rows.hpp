// Rows of a bit matrix as plain words, which vector instructions can join without looking at keys.
#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "engine/backend/kernels/rows.hpp"

namespace xlog::cpu {

struct WordRun {
  std::uint64_t first = 0;  // The place of its first word in the row.
  std::span<const Value> words;
};

// A copy of sorted bitmaps. Those that differ only in their last column are a row, which is copied if it is long and
// has few gaps. Each bitmap has the same room in the copy, so a row is found there without a directory.
class DenseRows {
 public:
  static constexpr std::uint64_t words_per_bitmap = 4;

  // `column` leads from the last column of the bitmaps to that of the result. `room` is not initialised.
  DenseRows(RowsView bitmaps, FieldMove column, std::uint64_t least_words, Value* room)
      : bitmaps_(bitmaps), column_(column), least_words_(least_words), room_(room) {}

  XLOG_INLINE std::uint64_t word_of(std::uint64_t bitmap) const {
    return column_.to.bits_of(column_.from.get(bitmaps_[bitmap])) / 64;
  }

  XLOG_INLINE bool continues(std::uint64_t bitmap) const {
    return bitmap != 0 && bitmap < bitmaps_.count &&
           (bitmaps_[bitmap][0] ^ bitmaps_[bitmap - 1][0]) <= column_.from.mask;
  }

  XLOG_INLINE Range row_from(std::uint64_t bitmap) const {
    Range row{bitmap, bitmap + 1};
    while (continues(row.end)) ++row.end;
    return row;
  }

  XLOG_INLINE bool is_dense(Range row) const {
    return row.size() >= least_words_ && word_of(row.end - 1) - word_of(row.begin) < words_per_bitmap * row.size();
  }

  // Of a dense row that has been copied.
  XLOG_INLINE WordRun run_of(Range row) const {
    const std::uint64_t first = word_of(row.begin);
    return {first, {room_ + words_per_bitmap * row.begin, word_of(row.end - 1) - first + 1}};
  }

  WordRun copy(Range row) const {
    const WordRun run = run_of(row);
    Value* words = room_ + words_per_bitmap * row.begin;
    std::fill_n(words, run.words.size(), 0);
    for (std::uint64_t bitmap = row.begin; bitmap < row.end; ++bitmap)
      words[word_of(bitmap) - run.first] |= bitmaps_[bitmap][1];
    return run;
  }

  void copy_rows_that_start_in(Range part) const {
    while (!part.empty() && continues(part.begin)) ++part.begin;
    for (Range row; part.begin < part.end; part.begin = row.end) {
      row = row_from(part.begin);
      if (is_dense(row)) copy(row);
    }
  }

 private:
  RowsView bitmaps_;
  FieldMove column_;
  std::uint64_t least_words_;
  Value* room_;
};

// One row of the result, which is put together in the cache.
class RowAccumulator {
 public:
  void resize(std::uint64_t words) {
    words_.resize(words);
    touched_.resize(words + 1);
  }

  XLOG_INLINE void add(std::uint64_t word, Value bits) {
    touched_[touched_count_] = word;
    touched_count_ += words_[word] == 0 ? 1 : 0;
    words_[word] |= bits;
  }

  XLOG_INLINE void add(const WordRun& run) {
    Value* __restrict to = words_.data() + run.first;
    const Value* __restrict from = run.words.data();
    for (std::size_t i = 0; i < run.words.size(); ++i) to[i] |= from[i];
    covered_ = {std::min(covered_.begin, run.first), std::max(covered_.end, run.first + run.words.size())};
  }

  // Empties the row. The words that runs have covered go to `in_order`, from left to right.
  template <class InOrder, class Scattered>
  XLOG_INLINE void drain(const InOrder& in_order, const Scattered& scattered) {
    const auto take = [&](std::uint64_t word, const auto& visit) {
      if (words_[word] != 0) visit(word, std::exchange(words_[word], 0));
    };
    const Range covered = std::exchange(covered_, nothing);
    for (std::uint64_t word = covered.begin; word < covered.end; ++word) take(word, in_order);
    for (const std::uint32_t word : std::span(touched_).first(std::exchange(touched_count_, 0))) take(word, scattered);
  }

 private:
  static constexpr Range nothing{UINT64_MAX, 0};

  std::vector<Value> words_;
  std::vector<std::uint32_t> touched_;
  std::uint32_t touched_count_ = 0;
  Range covered_ = nothing;
};

// Up to 64 dense rows, and for each row of the result those that feed it. The block reaches that row only once.
class RowBlock {
 public:
  bool is_full() const { return runs_.size() == 64; }
  bool ends_with(const WordRun& run) const { return !runs_.empty() && runs_.back().words.data() == run.words.data(); }

  void add(const WordRun& run, std::uint64_t ids) {
    feeders_.resize(ids);
    runs_.push_back(run);
  }

  // With the last row that was added.
  XLOG_INLINE void feed(Value id) {
    if (feeders_[id] == 0) fed_.push_back(id);
    feeders_[id] |= Value{1} << (runs_.size() - 1);
  }

  // Empties the block. `enter` must drain the row.
  template <class Enter>
  XLOG_INLINE void drain(RowAccumulator& row, const Enter& enter) {
    for (const Value id : fed_) {
      for (Value feeders = std::exchange(feeders_[id], 0); feeders != 0; feeders &= feeders - 1)
        row.add(runs_[first_one(feeders)]);
      enter(id);
    }
    fed_.clear();
    runs_.clear();
  }

 private:
  std::vector<WordRun> runs_;
  std::vector<Value> feeders_;  // By id.
  std::vector<Value> fed_;
};

}  // namespace xlog::cpu
