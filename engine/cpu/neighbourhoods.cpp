// The join among neighbourhoods on the CPU. A listing finds the matrices that the count before it has made.
#include "engine/backend/kernels/neighbourhood.hpp"
#include "engine/cpu/operators.hpp"

namespace xlog::cpu {
namespace {

constexpr Value never_stops = 0;

XLOG_CLONED void count_in_neighbourhoods(const NeighbourhoodJoin& kernel, Range items) {
  for (std::uint64_t item = items.begin; item < items.end; ++item) kernel.count(item, kernel.local(item), &never_stops);
}

XLOG_CLONED void list_in_neighbourhoods(const NeighbourhoodJoin& kernel, Range items) {
  for (std::uint64_t item = items.begin; item < items.end; ++item) kernel.list(item, &never_stops);
}

}  // namespace

Control run(Backend& backend, const NeighbourhoodJoin& kernel) {
  const Range all{0, kernel.items()};
  if (kernel.listing.rows != nullptr) {
    in_parts(backend, all, 16, [&](Range items) { list_in_neighbourhoods(kernel, items); });
    return {};
  }
  in_parts(backend, all, 256, [&](Range items) {
    for (std::uint64_t item = items.begin; item < items.end; ++item) kernel.fill(item);
  });
  in_parts(backend, all, 16, [&](Range items) { count_in_neighbourhoods(kernel, items); });
  return {};
}

}  // namespace xlog::cpu
