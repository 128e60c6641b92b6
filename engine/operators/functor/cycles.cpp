#include "engine/operators/functor/cycles.hpp"

#include <algorithm>
#include <numeric>

#include "engine/base/radix_sort.hpp"
#include "parser/error.hpp"
#include "planner/ir/strong_components.hpp"

namespace xlog::host {

HostTable nodes_on_cycles(const HostTable& edges) {
  if (edges.rows >= UINT32_MAX / 4) throw LimitError("error: a graph has too many edges for its strong components");
  const HostColumn& from = edges.columns[0];
  const HostColumn& to = edges.columns[1];
  // Only a node with an edge from it can lie on a cycle. Values that lie close together are their own numbers.
  const bool is_dense = from.high() - from.low() < 4 * edges.rows;
  std::vector<Value> values(is_dense ? from.high() - from.low() + 1 : edges.rows);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = is_dense ? from.low() + i : from[i];
  radix_sort(values, 1);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  const auto number = [&](Value value) -> std::uint32_t {
    const std::size_t at = is_dense ? std::min(value - from.low(), values.size())
                                    : std::ranges::lower_bound(values, value) - values.begin();
    return at < values.size() && values[at] == value ? at : values.size();
  };

  std::vector<std::uint32_t> offsets(values.size() + 3);
  for (std::uint64_t e = 0; e < edges.rows; ++e) ++offsets[number(from[e]) + 2];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  std::vector<std::uint32_t> targets(edges.rows);
  for (std::uint64_t e = 0; e < edges.rows; ++e) targets[offsets[number(from[e]) + 1]++] = number(to[e]);
  offsets.pop_back();

  const StrongComponents found = strong_components(offsets, targets);
  std::vector<std::uint32_t> first(found.count, UINT32_MAX);
  std::vector<Value> rows;
  for (std::uint32_t node = 0; node < values.size(); ++node) {
    const std::uint32_t own = found.component[node];
    first[own] = std::min(first[own], node);
    const auto stays = [&](std::uint32_t target) { return found.component[target] == own; };
    if (std::any_of(targets.begin() + offsets[node], targets.begin() + offsets[node + 1], stays))
      rows.insert(rows.end(), {values[node], values[first[own]]});
  }
  return HostTable::from_rows(2, rows.size() / 2, rows);
}

}  // namespace xlog::host
