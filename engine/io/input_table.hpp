// A caller's table, read where it lies.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>
#include "engine/base/device_table.hpp"

namespace xlog {

// What stands in a table where no Datalog value does.
struct UnfitCell {
  static constexpr std::string_view missing = "the value is missing; drop such rows, or fill them in";

  std::string_view reason = missing;
};

// Text stands for a symbol or a record, and may spell a number too.
using Cell = std::variant<UnfitCell, std::int64_t, std::uint64_t, double, std::string_view>;

struct NumberRun {
  NumberView numbers;
  std::uint64_t count = 0;
};

struct InputColumn {
  std::string name;  // May be empty.
  std::uint64_t rows = 0;
  // Gives the cells from row `first` on, to several threads at once. Their texts last as long as the view.
  std::function<void(std::uint64_t first, std::span<Cell> cells)> read;

  // The rest may be left out, and only spares reading cell by cell.
  // Up to `most` cells from row `first` on, as they lie. None, where they might be anything but numbers.
  std::function<NumberRun(std::uint64_t first, std::uint64_t most)> numbers;
  bool has_only_texts = false;
  std::shared_ptr<const DeviceColumn> on_gpu;
};

struct InputTable {
  std::vector<InputColumn> columns;
  std::uint64_t rows = 0;  // Counted apart, since a table may have no columns.
};

// The values must outlive these views, which keep a copy of `owner` for that purpose.
InputColumn view_of(NumberView numbers, std::uint64_t rows, std::shared_ptr<const void> owner = {});

template <class Entry, class Owner = std::nullptr_t>
InputColumn view_of(std::span<Entry> values, Owner owner = {}) {
  using Plain = std::remove_const_t<Entry>;
  if constexpr (std::is_same_v<Plain, std::int64_t> || std::is_same_v<Plain, std::uint64_t> ||
                std::is_same_v<Plain, double>) {
    const NumberType type = std::is_same_v<Plain, double> ? NumberType::Float64
                            : std::is_signed_v<Plain>     ? NumberType::Int64
                                                          : NumberType::UInt64;
    return view_of({values.data(), type}, values.size(), std::make_shared<Owner>(std::move(owner)));
  } else {
    return {.rows = values.size(),
            .read =
                [values, owner = std::move(owner)](std::uint64_t first, std::span<Cell> cells) {
                  for (Cell& cell : cells) cell = values[first++];
                },
            .has_only_texts = std::is_convertible_v<Plain, std::string_view>};
  }
}

// These wait for the work that fills the columns. Where all the columns of a relation are numbers that fit it, a job on
// the GPU takes them there. Otherwise they are downloaded when they are read.
InputColumn view_of(DeviceColumn column);
InputTable view_of(const DeviceTable& table);

}  // namespace xlog
