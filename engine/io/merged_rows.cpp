#include "engine/io/merged_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "engine/base/radix_sort.hpp"
#include "engine/base/wording.hpp"

namespace xlog {

namespace {

// Sorts a hash of each row, which takes one word a row at any arity. A collision can only cause a needless warning.
std::uint64_t count_repeated_rows(const HostTable& table) {
  std::vector<std::uint64_t> hashes(table.rows);
  for (const HostColumn& column : table.columns) {
    for (std::uint64_t row = 0; row < table.rows; ++row) {
      const std::uint64_t mixed = hashes[row] * 0x9e3779b97f4a7c15;
      hashes[row] = (mixed ^ mixed >> 32) + column[row];
    }
  }
  radix_sort(hashes, 1);
  return std::ranges::unique(hashes).size();
}

}  // namespace

void warn_of_merged_rows(const HostTable& table, const Endpoint& endpoint, const std::string& source,
                         const IoContext& context) {
  warn_of_merged_rows([&] { return count_repeated_rows(table); }, endpoint, source, context);
}

void warn_of_merged_rows(const std::function<std::uint64_t()>& count_repeats, const Endpoint& endpoint,
                         const std::string& source, const IoContext& context) {
  if (!endpoint.feeds_sum || context.schema.silenced.contains(Warning::MergedRows)) return;
  const std::uint64_t repeated = context.share.sum('=', count_repeats());
  if (repeated == 0) return;
  context.warn_of(Warning::MergedRows, fmt::format("{}: warning: {} lost {}{}: a relation is a set, and its columns "
                                                   "read only some of the fields; its sum or count "
                                                   "takes equal rows once, so declare a column that tells them apart",
                                                   source, endpoint.name, context.share.count > 1 ? "at least " : "",
                                                   counted(repeated, "repeated row")));
}

}  // namespace xlog
