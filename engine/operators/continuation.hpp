// The rest of a query, which goes on from the rows that an earlier part of its join has found.
#pragma once

#include <algorithm>

#include "engine/operators/query_runner.hpp"

namespace xlog {

// How many such rows to make before the rest takes them.
inline std::uint64_t listed_at_once(const Backend& backend, const Layout& layout) {
  return std::clamp<std::uint64_t>(backend.available() / 8 / sizeof(Value) / layout.words(), 1,
                                   backend.model().tables.most_listed_rows);
}

class Continuation {
 public:
  // The root of `rest` is the input after these. The rows that it gets are gone afterwards, so it cannot start again in
  // a better order.
  Continuation(Context& context, Query rest, Inputs inputs, Output out)
      : backend_(context.backend()),
        runner_(context, std::move(rest)),
        inputs_(std::move(inputs)),
        out_{out.sink, out.effort} {
    runner_.keep_order();
    inputs_.push_back(nullptr);
  }

  // Each table has the same layout.
  Status run(const Table& rows) {
    IndexedRows root(backend_, rows.layout->bounds(), std::make_shared<TableRows>(rows));
    inputs_.back() = &root;
    return runner_.run(inputs_, out_);
  }

 private:
  Backend& backend_;
  QueryRunner runner_;
  Inputs inputs_;
  Output out_;
};

}  // namespace xlog
