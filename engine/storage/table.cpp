#include "engine/storage/table.hpp"
#include <algorithm>

namespace xlog {

Layout::Layout(RowBounds bounds, Columns order, bool aligned)
    : bounds_(std::move(bounds)), order_(std::move(order)), fields_(bounds_.size()), bits_(1) {
  if (order_.empty()) order_ = first_columns(bounds_.size());
  // In a bit matrix even one bit for a constant column doubles the size. Only the last field of a word may end at bit
  // 0.
  std::uint32_t most_bits = 7;
  for (const Bounds& range : bounds_) most_bits += range.empty() ? 0 : bit_length(range.high - range.low);
  const std::uint32_t least_width = aligned && most_bits < 64 ? 0 : 1;
  for (const std::uint32_t column : order_) {
    const Bounds range = bounds_[column].empty() ? Bounds{0, 0} : bounds_[column];
    const bool in_words = aligned && column == order_.back();
    const Value low = in_words ? range.low & ~Value{63} : range.low;
    const std::uint32_t width = std::max(bit_length(range.high - low), in_words ? 6U : least_width);
    if (bits_.back() + width > 64) bits_.push_back(0);
    bits_.back() += width;
    fields_[column] = {low, low_bits(width), words() - 1, bits_.back()};
  }
  for (Field& field : fields_) field.shift = bits_[field.word] - field.shift;
}

Value Layout::last_key() const {
  if (order_.empty() || bounds_[order_[0]].empty()) return 0;
  // Columns of one value that lead the row add nothing.
  const auto adds = [&](std::uint32_t c) { return bounds_[c].high != fields_[c].low || fields_[c].shift == 0; };
  const std::uint32_t column = *std::ranges::find_if(order_, adds);
  const Field& first = fields_[column];
  return first.bits_of(std::max(bounds_[column].high, first.low)) | low_bits(first.shift);
}

}  // namespace xlog
