// What joins need beside their inputs: the backend, the values behind dense ids, and the symbols.
#pragma once

#include <algorithm>
#include "engine/operators/dictionary_mirror.hpp"
#include "engine/storage/indexed_rows.hpp"
#include "engine/storage/transfer.hpp"

namespace xlog {

class Dictionary;

using Inputs = std::vector<IndexedRows*>;

// What joins have done, and may do.
struct Effort {
  std::uint64_t work = 0;
  std::uint64_t limit = UINT64_MAX;
  bool started_outside = false;  // Some substring did.

  std::uint64_t left() const { return limit == UINT64_MAX ? limit : limit - std::min(limit, work); }
  // For a part of the work, which add() then counts here. A GPU counts work only under a limit.
  Effort part(double most) const {
    return {.limit = std::min(left(), static_cast<std::uint64_t>(std::min(most, 0x1p63)))};
  }
  void add(const Effort& part) {
    work += part.work;
    started_outside = started_outside || part.started_outside;
  }
};

class Context {
 public:
  Context(Backend& backend, Dictionary& dictionary);

  Backend& backend() const { return backend_; }

  // By DomainId. A domain without dense ids is empty.
  void set_domains(std::vector<std::optional<Domain>> domains);
  const std::vector<std::optional<Domain>>& domains() const { return domains_; }
  const RowsView* domain_values() const { return domain_values_.get(); }
  KnownBounds known_bounds(std::function<const RowBounds&(std::size_t)> input) const {
    return {std::move(input), &domain_bounds_, dictionary_.ids(Kind::Symbol), dictionary_.ids(Kind::Record)};
  }
  const std::vector<Bounds>& domain_bounds() const { return domain_bounds_; }
  RowBounds head_bounds(const Query& query, const Inputs& inputs) const;

  DictionaryMirror& dictionary() { return dictionary_; }

  // One row with no columns.
  Table unit() const;

 private:
  Backend& backend_;
  DictionaryMirror dictionary_;
  std::vector<std::optional<Domain>> domains_;
  std::vector<Bounds> domain_bounds_;
  Array<RowsView> domain_values_;
};

}  // namespace xlog
