// The classes of an equivalence whose links are all known, by a union-find on the backend.
#pragma once

#include <optional>

#include "engine/storage/indexed_rows.hpp"

namespace xlog {

struct Classes {
  Table members;            // Sorted rows (member, representative).
  std::uint64_t pairs = 0;  // That they stand for.
};

// Nothing where the values are too sparse to number the nodes of a forest.
std::optional<Classes> find_classes(Backend& backend, const IndexedRows& links);

}  // namespace xlog
