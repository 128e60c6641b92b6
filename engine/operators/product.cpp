#include "engine/operators/product.hpp"

namespace xlog {
namespace {

// Fills in where the register's value lies in the root, if it does.
bool trace_to_root(const JoinPlan& plan, const Table& root, Register reg, Factor& factor) {
  for (const Level& level : plan.levels) {
    if (level.form != Level::Form::Bits || level.own != reg) continue;
    factor.expands = true;
    reg = level.word + 1;
  }
  const auto column = std::ranges::find(plan.accesses[0].columns, reg, &Access::Column::reg);
  if (column == plan.accesses[0].columns.end()) return false;
  factor.from = root.field(column->column);
  return true;
}

bool trace_factor(const JoinPlan& plan, std::span<const Source> sources, Register reg, Factor& factor) {
  for (const Level& level : std::span(plan.levels).subspan(1)) {
    if (level.form == Level::Form::Bits) continue;
    const Access& access = plan.accesses[level.first_access];
    const Source& source = sources[access.reader];
    const Layout& layout = *source.table->layout;
    std::vector<Access::Column> columns;
    Value constants = 0;
    for (const Access::Column column : access.columns) {
      const auto constant = std::ranges::find(plan.constants, column.reg, &std::pair<Register, Value>::first);
      if (constant == plan.constants.end()) columns.push_back(column);
      if (constant != plan.constants.end()) constants |= bits_or_outside(layout.field(column.column), constant->second);
    }
    const std::size_t fixed = access.columns.size() - columns.size();
    if (access.prefix != fixed + 1 || layout.arity() != fixed + 2 || layout.words() != 1 || constants == outside)
      return false;
    if (columns[1].reg != reg) continue;
    factor.index = source.view;
    factor.is_wide = fixed != 0;
    factor.constants = constants;
    factor.rest = low_bits(layout.field(access.columns[fixed].column).shift);
    factor.key = source.table->field(columns[0].column);
    factor.value = source.table->field(columns[1].column);
    return trace_to_root(plan, *sources[0].table, columns[0].reg, factor);
  }
  return trace_to_root(plan, *sources[0].table, reg, factor);
}

// A step that only asks ahead whether a later scan will find anything.
bool only_looks_ahead(const JoinPlan& plan, const Step& step) {
  return step.action == Step::Action::Exists && std::ranges::any_of(plan.levels, [&](const Level& level) {
           if (level.form != Level::Form::Scan) return false;
           const Access& scan = plan.accesses[level.first_access];
           return scan.reader == plan.accesses[step.a].reader && scan.prefix >= plan.accesses[step.a].prefix;
         });
}

bool narrows_word(const Step& step) { return step.action >= Step::Action::MembersLeft; }

// Whether the step reads only known registers. Its result is then known too.
bool learn(const JoinPlan& plan, const Step& step, std::vector<bool>& known) {
  if (step.action == Step::Action::Exists || step.action == Step::Action::Absent) {
    return std::ranges::all_of(plan.accesses[step.a].columns,
                               [&](const Access::Column& column) { return known[column.reg]; });
  }
  if (step.action != Step::Action::Compare && step.action != Step::Action::CompareSymbols) known[step.out] = true;
  return (narrows_word(step) || known[step.a]) &&
         (step.action == Step::Action::Decode || step.action == Step::Action::Encode || known[step.b]);
}

// The register of the word that the join reads from a table, if it has one.
Register first_word(const JoinPlan& plan) {
  const auto step = std::ranges::find_if(plan.steps, narrows_word);
  return step == plan.steps.end() ? plan.head_bits : step->a;
}

// False if a filter past the root needs more than the head and constants.
bool trace_filters(const JoinPlan& plan, MatrixProduct& product) {
  std::vector<bool> known(plan.registers);
  for (const Register reg : plan.head) known[reg] = true;
  for (const auto& constant : plan.constants) known[constant.first] = true;
  const std::size_t root_levels = plan.levels[1].form == Level::Form::Bits ? 2 : 1;
  product.word_in = product.word_out = first_word(plan);
  for (std::uint32_t l = 0; l < plan.levels.size(); ++l) {
    for (std::uint32_t i = plan.levels[l].first_step; i < plan.levels[l].first_step + plan.levels[l].steps; ++i) {
      const Step& step = plan.steps[i];
      if (only_looks_ahead(plan, step) || step.action == Step::Action::Unknown) continue;
      if (narrows_word(step)) product.word_out = step.out;
      if (l < root_levels) {
        product.root_levels = l + 1;
        product.word_in = product.word_out;
      } else if (i >= 32 || !learn(plan, step, known)) {
        return false;
      } else if (plan.levels[l].form == Level::Form::Scan) {
        product.filters |= 1U << i;
      }
    }
  }
  return true;
}

// The word column is the right factor. Of the others, at most one may do more than to pass from the root.
bool trace_head(const JoinPlan& plan, std::span<const Source> sources, const Layout& head, MatrixProduct& product) {
  std::vector<Factor> factors;
  for (const std::uint32_t c : head.order()) {
    Factor& factor = factors.emplace_back(Factor{.to = head.field(c)});
    const bool in_members = product.filters_members && c == head.order().back();
    const Register reg = in_members ? first_word(plan) + 1 : plan.head[c];
    const auto constant = std::ranges::find(plan.constants, reg, &std::pair<Register, Value>::first);
    if (constant != plan.constants.end()) {
      factor.from = {constant->second};
    } else if (std::ranges::count(plan.head, plan.head[c]) > 1 || !trace_factor(plan, sources, reg, factor)) {
      return false;
    }
  }
  product.right = factors.back();
  factors.pop_back();
  const auto passes = [](const Factor& factor) { return !factor.expands && factor.index.rows.data == nullptr; };
  std::stable_partition(factors.begin(), factors.end(), passes);
  product.left = factors.back();
  factors.pop_back();
  for (const Factor& factor : factors) product.passed.items[product.passed.size++] = {factor.from, factor.to};
  return std::ranges::all_of(factors, passes);
}

}  // namespace

std::optional<MatrixProduct> as_product(const JoinPlan& plan, std::span<const Source> sources, const Layout& head) {
  if (plan.drops_words || plan.head.size() < 2 || plan.head.size() > 2 + decltype(MatrixProduct::passed)::capacity)
    return std::nullopt;
  const auto is_limited = [](const Access& access) {
    return access.limits.lower != no_register || access.limits.upper != no_register;
  };
  const auto is_foreign = [](const Step& step) {
    return step.action == Step::Action::Make || step.action == Step::Action::MembersHeld ||
           step.action == Step::Action::MembersLacking ||
           (step.action >= Step::Action::Count && step.action <= Step::Action::CountMembers);
  };
  if (std::ranges::count(plan.levels, Level::Form::Intersect, &Level::form) != 0 ||
      std::ranges::any_of(plan.accesses, is_limited) || std::ranges::any_of(plan.steps, is_foreign))
    return std::nullopt;
  MatrixProduct product{.root = sources[0].table->view(), .is_root_sorted = sources[0].table->sorted};
  product.filters_members = std::ranges::count(plan.steps, Step::Action::Unknown, &Step::action) != 0;
  if (!trace_head(plan, sources, head, product)) return std::nullopt;
  std::ptrdiff_t scans = 1;
  for (const Factor* factor : {&product.left, &product.right}) {
    if (factor->index.rows.count >= UINT32_MAX) return std::nullopt;
    scans += factor->index.rows.data != nullptr ? 1 : 0;
  }
  if (scans == 1 || scans != std::ranges::count(plan.levels, Level::Form::Scan, &Level::form)) return std::nullopt;
  if (!trace_filters(plan, product)) return std::nullopt;
  if (product.word_in != no_register)
    product.bits =
        product.right.index.rows.data != nullptr ? MatrixProduct::Bits::OfRight : MatrixProduct::Bits::OfRoot;
  return product;
}

}  // namespace xlog
