// Computes an expression for one row at a time.
#pragma once

#include <set>
#include <string>

#include "engine/base/dictionary.hpp"
#include "engine/base/host_table.hpp"
#include "engine/operators/functor/functors.hpp"
#include "engine/operators/functor/patterns.hpp"
#include "planner/ir/expression.hpp"

namespace xlog::host {

// What the steps of one evaluation have in common.
struct Services {
  Services(const Schema& schema, Dictionary& dictionary, const EvaluationOptions& options)
      : schema(schema), dictionary(dictionary), options(options), functors(schema, dictionary, options) {}

  const Schema& schema;
  Dictionary& dictionary;
  const EvaluationOptions& options;
  Functors functors;
  HostBudget budget{options.host_memory};
  PatternCache patterns;
  std::int64_t counter = 0;
};

// What went wrong in some rows. Of several messages the least is kept, so that it is the same in any order of rows.
struct Complaints {
  std::string error;
  std::string bad_substring;
  std::set<std::string> bad_patterns;

  void merge(Complaints other);
};

class Calculator {
 public:
  Calculator(Services& services, const HostTable& rows)
      : services_(services), rows_(rows), matcher_(services.patterns) {}

  // Whether value() changes nothing that calculators share, so that several may run at once.
  static bool value_only_reads(const Expression& expression);
  // Likewise for append_text(), which needs no id for the strings that it makes on the way.
  static bool text_only_reads(const Expression& expression);

  void move_to(std::uint64_t row) {
    row_ = row;
    has_value_ = true;
  }
  Value value(const Expression& expression);
  void append_text(const Expression& expression, std::string& out);
  // One step of a user-defined aggregate, or of a lattice's join.
  Value fold(const Expression& aggregate, Value so_far, Value next);
  // False after a bad pattern or an error in this row.
  bool has_value() const { return has_value_; }

  Complaints complaints;

 private:
  Value symbol(const Expression& expression);
  std::string_view text(const Expression& expression, std::string& buffer);
  void append(std::string_view text, std::string& out) const;
  void append_substring(const Expression& call, std::string& out);
  void append_replaced(const Expression& call, std::string& out);
  void append_number(const Expression& number, std::string& out);
  Value from_string(const Expression& call);
  Value search(const Expression& call);
  Value index_of(const Expression& call);
  Value better_record(const Expression& call, Value left, Value right) const;
  bool fits(const Expression& left, const Expression& right);
  bool fits(Value whole, const Expression& pattern);
  Value pack(const Expression& call);
  Value call_functor(const Expression& call);
  Value fail(std::string message);

  Services& services_;
  const HostTable& rows_;
  Matcher matcher_;
  std::vector<Value> fields_;  // A stack, for the records being built.
  std::uint64_t row_ = 0;
  bool has_value_ = true;
};

}  // namespace xlog::host
