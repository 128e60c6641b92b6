// A result in host memory, laid out as Arrow and NumPy expect it. It needs nothing of the job that made it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace xlog {

using Numbers = std::vector<std::int64_t>;
using Unsigneds = std::vector<std::uint64_t>;
using Floats = std::vector<double>;

struct PackedTexts {
  std::vector<std::int64_t> offsets{0};  // Where each text starts in `bytes`, and where the last one ends.
  std::string bytes;
  bool utf8 = true;  // Whether every text is.

  std::size_t size() const { return offsets.size() - 1; }
  std::string_view operator[](std::size_t row) const {
    return {bytes.data() + offsets[row], bytes.data() + offsets[row + 1]};
  }
};

struct PackedColumn {
  std::string name;
  std::variant<Numbers, Unsigneds, Floats, PackedTexts> values;
};

struct PackedTable {
  std::vector<PackedColumn> columns;
  std::uint64_t rows = 0;
};

struct DeviceTable;

// A copy of a result that lies on the GPU.
std::shared_ptr<PackedTable> to_host(const DeviceTable& table);

}  // namespace xlog
