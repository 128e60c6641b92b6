// A product of matrices on the CPU. The root is sorted, so that the factors and the result are met in order. Where many
// rows of the right side feed one row of the result, that is put together in the cache and entered once, as in
// Gustavson's algorithm.
#include "engine/backend/kernels/product.hpp"

#include <optional>

#include "engine/cpu/dense_rows.hpp"
#include "engine/cpu/operators.hpp"
#include "engine/cpu/worker.hpp"

namespace xlog::cpu {
namespace {

constexpr std::uint64_t most_row_words = 1 << 15;
constexpr std::uint64_t most_blocked_ids = 1 << 20;
constexpr std::uint64_t part_rows = 256;
constexpr std::uint64_t most_blocked_part_rows = 1 << 14;
constexpr std::uint64_t words_per_step = 8;  // Of a dense row.

std::uint64_t row_words(const MatrixProduct& product) { return product.right.to.mask / 64 + 1; }

// Each root row asks for a row of the right factor, and has a row of the result.
bool gathers(const MatrixProduct& product) {
  return !product.left.expands && product.right.index.rows.data != nullptr && product.left.index.rows.data == nullptr &&
         row_words(product) <= most_row_words;
}

// The root is sorted by that row of the result.
bool gathers_in_order(const MatrixProduct& product) {
  return gathers(product) && product.left.from.shift >= product.right.from.shift;
}

bool suits_blocks(const MatrixProduct& product) {
  return product.left.to.mask < most_blocked_ids && row_words(product) <= most_row_words;
}

// The root has the words, and the left factor says which rows of the result get them.
bool spreads(const MatrixProduct& product) {
  return product.bits == MatrixProduct::Bits::OfRoot && !product.left.expands && !product.right.expands;
}

class Multiplier {
 public:
  Multiplier(const MatrixProduct& product, const SinkView& sink, const std::optional<DenseRows>& rights,
             const CostModel::Kernels& model)
      : product_(product),
        sink_(sink),
        rights_(rights),
        model_(model),
        gathers_(gathers(product)),
        is_in_order_(gathers_in_order(product)) {
    if (gathers_) row_.resize(row_words(product));
  }

  // Returns the number of steps.
  XLOG_CLONED std::uint64_t run(RowsView roots) {
    steps_ = roots.count;
    if (spreads(product_)) {
      spread_rows(roots);
    } else {
      const bool expands = product_.left.expands || product_.right.expands;
      for (std::uint64_t r = 0; r < roots.count; ++r) {
        const Value passed = passed_from(roots[r]);
        for (Value members = expands ? roots[r][1] : 1; members != 0; members &= members - 1)
          multiply(roots[r], passed, first_one(members));
      }
    }
    enter_block();
    log_.flush(sink_);
    return steps_;
  }

 private:
  XLOG_INLINE Value passed_from(const Value* root) const {
    Value passed = 0;
    for (std::uint32_t i = 0; i < product_.passed.size; ++i)
      passed |= bits_or_outside(product_.passed[i].to, product_.passed[i].from.get(root));
    return passed;
  }

  XLOG_INLINE Value left_bits(std::uint64_t row, Value from_left) const {
    const Factor& left = product_.left;
    return left.to.bits_of(left.index.rows.data != nullptr ? left.value_at(row) : from_left);
  }

  XLOG_INLINE void multiply(const Value* root, Value passed, std::uint32_t member) {
    const Factor& left = product_.left;
    const Factor& right = product_.right;
    const Value from_left = left.from.get(root) + (left.expands ? member : 0);
    const Value from_right = right.from.get(root) + (right.expands ? member : 0);
    if (from_right != right_.key) {
      right_ = {from_right, right.find(from_right)};
      if (rights_ && !right_.range.empty() && rights_->is_dense(right_.range))
        right_.run = rights_->run_of(right_.range);
    }
    const Range rights = right_.range;
    const Range lefts = rights.empty() ? Range{} : left.find(from_left);
    const bool is_dense = !right_.run.words.empty();
    if (is_dense && !is_in_order_) return add_to_block(right_.run, passed, lefts, from_left);
    steps_ += 1 + lefts.size() * rights.size() / (is_dense ? words_per_step : 1);
    for (std::uint64_t l = lefts.begin; l < lefts.end; ++l) {
      const Value base = passed | left_bits(l, from_left);
      if (base != base_) enter_row();
      base_ = base;
      if (is_dense) return row_.add(right_.run);
      for (std::uint64_t at = rights.begin; at < rights.end; ++at) {
        const Value key = right.to.bits_of(right.index.rows.data != nullptr ? right.value_at(at) : from_right);
        const Value bits = product_.bits == MatrixProduct::Bits::One      ? Value{1} << (key & 63)
                           : product_.bits == MatrixProduct::Bits::OfRoot ? root[1]
                                                                          : right.index.rows[at][1];
        gathers_ ? row_.add(key / 64, bits) : log_.add_word(sink_, base | key, bits);
      }
    }
  }

  XLOG_INLINE void spread_rows(RowsView roots) {
    const Factor& left = product_.left;
    room_.resize(std::max<std::uint64_t>(room_.size(), DenseRows::words_per_bitmap * roots.count));
    const DenseRows rows(roots, {product_.right.from, product_.right.to}, model_.least_dense_words, room_.data());
    for (Range row; row.end < roots.count;) {
      row = rows.row_from(row.end);
      const Value passed = passed_from(roots[row.begin]);
      const Range lefts = left.find(left.from.get(roots[row.begin]));
      if (lefts.empty()) continue;
      const bool is_large = model_.ids_per_blocked_word * lefts.size() * row.size() > left.to.mask;
      if (is_large && suits_blocks(product_) && rows.is_dense(row)) {
        add_to_block(rows.copy(row), passed, lefts, 0);
      } else {
        spread(rows, roots, row, lefts, passed);
      }
    }
  }

  // The words of one row of the root go to each row of the result in turn, which is then written from left to right.
  XLOG_INLINE void spread(const DenseRows& rows, RowsView roots, Range row, Range lefts, Value passed) {
    const Factor& left = product_.left;
    steps_ += lefts.size() * row.size();
    keyed_.clear();
    for (std::uint64_t r = row.begin; r < row.end; ++r) keyed_.emplace_back(rows.word_of(r) << 6, roots[r][1]);
    const std::span keyed(keyed_);
    const MatrixShape matrix = sink_.matrix;
    const bool is_near = !matrix.hashed && rows.is_dense(row);
    for (std::uint64_t l = lefts.begin; l < lefts.end; ++l) {
      const Value base = passed | left.to.bits_of(left.value_at(l));
      if (is_near) {
        for (const auto& [key, bits] : keyed) log_.add_near_word(sink_, matrix, base | key, bits);
      } else {
        for (const auto& [key, bits] : keyed) log_.add_word(sink_, base | key, bits);
      }
    }
  }

  XLOG_INLINE void add_to_block(const WordRun& run, Value passed, Range lefts, Value from_left) {
    const Field ids = product_.left.to;
    if (passed != block_passed_ || !block_.ends_with(run)) {
      if (passed != block_passed_ || block_.is_full()) enter_block();
      block_passed_ = passed;
      row_.resize(row_words(product_));
      block_.add(run, ids.mask + 1);
    }
    steps_ += 1 + lefts.size() * (1 + run.words.size() / words_per_step);
    for (std::uint64_t l = lefts.begin; l < lefts.end; ++l) block_.feed(left_bits(l, from_left) >> ids.shift);
  }

  XLOG_CLONED void enter_block() {
    enter_row();
    block_.drain(row_, [&](Value id) {
      base_ = block_passed_ | id << product_.left.to.shift;
      enter_row();
    });
  }

  XLOG_INLINE void enter_row() {
    const MatrixShape matrix = sink_.matrix;
    const auto scattered = [&](Value word, Value bits) { log_.add_word(sink_, base_ | word << 6, bits); };
    const auto in_order = [&](Value word, Value bits) {
      ++steps_;
      matrix.hashed ? scattered(word, bits) : log_.add_near_word(sink_, matrix, base_ | word << 6, bits);
    };
    row_.drain(in_order, scattered);
  }

  struct RightRow {
    std::optional<Value> key;
    Range range;
    WordRun run;  // Empty unless it is dense.
  };

  const MatrixProduct product_;
  const SinkView& sink_;
  const std::optional<DenseRows> rights_;
  const CostModel::Kernels& model_;
  bool gathers_;
  bool is_in_order_;
  RightRow right_;  // The last that was asked for.
  RowAccumulator row_;
  Value base_ = 0;                              // Of that row.
  std::vector<std::pair<Value, Value>> keyed_;  // Keys and bits.
  std::vector<Value> room_;
  RowBlock block_;
  Value block_passed_ = 0;
  std::uint64_t steps_ = 0;
  BatchLog log_;
};

// Whether the roots, judged by a sample, read each dense row of the right factor several times.
bool repays_copy(const MatrixProduct& product, RowsView roots, const DenseRows& rights,
                 const CostModel::Kernels& model) {
  constexpr std::uint64_t samples = 64;
  const Factor& left = product.left;
  const Factor& right = product.right;
  const std::uint64_t stride = divide_up(roots.count, samples);
  std::uint64_t words = 0;
  for (std::uint64_t r = 0; r < roots.count; r += stride) {
    const Value members = left.expands || right.expands ? roots[r][1] : 1;
    const auto first_of = [&](const Factor& factor) {
      return factor.find(factor.from.get(roots[r]) + (factor.expands ? first_one(members) : 0));
    };
    const Range row = first_of(right);
    const std::uint64_t reads = row.empty() ? 0 : count_ones(members) * first_of(left).size();
    if (reads != 0 && rights.is_dense(row)) words += reads * row.size();
  }
  const std::uint64_t ids = gathers_in_order(product) ? 0 : left.to.mask * thread_count();
  return words * stride > model.least_dense_reads * right.index.rows.count + ids / model.ids_per_blocked_word;
}

}  // namespace

// The general join spreads a few long ranges better, and interprets filters a batch at a time.
Control run(Backend& backend, const ProductJoin& join) {
  const MatrixProduct& product = join.product;
  const JoinView& view = join.join.view;
  const Range slice = join.join.root;
  const CostModel::Kernels& model = backend.model().kernels;
  if (product.filtered() || slice.size() < model.least_product_roots / 16) return run(backend, join.join);

  RowsView roots{product.root[slice.begin], slice.size(), product.root.words, product.root.stride};
  Array<Value> sorted;
  if (!product.is_root_sorted) {
    sorted = backend.allocate(roots.count * roots.stride);
    backend.copy(sorted.get(), roots.data, roots.count * roots.stride * sizeof(Value));
    backend.sort(sorted, roots.count, roots.stride, {});
    roots.data = sorted.get();
  }

  const RowsView bitmaps = product.right.index.rows;
  const auto dense_rows = [&](Value* room) {
    return DenseRows(bitmaps, {product.right.value, product.right.to}, model.least_dense_words, room);
  };
  const std::uint64_t room_words = DenseRows::words_per_bitmap * bitmaps.count;
  Array<Value> room;
  std::optional<DenseRows> rights;
  if ((gathers_in_order(product) || suits_blocks(product)) && product.bits == MatrixProduct::Bits::OfRight &&
      room_words * sizeof(Value) <= backend.available() / 16 &&
      repays_copy(product, roots, dense_rows(nullptr), model)) {
    room = backend.allocate(room_words);
    rights = dense_rows(room.get());
    in_parallel({0, bitmaps.count}, 1 << 14, [&](Range part) { rights->copy_rows_that_start_in(part); });
  }

  const std::uint64_t size =
      spreads(product) || (rights && !gathers_in_order(product))
          ? std::clamp<std::uint64_t>(roots.count / 4 / thread_count(), part_rows, most_blocked_part_rows)
          : part_rows;
  PerThread<Multiplier> multipliers;
  in_parallel({0, roots.count}, size > part_rows ? size : std::min(part_rows, roots.count / 64 + 1), [&](Range part) {
    for (std::uint64_t at = part.begin; at < part.end && atomic_load(&view.sink.control->stop) == 0; at += size) {
      if (backend.stopping()) atomic_or(&view.sink.control->stop, Control::cancelled);
      note_work(view, multipliers.get(product, view.sink, rights, model)
                          .run({roots[at], std::min(size, part.end - at), roots.words, roots.stride}));
    }
  });
  return *view.sink.control;
}

}  // namespace xlog::cpu
