// A product of matrices on the CPU. The root is sorted, so that the factors and the result are met in order. Where many
// root rows feed one row of the result, that is put together in the cache and entered once, as in Gustavson's
// algorithm.
#include "engine/backend/kernels/product.hpp"

#include "engine/cpu/operators.hpp"
#include "engine/cpu/worker.hpp"

namespace xlog::cpu {
namespace {

constexpr std::uint64_t most_row_words = 1 << 15;
constexpr std::uint64_t part_rows = 256;
constexpr std::uint64_t least_dense_words = 16;

class Multiplier {
 public:
  Multiplier(const MatrixProduct& product, const SinkView& sink)
      : product_(product),
        sink_(sink),
        gathers_(!product.left.expands && product.right.index.rows.data != nullptr &&
                 product.left.index.rows.data == nullptr && product.right.to.mask / 64 < most_row_words),
        row_(gathers_ ? product.right.to.mask / 64 + 1 : 0) {}

  // Returns the number of steps.
  XLOG_CLONED std::uint64_t run(RowsView roots) {
    const MatrixProduct& product = product_;
    steps_ = roots.count;
    for (std::uint64_t r = 0; r < roots.count; ++r) {
      const Value* root = roots[r];
      Value passed = 0;
      for (std::uint32_t i = 0; i < product.passed.size; ++i)
        passed |= bits_or_outside(product.passed[i].to, product.passed[i].from.get(root));
      const bool expands = product.left.expands || product.right.expands;
      if (product.bits == MatrixProduct::Bits::OfRoot && !expands) {
        const std::uint64_t first = r;
        while (r + 1 < roots.count && (roots[r + 1][0] ^ root[0]) <= product.right.from.mask) ++r;
        spread(roots, {first, r + 1}, passed);
        continue;
      }
      for (Value members = expands ? root[1] : 1; members != 0; members &= members - 1)
        multiply(root, passed, first_one(members));
    }
    enter_row();
    log_.flush(sink_);
    return steps_;
  }

 private:
  XLOG_INLINE void multiply(const Value* root, Value passed, std::uint32_t member) {
    const Factor& left = product_.left;
    const Factor& right = product_.right;
    const Value from_left = left.from.get(root) + (left.expands ? member : 0);
    const Value from_right = right.from.get(root) + (right.expands ? member : 0);
    const Range rights = right.find(from_right);
    const Range lefts = rights.empty() ? Range{} : left.find(from_left);
    steps_ += 1 + lefts.size() * rights.size();
    for (std::uint64_t l = lefts.begin; l < lefts.end; ++l) {
      const Value base = passed | left.to.bits_of(left.index.rows.data != nullptr ? left.value_at(l) : from_left);
      if (base != base_) enter_row();
      base_ = base;
      for (std::uint64_t at = rights.begin; at < rights.end; ++at) {
        const Value key = right.to.bits_of(right.index.rows.data != nullptr ? right.value_at(at) : from_right);
        const Value bits = product_.bits == MatrixProduct::Bits::One      ? Value{1} << (key & 63)
                           : product_.bits == MatrixProduct::Bits::OfRoot ? root[1]
                                                                          : right.index.rows[at][1];
        gathers_ ? gather(key / 64, bits) : log_.add_word(sink_, base | key, bits);
      }
    }
  }

  // The words of one row of the root go to each row of the result in turn, which is then written from left to right.
  XLOG_INLINE void spread(RowsView roots, Range words, Value passed) {
    const Factor& left = product_.left;
    const Range lefts = left.find(left.from.get(roots[words.begin]));
    steps_ += (1 + lefts.size()) * words.size();
    if (lefts.empty()) return;
    const std::span run = std::span(run_).first(words.size());
    for (std::uint64_t r = words.begin; r < words.end; ++r)
      run[r - words.begin] = {product_.right.to.bits_of(product_.right.from.get(roots[r])), roots[r][1]};
    const MatrixShape matrix = sink_.matrix;
    const bool is_dense =
        !matrix.hashed && run.size() >= least_dense_words && run.back().first - run[0].first < 256 * run.size();
    for (std::uint64_t l = lefts.begin; l < lefts.end; ++l) {
      const Value base = passed | left.to.bits_of(left.value_at(l));
      if (is_dense) {
        for (const auto& [key, bits] : run) log_.add_near_word(sink_, matrix, base | key, bits);
      } else {
        for (const auto& [key, bits] : run) log_.add_word(sink_, base | key, bits);
      }
    }
  }

  XLOG_INLINE void gather(std::uint64_t word, Value bits) {
    touched_[touched_count_] = word;
    touched_count_ += row_[word] == 0 ? 1 : 0;
    row_[word] |= bits;
  }

  void enter_row() {
    for (const std::uint32_t word : std::span(touched_).first(std::exchange(touched_count_, 0)))
      log_.add_word(sink_, base_ | Value{word} << 6, std::exchange(row_[word], 0));
  }

  const MatrixProduct product_;
  const SinkView& sink_;
  bool gathers_;
  std::vector<Value> row_;
  std::vector<std::uint32_t> touched_ = std::vector<std::uint32_t>(row_.size() + 1);
  std::uint32_t touched_count_ = 0;
  std::array<std::pair<Value, Value>, part_rows> run_;  // Keys and bits.
  Value base_ = 0;
  std::uint64_t steps_ = 0;
  BatchLog log_;
};

}  // namespace

// The general join spreads a few long ranges better, and interprets filters a batch at a time.
Control run(Backend& backend, const ProductJoin& join) {
  const MatrixProduct& product = join.product;
  const JoinView& view = join.join.view;
  const Range slice = join.join.root;
  if (product.filtered() || slice.size() < backend.model().kernels.least_product_roots / 16)
    return run(backend, join.join);

  RowsView roots{product.root[slice.begin], slice.size(), product.root.words, product.root.stride};
  Array<Value> sorted;
  if (!product.is_root_sorted) {
    sorted = backend.allocate(roots.count * roots.stride);
    backend.copy(sorted.get(), roots.data, roots.count * roots.stride * sizeof(Value));
    backend.sort(sorted, roots.count, roots.stride, {});
    roots.data = sorted.get();
  }

  PerThread<Multiplier> multipliers;
  in_parallel({0, roots.count}, std::min(part_rows, roots.count / 64 + 1), [&](Range part) {
    for (std::uint64_t at = part.begin; at < part.end && atomic_load(&view.sink.control->stop) == 0; at += part_rows) {
      if (backend.stopping()) atomic_or(&view.sink.control->stop, Control::cancelled);
      note_work(view, multipliers.get(product, view.sink)
                          .run({roots[at], std::min(part_rows, part.end - at), roots.words, roots.stride}));
    }
  });
  return *view.sink.control;
}

}  // namespace xlog::cpu
