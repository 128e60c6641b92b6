// What the passes of the checker share: the declarations so far, and the program that they build.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "planner/check/checked.hpp"
#include "planner/check/constants.hpp"
#include "planner/check/names.hpp"
#include "planner/check/types.hpp"

namespace xlog::check {

// Its operations are over the variables 0 and 1.
struct Lattice {
  std::string name;
  Expression join;
  std::optional<Expression> meet;
  std::optional<Expression> bottom;
};

// What only the checker needs to know of a relation.
struct RelationTraits {
  std::vector<const Lattice*> lattices;  // Of its last columns.
  bool is_inline = false;
  bool is_input = false;
  bool is_result = false;  // It has an `.output` or a `.printsize`.
};

struct Context {
  Context(const std::deque<Scope>& scopes, Diagnostics& diagnostics, const KnownIds* known_ids)
      : diagnostics(diagnostics), program{.known_ids = known_ids}, types(scopes, diagnostics) {}
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  Diagnostics& diagnostics;
  checked::Program program;
  Types types;
  Constants constants{types, program.schema, program.known_ids};
  NameTable relations{"relation", "declare it with `.decl`", diagnostics};
  NameTable functors{"functor", "declare it with `.functor`", diagnostics};
  std::map<TypeId, Lattice> lattices;  // By the type as it is named, which may be an alias.
  std::vector<RelationTraits> traits;
  std::set<std::string, std::less<>> never_inline;
  bool legacy = false;  // Old programs mix subtypes freely.
};

}  // namespace xlog::check
