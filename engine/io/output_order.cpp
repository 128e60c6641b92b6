#include "engine/io/output_order.hpp"

#include <algorithm>
#include <mutex>
#include <optional>

#include "engine/base/content_ranks.hpp"
#include "engine/base/numbers.hpp"
#include "engine/base/parallel.hpp"
#include "engine/base/radix_sort.hpp"
#include "engine/base/value_printer.hpp"

namespace xlog {

namespace {

constexpr std::uint64_t max_passes = 8;
constexpr std::uint64_t sampled_rows = 4096;
constexpr std::uint64_t packing_rows = 1 << 14;
constexpr std::uint64_t sorted_slice_values = 1 << 22;

// A column's place in a packed row. It holds the rank of a symbol or record, or a number's distance from the lowest.
struct KeyField {
  std::optional<ContentRanks> ranks;
  Value low = UINT64_MAX;
  Value high = 0;
  std::size_t word = 0;
  int shift = 0;
  Value mask = 0;

  Value encode(Value value) const { return (ranks ? ranks->rank(value) : value - low) << shift; }
  Value decode(const std::uint64_t* key) const {
    const Value code = key[word] >> shift & mask;
    return ranks ? ranks->id(code) : low + code;
  }
};

class ContentSorter {
 public:
  ContentSorter(const RowSource& source, std::uint64_t rows, std::span<const Attribute> columns,
                const IoContext& context)
      : source_(source), rows_(rows), columns_(columns), context_(context), fields_(columns.size()) {
    for (std::size_t c = 0; c < columns.size(); ++c) {
      if (!is_numeric(context.schema.kind(columns[c])))
        fields_[c].ranks.emplace(context.schema, context.dictionary, columns[c].type);
    }
  }

  void scan(const SliceConsumer& consume, std::uint64_t sort_bytes) {
    source_([&](const HostTable& slice) { survey(slice); });
    lay_out();
    const std::uint64_t passes = std::min(max_passes, rows_ * words_ * sizeof(Value) / sort_bytes + 1);
    keys_.reserve(words_ * std::min(rows_, rows_ / passes * 5 / 4));
    Value first = 0;
    for (const Value last : pass_limits(passes)) {
      keys_.clear();
      source_([&](const HostTable& slice) { collect(slice, first, last); });
      radix_sort(keys_, words_);
      emit(consume);
      first = last + 1;
    }
  }

 private:
  void survey(const HostTable& slice) {
    context_.checkpoint();
    for_each_index(fields_.size(), slice.rows > packing_rows, [&](std::size_t c) {
      KeyField& field = fields_[c];
      const HostColumn column = slice.columns[c];
      Value low = field.low;
      Value high = field.high;
      for (std::uint64_t row = 0; row < slice.rows; ++row) {
        const Value value = column[row];
        low = std::min(low, value);
        high = std::max(high, value);
        if (field.ranks && !field.ranks->add(value)) refuse_cast(value, context_.schema.types[columns_[c].type].name);
      }
      field.low = low;
      field.high = high;
    });
    for (; next_sample_ < slice.rows; next_sample_ += rows_ / sampled_rows + 1) {
      for (const HostColumn& column : slice.columns) sample_.push_back(column[next_sample_]);
    }
    next_sample_ -= slice.rows;
  }

  void lay_out() {
    int free_bits = 64;
    for (KeyField& field : fields_) {
      if (field.ranks) field.ranks->sort();
      const Value largest = field.ranks ? field.ranks->size() - 1 : field.high - field.low;
      if (largest == 0) continue;
      const auto bits = static_cast<int>(std::bit_width(largest));
      if (bits > free_bits) {
        ++words_;
        free_bits = 64;
      }
      field.word = words_ - 1;
      field.shift = free_bits -= bits;
      field.mask = UINT64_MAX >> (64 - bits);
    }
  }

  // The last first word of each pass.
  std::vector<Value> pass_limits(std::uint64_t passes) const {
    std::vector<Value> firsts(sample_.size() / fields_.size());
    for (std::size_t i = 0; i < sample_.size(); ++i) {
      const KeyField& field = fields_[i % fields_.size()];
      if (field.word == 0) firsts[i / fields_.size()] |= field.encode(sample_[i]);
    }
    std::ranges::sort(firsts);
    std::vector<Value> limits;
    for (std::uint64_t pass = 1; pass < passes; ++pass) limits.push_back(firsts[pass * firsts.size() / passes]);
    limits.push_back(UINT64_MAX);
    limits.erase(std::unique(limits.begin(), limits.end()), limits.end());
    return limits;
  }

  void collect(const HostTable& slice, Value first, Value last) {
    context_.checkpoint();
    std::mutex mutex;
    for_each_index((slice.rows + packing_rows - 1) / packing_rows, true, [&](std::size_t task) {
      const std::uint64_t begin = task * packing_rows;
      std::vector<std::uint64_t> keys = pack(slice, begin, std::min(packing_rows, slice.rows - begin));
      auto kept = keys.begin();
      for (auto key = keys.begin(); key != keys.end(); key += static_cast<std::ptrdiff_t>(words_)) {
        if (*key < first || *key > last) continue;
        for (std::size_t w = 0; w < words_; ++w) *kept++ = key[static_cast<std::ptrdiff_t>(w)];
      }
      const std::lock_guard lock(mutex);
      keys_.insert(keys_.end(), keys.begin(), kept);
    });
  }

  std::vector<std::uint64_t> pack(const HostTable& slice, std::uint64_t begin, std::uint64_t rows) const {
    std::vector<std::uint64_t> keys(rows * words_);
    for (std::size_t c = 0; c < fields_.size(); ++c) {
      const KeyField& field = fields_[c];
      for (std::uint64_t row = 0; row < rows; ++row)
        keys[row * words_ + field.word] |= field.encode(slice.columns[c][begin + row]);
    }
    return keys;
  }

  void emit(const SliceConsumer& consume) const {
    const std::uint64_t rows = keys_.size() / words_;
    const std::uint64_t slice_rows = std::min(rows, sorted_slice_values / fields_.size() + 1);
    HostTable slice;
    for (const KeyField& field : fields_) slice.columns.emplace_back(slice_rows, field.low, field.high);
    for (std::uint64_t begin = 0; begin < rows; begin += slice_rows) {
      slice.rows = std::min(slice_rows, rows - begin);
      for_each_index((slice.rows + packing_rows - 1) / packing_rows, true, [&](std::size_t task) {
        const std::uint64_t end = std::min(slice.rows, (task + 1) * packing_rows);
        for (std::size_t c = 0; c < fields_.size(); ++c) {
          for (std::uint64_t row = task * packing_rows; row < end; ++row) {
            slice.columns[c].set(row, fields_[c].decode(&keys_[(begin + row) * words_]));
          }
        }
      });
      consume(slice);
    }
  }

  const RowSource& source_;
  std::uint64_t rows_;
  std::span<const Attribute> columns_;
  const IoContext& context_;
  std::vector<KeyField> fields_;
  std::size_t words_ = 1;
  std::vector<Value> sample_;  // Rows at even distances.
  std::uint64_t next_sample_ = 0;
  HostVector<std::uint64_t> keys_;
};

}  // namespace

void scan_in_output_order(const RowSource& source, std::uint64_t rows, std::span<const Attribute> columns,
                          const IoContext& context, const SliceConsumer& consume, std::uint64_t sort_bytes) {
  if (rows == 0) return;
  const auto numeric = [&](const Attribute& column) { return is_numeric(context.schema.kind(column)); };
  if (std::ranges::all_of(columns, numeric)) return source(consume);
  ContentSorter(source, rows, columns, context).scan(consume, sort_bytes);
}

}  // namespace xlog
