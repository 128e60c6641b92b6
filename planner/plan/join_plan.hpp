// A join as plain data: levels that bind registers, and steps that compute and filter. It names no table and no
// backend. engine/backend/kernels/join.hpp says what each part does.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "planner/plan/order.hpp"

namespace xlog {

using Register = std::uint32_t;
inline constexpr Register no_register = UINT32_MAX;

struct Step {
  enum class Action : std::uint8_t {
    Apply,           // out = op(a, b)
    Compare,         // Passes if `comparison` holds between a and b.
    CompareSymbols,  // The same, in byte order.
    Decode,          // out = the value behind the dense id a of domain number b.
    Encode,          // out = Op::Encode of a, in domain number b.
    Make,            // out = the id of the symbol or record that b operands spell, from number a on.
    Text,    // out = op(a, b), for an operator on texts. A text lies in two registers: its address, then its length.
    Exists,  // Passes if access number a finds a row.
    Absent,
    Count,      // out = how many rows access number a finds. Passes if there are any, or if `comparison` is LessEqual.
    Summarize,  // Likewise, but out = `op` over the last column that the access lists, by its tree.
    HasBit,     // As Exists and Absent, in a bitmap index, with the member in b.
    LacksBit,
    CountMembers,  // out = how many the word a has.
    // A word lies in two registers: its members as bits, then the value of bit 0. These make the word `out` from
    // some members of the word a, and pass if there are any.
    MembersLeft,     // Those for which `comparison` holds between the member and b.
    MembersRight,    // Those for which it holds between b and the member.
    MembersHeld,     // Those that access number b finds in a bitmap index.
    MembersLacking,  // The others.
    Unknown,         // Those that the sink's matrix does not hold yet.
  };

  Action action = Action::Apply;
  Op op = Op::Add;
  Comparison comparison = Comparison::Equal;
  Kind kind = Kind::Signed;
  Kind operand_kind = Kind::Signed;
  Register out = 0;
  Register a = 0;
  Register b = 0;
};

struct Level {
  enum class Form : std::uint8_t {
    Scan,       // The rows that one access finds.
    Intersect,  // The values on which several accesses agree.
    Bits,       // Into `own`, the members of `word`, whose first value is in the next register.
  };

  Form form = Form::Scan;
  bool distinct = false;  // A scan skips a row that repeats what it read from the row before.
  // An intersection gives `own` a number of matches in place of their values. It may count them in several parts.
  bool counts = false;
  Register word = no_register;
  // The next position and the end. For an intersection, the proposer and a range for each access follow.
  Register state = 0;
  Register own = 0;  // Binding one candidate writes only registers from here up.
  std::uint32_t first_access = 0;
  std::uint32_t accesses = 0;
  std::uint32_t first_step = 0;
  std::uint32_t steps = 0;
};

// An order of columns. In a bitmap index, a row holds up to 64 neighbouring values of the last one as bits.
struct IndexKey {
  Columns order;
  bool is_bitmap = false;
  // If set, the index also has a segment tree, which gives that aggregate of a column over any range of its rows.
  Op summary = Op::Constant;
  Kind summary_kind = Kind::Unsigned;
  std::uint32_t summary_column = 0;
  std::optional<std::uint32_t>
      hashed_level;  // The place in the order of a column that an intersection finds by hashing.

  auto operator<=>(const IndexKey&) const = default;
};

inline constexpr std::uint32_t bits_column = UINT32_MAX;

// For the first column after an access's prefix.
struct Limits {
  Register lower = no_register;
  Register upper = no_register;
  bool strict_lower = false;
  bool strict_upper = false;
  // If set, the rows are intervals, and those at the start of the range that end before this are skipped. Their ends
  // are the next column, whose maxima are in the index's tree.
  Register reach = no_register;
};

// Of Step::Action::Make. A text has the kind Symbol.
struct Operand {
  Register reg = 0;
  Kind kind = Kind::Signed;
};

// A search in an index by its first `prefix` columns. The other columns listed are read into their registers.
struct Access {
  struct Column {
    std::uint32_t column = 0;
    Register reg = 0;
  };

  std::uint32_t reader = 0;
  std::uint32_t prefix = 0;
  std::vector<Column> columns;
  Limits limits;
};

// The root of a query with no atom: one row with no columns.
inline constexpr std::uint32_t no_input = UINT32_MAX;

// How one atom or negation is read.
struct Reader {
  std::uint32_t input = 0;
  IndexKey index;  // The root's order is empty, unless its slices are to be regrouped into words.
};

struct JoinPlan {
  std::vector<Reader> readers;  // The root comes first.
  std::vector<Access> accesses;
  std::vector<Level> levels;
  std::vector<Step> steps;
  std::vector<Operand> operands;
  std::vector<std::pair<Register, Value>> constants;
  std::vector<Register> head;
  Register head_bits =
      no_register;                // If set, the head's word column is a word's first value, and these are its members.
  bool drops_words = false;       // Words travel through the body, but end there.
  bool keeps_one_member = false;  // Of each, for a minimum or a maximum.
  Register float_weight = no_register;  // If set, how often each float goes into its sum.
  Register registers = 0;
  std::uint32_t deciding_levels = 0;  // The later levels cannot change the row, so their first match is enough.

  bool has_step(Step::Action action) const { return std::ranges::count(steps, action, &Step::action) != 0; }
  // Whether the words end in the body, and are never taken apart.
  bool keeps_words() const {
    return drops_words && std::ranges::count(levels, Level::Form::Bits, &Level::form) == (keeps_one_member ? 1 : 0);
  }
};

// If the rows go to a bit matrix, it can take 64 values of the head's `bitmap_column` at a time.
JoinPlan compile_join(const Query& query, const Order& order, std::span<const InputProfile> inputs,
                      std::optional<std::uint32_t> bitmap_column);

// How far a join that reads no bitmaps has come, once a level has a candidate and before it runs its steps.
struct JoinProgress {
  std::vector<Register> registers;  // By variable. Those that are not bound have none.
  // Those that nothing is left to do for. An atom that only multiplies a sum is not among them.
  std::vector<bool> atoms;
  std::vector<bool> negations;
  std::vector<bool> conditions;
};

JoinProgress progress_at(const Query& query, const Order& order, std::span<const InputProfile> inputs,
                         std::size_t level);

}  // namespace xlog
