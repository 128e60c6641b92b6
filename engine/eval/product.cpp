#include "engine/eval/product.hpp"

namespace xlog {
namespace {

// Fills in where the register's value lies in the root, if it does.
bool trace_to_root(const JoinPlan& plan, const Table& root, Register reg, Factor& factor) {
  for (const Level& level : plan.levels) {
    if (level.form != Level::Form::Bits || level.own != reg) continue;
    factor.expands = true;
    reg = level.lower + 1;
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
    if (access.prefix != 1 || source.table->layout->arity() != 2 || source.table->layout->words() != 1) return false;
    if (access.columns[1].reg != reg) continue;
    factor.index = source.view;
    factor.key = source.table->field(access.columns[0].column);
    factor.value = source.table->field(access.columns[1].column);
    return trace_to_root(plan, *sources[0].table, access.columns[0].reg, factor);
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

// The steps as bits, less those that only look ahead. Nothing, if one needs more than the head and constants.
std::optional<std::uint32_t> filters_of(const JoinPlan& plan) {
  std::vector<bool> known(plan.registers);
  for (const Register reg : plan.head) known[reg] = true;
  for (const auto& constant : plan.constants) known[constant.first] = true;
  std::uint32_t filters = 0;
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    const Step& step = plan.steps[i];
    if (only_looks_ahead(plan, step)) continue;
    const bool probes = step.action == Step::Action::Exists || step.action == Step::Action::Absent;
    const auto is_known = [&](const Access::Column& column) { return known[column.reg]; };
    const bool reads_head = probes ? std::ranges::all_of(plan.accesses[step.a].columns, is_known)
                                   : known[step.a] && (step.action == Step::Action::Decode || known[step.b]);
    if (i >= 32 || !reads_head) return std::nullopt;
    if (!probes && step.action != Step::Action::Compare) known[step.out] = true;
    filters |= 1U << i;
  }
  return filters;
}

// The word column is the right factor. Of the others, at most one may do more than to pass from the root.
bool trace_head(const JoinPlan& plan, std::span<const Source> sources, const Layout& head, MatrixProduct& product) {
  std::vector<Factor> factors;
  for (const std::uint32_t c : head.order()) {
    Factor& factor = factors.emplace_back(Factor{.to = head.field(c)});
    const auto constant = std::ranges::find(plan.constants, plan.head[c], &std::pair<Register, Value>::first);
    if (constant != plan.constants.end()) {
      factor.from = {constant->second};
    } else if (std::ranges::count(plan.head, plan.head[c]) > 1 || !trace_factor(plan, sources, plan.head[c], factor)) {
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

std::optional<MatrixProduct> as_product(const JoinPlan& plan, std::span<const Source> sources, const Sink& sink,
                                        const Layout& head) {
  if (sink.form != Sink::Form::Matrix || plan.head.size() < 2 ||
      plan.head.size() > 2 + decltype(MatrixProduct::passed)::capacity)
    return std::nullopt;
  const std::optional<std::uint32_t> filters = filters_of(plan);
  if (!filters) return std::nullopt;
  const auto is_plain = [](const Level& level) {
    return level.form == Level::Form::Bits ||
           (level.form == Level::Form::Scan && level.lower == no_register && level.upper == no_register);
  };
  if (!std::ranges::all_of(plan.levels, is_plain)) return std::nullopt;
  MatrixProduct product{.root = sources[0].table->view()};
  if (!trace_head(plan, sources, head, product)) return std::nullopt;
  product.filters = *filters;
  std::ptrdiff_t scans = 1;
  for (const Factor* factor : {&product.left, &product.right}) {
    if (factor->index.rows.count >= UINT32_MAX) return std::nullopt;
    scans += factor->index.rows.data != nullptr ? 1 : 0;
  }
  if (scans == 1 || scans != std::ranges::count(plan.levels, Level::Form::Scan, &Level::form)) return std::nullopt;
  if (plan.head_bits != no_register)
    product.bits =
        product.right.index.rows.data != nullptr ? MatrixProduct::Bits::OfRight : MatrixProduct::Bits::OfRoot;
  return product;
}

}  // namespace xlog
