// Keeps work on strings and records inside the join. A test makes no symbol, so it stores nothing.
//
//   substr(s, 0, strlen(p)) = p    becomes   same_text(text_prefix(text(s), strlen(text(p))), text(p)) = 1
#include <optional>

#include "planner/ir/expressions.hpp"
#include "planner/rewrite/rule_lowering.hpp"

namespace xlog::lowering {
namespace {

std::optional<Expression> portable(const Expression& expression);

// A symbol, or a part of one.
std::optional<Expression> as_text(const Expression& symbol) {
  if (symbol.kind != Kind::Symbol) return std::nullopt;
  if (symbol.is_variable() || symbol.is_constant()) return apply_to(Op::Text, Kind::Unsigned, {symbol});
  if (symbol.op != Op::Substring) return std::nullopt;
  std::optional<Expression> text = as_text(symbol.operands[0]);
  const std::optional<Expression> start = portable(symbol.operands[1]);
  const std::optional<Expression> length = portable(symbol.operands[2]);
  if (!text || !start || !length || start->kind != Kind::Signed || length->kind != Kind::Signed) return std::nullopt;
  if (*start != small_number(0, Kind::Signed)) text = apply_to(Op::TextFrom, Kind::Unsigned, {*text, *start});
  return apply_to(Op::TextPrefix, Kind::Unsigned, {*text, *length});
}

// Nothing if some part of it needs the host.
std::optional<Expression> portable(const Expression& expression) {
  const bool reads_texts = expression.op == Op::Length || expression.op == Op::Contains;
  if (is_host_call(expression) && !reads_texts) return std::nullopt;
  Expression result{expression.op, expression.kind, expression.value};
  if (reads_texts) result.op = expression.op == Op::Length ? Op::TextLength : Op::TextContains;
  for (const Expression& operand : expression.operands) {
    std::optional<Expression> converted = reads_texts ? as_text(operand) : portable(operand);
    if (!converted) return std::nullopt;
    result.operands.push_back(std::move(*converted));
  }
  return result;
}

bool add_pieces(const Expression& symbol, std::vector<Expression>& pieces) {
  if (symbol.op == Op::Concatenate)
    return std::ranges::all_of(symbol.operands, [&](const Expression& part) { return add_pieces(part, pieces); });
  const bool spells_integer = symbol.op == Op::ToString && symbol.operands[0].kind <= Kind::Unsigned;
  std::optional<Expression> piece = spells_integer ? portable(symbol.operands[0]) : as_text(symbol);
  // The host says in its warning where a substring starts.
  if (!piece || any_part(*piece, [](const Expression& part) { return part.op == Op::TextFrom; })) return false;
  pieces.push_back(std::move(*piece));
  return true;
}

}  // namespace

std::optional<Expression> RuleLowering::made_in_join(const Expression& call) const {
  if (call.kind < Kind::Symbol || !is_host_call(call)) return portable(call);
  if (workspace_.ordered_ids.contains(call.kind)) return std::nullopt;
  Expression made{call.op == Op::Pack ? Op::MakeRecord : Op::MakeSymbol, call.kind};
  if (call.op != Op::Pack) return add_pieces(call, made.operands) ? std::optional(made) : std::nullopt;
  for (const Expression& field : call.operands) {
    std::optional<Expression> converted = made_in_join(field);
    if (!converted) return std::nullopt;
    made.operands.push_back(std::move(*converted));
  }
  return made;
}

// What lies inside another host call is part of that call's step.
void RuleLowering::keep_in_join(Expression& expression) const {
  if (workspace_.forges_ids) return;
  if (!is_host_call(expression)) {
    for (Expression& operand : expression.operands) keep_in_join(operand);
  } else if (std::optional<Expression> converted = portable(expression)) {
    expression = std::move(*converted);
  }
}

// An equality between different atoms stays with the host, since an id lets the join look one up from the other.
void RuleLowering::keep_in_join(Condition& condition, const Body& body) const {
  if (condition.left.op != Op::Substring && condition.right.op != Op::Substring) return;
  const std::optional<Expression> left = as_text(condition.left);
  const std::optional<Expression> right = as_text(condition.right);
  if (workspace_.forges_ids || !left || !right) return;
  // A variable that stands alone may get its value from this very equality.
  const auto binds_nothing = [](const Expression& side, const Expression& other) {
    return !side.is_variable() && Variables::of(side).covers(other);
  };
  const bool only_filters =
      condition.comparison == Comparison::NotEqual || binds_nothing(condition.left, condition.right) ||
      binds_nothing(condition.right, condition.left) ||
      std::ranges::any_of(body.atoms, [&](const Atom& atom) { return Variables::of(atom).covers(condition); });
  if (only_filters)
    condition = {condition.comparison, apply_to(Op::TextEquals, Kind::Signed, {*left, *right}),
                 small_number(1, Kind::Signed)};
}

}  // namespace xlog::lowering
