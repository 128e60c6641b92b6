#include "engine/io/plain_numbers.hpp"

namespace xlog {
namespace {

bool type_always_fits(NumberType type, const NumberEncoder& encoder) {
  if (!encoder.is_wide) return false;
  if (encoder.kind == Kind::Signed) return type < NumberType::UInt64;
  return encoder.kind == Kind::Float || (type >= NumberType::UInt8 && type <= NumberType::UInt64);
}

// Gives `loop` a function that encodes a row's number and says whether it fits. The usual types get one that asks for
// no type.
template <class Loop>
void with_row_encoder(NumberView numbers, NumberEncoder encoder, const Loop& loop) {
  const auto loop_with = [&](const auto& encode) {
    loop([=](std::uint64_t row, Value& value) {
      return encode(row, NumberEncoder{encoder.kind, encoder.is_wide, &value});
    });
  };
  switch (numbers.type) {
    case NumberType::Int32:
      return loop_with(
          [=](std::uint64_t row, NumberEncoder to) { return to(std::int64_t{numbers.load<std::int32_t>(row)}); });
    case NumberType::Int64:
      return loop_with([=](std::uint64_t row, NumberEncoder to) { return to(numbers.load<std::int64_t>(row)); });
    case NumberType::Float64:
      return loop_with([=](std::uint64_t row, NumberEncoder to) { return to(numbers.load<double>(row)); });
    default: return loop_with([=](std::uint64_t row, NumberEncoder to) { return numbers.with_number(row, to); });
  }
}

}  // namespace

std::optional<PlainNumbers> PlainNumbers::of(const InputColumn& column, std::uint64_t first, std::uint64_t rows,
                                             NumberEncoder encoder) {
  if (!column.numbers || encoder.kind >= Kind::Symbol) return std::nullopt;
  NumberRun run = column.numbers(first, rows);
  if (run.count == rows && type_always_fits(run.numbers.type, encoder)) return PlainNumbers(run.numbers, encoder);

  auto values = std::make_unique_for_overwrite<Value[]>(rows);
  for (std::uint64_t done = 0; done < rows; done += run.count) {
    if (done != 0) run = column.numbers(first + done, rows - done);
    bool fits = run.count != 0;
    with_row_encoder(run.numbers, encoder, [&](const auto& encode) {
      for (std::uint64_t row = 0; row < run.count; ++row) fits &= encode(row, values[done + row]);
    });
    if (!fits) return std::nullopt;
  }
  // An unsigned is encoded as itself.
  PlainNumbers encoded({values.get(), NumberType::UInt64}, {Kind::Unsigned});
  encoded.checked_ = std::move(values);
  return encoded;
}

template <class Visit>
void PlainNumbers::for_each_value(std::span<const std::uint32_t> rows, const Visit& visit) const {
  with_row_encoder(numbers_, encoder_, [&](const auto& encode) {
    for (const std::uint32_t row : rows) {
      Value value = 0;
      encode(row, value);
      visit(row, value);
    }
  });
}

void PlainNumbers::keep_within(ColumnRange range, std::vector<std::uint32_t>& rows) const {
  std::uint32_t* end = rows.data();
  for_each_value(rows, [&end, range](std::uint32_t row, Value value) {
    *end = row;
    end += value - range.low <= range.high - range.low ? 1 : 0;
  });
  rows.resize(range.low <= range.high ? end - rows.data() : 0);
}

void PlainNumbers::encode(std::span<const std::uint32_t> rows, Value* out, std::size_t stride) const {
  std::size_t place = 0;
  for_each_value(rows, [&place, out, stride](std::uint32_t /*row*/, Value value) {
    out[place] = value;
    place += stride;
  });
}

}  // namespace xlog
