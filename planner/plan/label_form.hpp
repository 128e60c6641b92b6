// How the steps of a recursive min or max make their value from the one that they read, `v`. For a min:
//
//   d + w                adds
//   p * q                adds, and scales
//   t, if v < t          keeps nothing, and has a floor and a strict limit
//   max(v, w)            has a floor
//   v                    only copies
#pragma once

#include "planner/ir/value.hpp"

namespace xlog {

struct LabelForm {
  Kind kind = Kind::Signed;
  bool is_max = false;
  bool keeps = true;  // Else the value is the floor.
  bool adds = false;
  bool scales = false;     // The addend is a factor of floats, so it is their logarithms that add.
  bool has_floor = false;  // The value is no better than that.
  bool has_limit = false;  // `v` must be as good as that, or better if it is strict.
  bool is_strict = false;

  bool only_copies() const { return !adds && !has_floor && !has_limit; }
  bool operator==(const LabelForm&) const = default;
};

}  // namespace xlog
