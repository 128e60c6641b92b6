// The kernels that each backend runs. They are only named here, so that editing one rebuilds just its users.
#pragma once

#include <variant>

namespace xlog {

// Refers to a kernel for the length of a call.
template <class... Kernels>
class OneOf {
 public:
  template <class Kernel>
  OneOf(const Kernel& kernel) : kernel_(&kernel) {}

  template <class Visit>
  decltype(auto) visit(const Visit& visit) const {
    return std::visit([&](const auto* kernel) { return visit(*kernel); }, kernel_);
  }

  // Null if it is another.
  template <class Kernel>
  const Kernel* get_if() const {
    const auto* found = std::get_if<const Kernel*>(&kernel_);
    return found != nullptr ? *found : nullptr;
  }

 private:
  std::variant<const Kernels*...> kernel_;
};

// Each is called for every item.
using MapKernel =
    OneOf<struct PackColumn, struct UnpackColumn, struct Repack, struct SortKeys, struct SpreadBitmaps, struct Gather,
          struct Merge, struct PoolBitmaps, struct FillDirectory, struct MeasureColumn, struct ImportColumn,
          struct ExportColumn, struct MarkValues, struct Rehash, struct FillMatrix, struct CountNeighbours,
          struct GroupRows, struct RestoreGroups, struct MarkKeys, struct NumberKeys, struct FillOffsets,
          struct SeedBits, struct EnterIds, struct FillTree, struct HashLevel, struct CheckEdges, struct LinkNodes,
          struct LinkValues, struct ShareLabels, struct SeedLabels, struct OfferLabels, struct MeasureLabels,
          struct PackLabels, struct NumberIslands, struct SeedIslands, struct CloseIslands, struct ReachInIslands,
          struct FillWords, struct RejectPairs, struct TransposeBits, struct Address, struct Renumber, struct HashSets,
          struct ChooseLeaders, struct ChooseSides, struct LocateEdges, struct NumberRows>;

// Each says how many entries an item yields, and then writes them from a given place on.
using ExpandKernel = OneOf<struct Unique, struct Subtract, struct ExpandBitmaps, struct ListBits, struct PublishBitmaps,
                           struct ScanMatrix, struct TransposeMatrix, struct GroupRows, struct ClosureBits,
                           struct ClosureLists, struct CountedRows, struct GroupStarts, struct ClosureWords,
                           struct ListLabels, struct PlaceIslands, struct ListClasses, struct ClassPairs,
                           struct KeyFilter, struct LeadingSets, struct PrefixSums, struct RankOnes>;

// Each backend schedules these in its own way, in an overload of its run().
using ScheduledKernel =
    OneOf<struct Join, struct JoinGroup, struct LongTail, struct ProductJoin, struct Propagation, struct GuardFilter,
          struct SourceSearch, struct Streams, struct CycleCount, struct NeighbourhoodJoin, struct LabelSearch>;

}  // namespace xlog
