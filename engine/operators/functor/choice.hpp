// The rows of a relation with a `choice-domain`.
#pragma once

#include <vector>

#include "engine/base/records.hpp"
#include "engine/operators/functor/rows.hpp"

namespace xlog::host {

class Choice {
 public:
  using Domain = std::vector<std::uint32_t>;

  Choice(std::vector<Domain> domains, HostBudget budget)
      : domains_(std::move(domains)), taken_(domains_.size(), {{budget, "the keys of a choice-domain"}, {}}) {}

  // Those that agree on no domain with a row that is kept. Only they need to be put in order.
  HostTable free_rows(const HostTable& candidates);

  // Goes through the candidates in that order, and keeps each that agrees on no domain with one kept before.
  HostTable choose(const HostTable& candidates, const RowNumbers& order);

 private:
  // A key is remembered when a candidate asks for it, and is taken only once a row with it is kept.
  struct Keys {
    RecordTable ids;
    std::vector<bool> is_taken;
    std::vector<Value> last;  // Neighbouring rows often share their key.
    Value last_id = 0;
  };

  // The number of the row's key in the domain.
  Value key_of(const HostTable& rows, std::uint64_t row, std::size_t domain);

  std::vector<Domain> domains_;
  std::vector<Keys> taken_;
};

}  // namespace xlog::host
