// Dense ids. Columns whose values flow into each other or are compared form a domain. Once no rule is left that
// computes a value of a domain, all its values are known, and each can be replaced by its place among them. That keeps
// their order, and turns searches into array lookups and sets into bits, however sparse or wide the values were.
#pragma once

#include <functional>
#include <set>
#include <vector>

#include "planner/ir/program.hpp"

namespace xlog {

using DomainId = std::uint32_t;

class Domains {
 public:
  struct Facts {
    // Their arithmetic, aggregate or host step makes its values, or compares with them.
    std::set<RelationId> computed_by;
    std::set<RelationId> holders;
    bool joined = false;     // Some rule searches by it or removes repeats of it.
    bool recursive = false;  // A recursive relation holds it.
    std::vector<Value> constants;
  };

  explicit Domains(const Program& program);

  std::size_t size() const { return facts_.size(); }
  DomainId of(RelationId relation, std::size_t column) const { return domain_[first_column_[relation] + column]; }
  const Facts& facts(DomainId domain) const { return facts_[domain]; }

  // Rewrites the rules for the domains that are `dense`: a constant becomes its id, and a variable is decoded where a
  // rule computes with it.
  void encode(Program& program, const std::function<bool(DomainId)>& dense,
              const std::function<Value(DomainId, Value)>& id_of) const;

 private:
  std::vector<std::size_t> first_column_;    // Of each relation, in domain_.
  std::vector<std::size_t> first_variable_;  // Of each rule, and then the end.
  std::vector<DomainId> domain_;
  std::vector<Facts> facts_;
};

}  // namespace xlog
