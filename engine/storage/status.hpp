// How an operator, or one slice of it, ended. Each caller deals with what it can, and hands the rest upwards.
#pragma once

#include <cstdint>

namespace xlog {

struct [[nodiscard]] Status {
  enum class Code : std::uint8_t {
    Done,
    Full,         // The sink had no room and has made some, so work must be done again.
    OverLimit,    // A join has done more work than it was allowed. Its sink has some of its rows.
    NeedsIds,     // A join has met a symbol or record that its bounds do not allow. Its sink has some of its rows.
    NeedsMemory,  // The fast form of the work does not fit, and the SCC can be partitioned.
  };
  enum class Redo : std::uint8_t {
    Slice,
    SliceInParts,
    Query,       // The sink takes bitmaps now, so the query should be planned again.
    AllQueries,  // The sink has lost all that it was given since it last published.
  };

  Code code = Code::Done;
  Redo redo = Redo::Slice;
  double excess = 0;  // How many times too large the work was.

  static Status full(Redo redo) { return {Code::Full, redo}; }
  static Status needs_memory(double excess) { return {Code::NeedsMemory, {}, excess}; }
  bool done() const { return code == Code::Done; }
  bool asks_for(Redo what) const { return code == Code::Full && redo == what; }
};

}  // namespace xlog
