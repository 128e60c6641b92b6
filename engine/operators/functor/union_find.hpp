// The classes of an `eqrel` relation.
#pragma once

#include <unordered_map>
#include <vector>

#include "engine/base/host_budget.hpp"
#include "engine/base/host_table.hpp"

namespace xlog::host {

// The smaller class always joins the larger, so a member changes its representative at most log n times.
class UnionFind {
 public:
  explicit UnionFind(HostBudget budget) : budget_(budget) {}

  // Joins each pair. Returns (member, representative) for each member that is new or has a new representative.
  HostTable join(const HostTable& pairs);
  // Each member pairs with every member of its class.
  std::uint64_t pairs() const {
    std::uint64_t count = 0;
    for (const Member& member : members_) count += members_[member.root].size;
    return count;
  }

 private:
  struct Member {
    Value value = 0;
    std::size_t root = 0;
    std::size_t next = 0;  // The members of a class form a ring.
    std::size_t size = 1;  // Of its class, in a root.
    bool changed = false;
  };

  std::size_t root_of(Value value);
  void note_change(std::size_t member);
  void unite(std::size_t large, std::size_t small);

  HostBudget budget_;
  // The number of each member, plus one. Those in the range of the first pairs are in an array, if that is dense.
  Value low_ = 0;
  std::vector<std::size_t> near_numbers_;
  std::unordered_map<Value, std::size_t> numbers_;
  std::vector<Member> members_;
  std::vector<std::size_t> changed_;
};

}  // namespace xlog::host
