// Follows the aggregated values of a recursive group through one of its rules: a monotonicity analysis.
#pragma once

#include "planner/rewrite/recursion/group.hpp"

namespace xlog::lowering {

// Which ways a value can move while the group's aggregates take in more.
struct Trend {
  bool falls = false;
  bool rises = false;
  bool is_summed = false;       // It comes from a count or a sum.
  const char* doubt = nullptr;  // Why it may move both ways, where the user would not think so.

  bool moves() const { return falls || rises; }
  Trend operator|(Trend other) const {
    return {falls || other.falls, rises || other.rises, is_summed || other.is_summed,
            doubt != nullptr ? doubt : other.doubt};
  }
  Trend reversed() const { return {rises, falls, is_summed, doubt}; }
  Trend either_way(const char* why = nullptr) const {
    return *this | reversed() | Trend{.doubt = moves() ? why : nullptr};
  }
  bool operator==(const Trend&) const = default;
};

class ValueFlow {
 public:
  // Whether a condition may compare such a value, if it can then only turn from false to true.
  enum class Tests : bool { None, Monotone };

  ValueFlow(const RecursiveGroup& group, const checked::Rule& rule, Tests tests);

  // The first use of a value in the body that is neither a definition nor such a test.
  const std::optional<Obstacle>& obstacle() const { return obstacle_; }
  Trend trend(const Expression& expression) const;
  // For each named variable that moves, a text that is the same only where the same written literal binds it.
  const std::map<std::string, std::string>& sources() const { return sources_; }
  // Names the first variable of the expression that moves, for a message.
  std::string moving_part(const Expression& expression) const;

 private:
  void follow(const checked::Body& body, const std::vector<VariableId>& outer);
  void take_values(const checked::Atom& atom, const std::vector<VariableId>& outer);
  void follow(const checked::Aggregate& aggregate);
  std::vector<const Condition*> follow_definitions(const checked::Body& body, const std::vector<VariableId>& outer);
  void note_source(VariableId id, std::string source);
  void note_signs(const checked::Body& body);
  bool is_never_negative(const Expression& expression) const;
  Trend product_trend(const Expression& product, Trend left, Trend right) const;
  bool only_turns_true(const Condition& condition) const;
  void require_fixed(const Expression& expression, const std::string& use);
  void refuse(std::string reason);

  const RecursiveGroup& group_;
  const checked::Rule& rule_;
  Tests tests_;
  std::vector<Trend> trends_;  // By variable.
  std::vector<bool> never_negative_;
  std::map<std::string, std::string> sources_;
  std::optional<Obstacle> obstacle_;
};

}  // namespace xlog::lowering
