#include "engine/io/arrow/arrow_cells.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace xlog {

namespace {

// Buffers need not be aligned.
template <class Entry>
Entry arrow_entry(const void* buffer, std::int64_t index) {
  Entry entry;
  std::memcpy(&entry, static_cast<const char*>(buffer) + index * sizeof(Entry), sizeof entry);
  return entry;
}

bool arrow_bit(const void* buffer, std::int64_t index) {
  return ((arrow_entry<std::uint8_t>(buffer, index / 8) >> (index % 8)) & 1) != 0;
}

bool is_arrow_null(const ArrowArray& array, std::int64_t row) {
  return may_have_arrow_nulls(array) && !arrow_bit(array.buffers[0], array.offset + row);
}

template <class Entry, class Wide>
Cell arrow_number(const ArrowArray& array, std::int64_t at) {
  return Wide{arrow_entry<Entry>(array.buffers[1], at)};
}

Cell arrow_boolean(const ArrowArray& array, std::int64_t at) { return std::int64_t{arrow_bit(array.buffers[1], at)}; }

Cell arrow_half(const ArrowArray& array, std::int64_t at) {
  const int bits = arrow_entry<std::uint16_t>(array.buffers[1], at);
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  double size = std::ldexp(exponent == 0 ? fraction : fraction + 1024, std::max(exponent, 1) - 25);
  if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
  return bits >> 15 != 0 ? -size : size;
}

template <class Offset>
Cell arrow_text(const ArrowArray& array, std::int64_t at) {
  const auto start = arrow_entry<Offset>(array.buffers[1], at);
  const std::size_t length = arrow_entry<Offset>(array.buffers[1], at + 1) - start;
  return std::string_view(length == 0 ? "" : static_cast<const char*>(array.buffers[2]) + start, length);
}

// A view is a length, and then either up to 12 bytes of text, or a prefix, a buffer's number and a place in it.
Cell arrow_text_view(const ArrowArray& array, std::int64_t at) {
  const char* view = static_cast<const char*>(array.buffers[1]) + 16 * at;
  const std::size_t length = arrow_entry<std::uint32_t>(view, 0);
  if (length <= 12) return std::string_view(view + 4, length);
  const auto* buffer = static_cast<const char*>(array.buffers[2 + arrow_entry<std::int32_t>(view, 2)]);
  return std::string_view(buffer + arrow_entry<std::int32_t>(view, 3), length);
}

// What lies under a null is undefined, and is not read.
template <auto read>
void read_arrow_run(const ArrowArray& array, std::int64_t row, std::span<Cell> cells) {
  for (Cell& cell : cells) {
    cell = is_arrow_null(array, row) ? UnfitCell{} : read(array, array.offset + row);
    ++row;
  }
}

UnfitCell unfit_arrow_type(std::string_view format) {
  if (format == "n") return {};
  if (format.starts_with('t')) return {"the value is a date or a time; cast its column to integers or strings"};
  if (format.starts_with('d')) return {"the value is a decimal; cast its column to integers, floats or strings"};
  if (format.starts_with('+') && format != "+r")
    return {R"(the value is nested; give a record as text, as in [1, "a"])"};
  return {"the value has an Arrow type that xlog does not read; cast its column to integers, floats or strings"};
}

void read_arrow_values(std::string_view format, const ArrowArray& array, std::int64_t first, std::span<Cell> cells) {
  if (format == "vu" || format == "vz") return read_arrow_run<arrow_text_view>(array, first, cells);
  switch (format.size() == 1 ? format[0] : '?') {
    case 'b': return read_arrow_run<arrow_boolean>(array, first, cells);
    case 'c': return read_arrow_run<arrow_number<std::int8_t, std::int64_t>>(array, first, cells);
    case 'C': return read_arrow_run<arrow_number<std::uint8_t, std::int64_t>>(array, first, cells);
    case 's': return read_arrow_run<arrow_number<std::int16_t, std::int64_t>>(array, first, cells);
    case 'S': return read_arrow_run<arrow_number<std::uint16_t, std::int64_t>>(array, first, cells);
    case 'i': return read_arrow_run<arrow_number<std::int32_t, std::int64_t>>(array, first, cells);
    case 'I': return read_arrow_run<arrow_number<std::uint32_t, std::int64_t>>(array, first, cells);
    case 'l': return read_arrow_run<arrow_number<std::int64_t, std::int64_t>>(array, first, cells);
    case 'L': return read_arrow_run<arrow_number<std::uint64_t, std::uint64_t>>(array, first, cells);
    case 'e': return read_arrow_run<arrow_half>(array, first, cells);
    case 'f': return read_arrow_run<arrow_number<float, double>>(array, first, cells);
    case 'g': return read_arrow_run<arrow_number<double, double>>(array, first, cells);
    case 'u':
    case 'z': return read_arrow_run<arrow_text<std::int32_t>>(array, first, cells);
    case 'U':
    case 'Z': return read_arrow_run<arrow_text<std::int64_t>>(array, first, cells);
    default: std::ranges::fill(cells, Cell(unfit_arrow_type(format)));
  }
}

// Replaces an index by what the dictionary holds there.
void look_up_arrow_cell(const ArrowSchema& type, const ArrowArray& dictionary, Cell& cell) {
  if (std::holds_alternative<UnfitCell>(cell)) return;
  const auto* wide = std::get_if<std::uint64_t>(&cell);
  const std::int64_t index = wide != nullptr ? static_cast<std::int64_t>(*wide) : std::get<std::int64_t>(cell);
  if (index >= 0 && index < dictionary.length) return read_arrow_cells(type, dictionary, index, {&cell, 1});
  cell = UnfitCell{"the index lies outside the column's dictionary"};
}

}  // namespace

void read_arrow_cells(const ArrowSchema& type, const ArrowArray& array, std::int64_t first, std::span<Cell> cells) {
  read_arrow_values(type.format, array, first, cells);
  if (type.dictionary == nullptr) return;
  for (Cell& cell : cells) look_up_arrow_cell(*type.dictionary, *array.dictionary, cell);
}

void mark_arrow_nulls(const ArrowArray& array, std::int64_t first, std::span<Cell> cells) {
  for (Cell& cell : cells) {
    if (is_arrow_null(array, first++)) cell = UnfitCell{};
  }
}

bool may_have_arrow_nulls(const ArrowArray& array) {
  return array.null_count != 0 && array.n_buffers > 0 && array.buffers[0] != nullptr;
}

std::optional<NumberView> arrow_numbers(const ArrowSchema& type, const ArrowArray& array, std::int64_t first) {
  constexpr std::string_view formats = "csilCSILfg";  // In the order of NumberType.
  const std::string_view format = type.format;
  if (format.size() != 1 || formats.find(format) == std::string_view::npos || type.dictionary != nullptr ||
      may_have_arrow_nulls(array))
    return std::nullopt;
  const auto number = static_cast<NumberType>(formats.find(format));
  const NumberView all{array.buffers[1], number, width_of(number)};
  return NumberView{all.address(array.offset + first), number, all.stride};
}

bool has_only_arrow_texts(const ArrowSchema& type, const ArrowArray& array) {
  constexpr std::array<std::string_view, 6> formats{"u", "z", "U", "Z", "vu", "vz"};
  return std::ranges::count(formats, type.format) != 0 && !may_have_arrow_nulls(array);
}

}  // namespace xlog
