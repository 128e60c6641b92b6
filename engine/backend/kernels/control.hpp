// What the workers of one kernel share with each other and with the host.
#pragma once

#include "planner/ir/value.hpp"

namespace xlog {

struct Control {
  static constexpr Value full = 1;           // The sink has no room, and the slice must run again.
  static constexpr Value narrow_window = 2;  // A float did not fit the window of its sum.
  static constexpr Value cancelled = 4;
  static constexpr Value over_limit = 8;  // The join has done more work than it may.
  static constexpr Value needs_ids = 16;  // A symbol or a record found no room, or no id within its bounds.

  Value stop = 0;             // Any of the above.
  Value roots_done = 0;       // After a stop, the sink has all the rows of at least so many of the first roots.
  Value apart[14] = {};       // Everyone reads `stop` and writes `logged`, so they must not share a cache line.
  Value logged = 0;           // Entries of the log, counting those that found no room.
  Value changed = 0;          // Entries of the list of changed groups.
  Value scheduling[2] = {};   // The backend's own.
  Value work = 0;             // Steps of the join, roughly.
  Value started_outside = 0;  // Set if a substring did.
  Value postponed = 0;        // Bindings, counting those that found no room.
};

}  // namespace xlog
