#include "engine/operators/functor/evaluate.hpp"

#include <fmt/format.h>
#include <tbb/parallel_for.h>
#include <unistd.h>

#include <deque>

#include "engine/base/parallel.hpp"
#include "engine/base/symbols_batch.hpp"
#include "engine/operators/functor/range.hpp"
#include "engine/operators/functor/strings.hpp"
#include "parser/error.hpp"

namespace xlog::host {
namespace {

constexpr std::uint64_t chunk_rows = 4096;

class Evaluation {
 public:
  Evaluation(Services& services, const Expression& expression, const HostTable& rows, Complaints& complaints)
      : services_(services), expression_(expression), rows_(rows), complaints_(complaints) {}

  HostTable in_parallel() {
    start();
    for_each_chunk([&](Calculator& calculator, std::uint64_t, std::uint64_t row) { compute(calculator, row); });
    return finish();
  }

  HostTable in_order(const RowNumbers& order) {
    start();
    Calculator calculator(services_, rows_);
    for (const std::uint64_t row : order) {
      stop_if_cancelled();
      calculator.move_to(row);
      compute(calculator, row);
    }
    complaints_.merge(std::move(calculator.complaints));
    return finish();
  }

  // The strings are made in parallel, and get their ids in order.
  HostTable as_new_symbols(const RowNumbers& order) {
    start();
    std::vector<std::string> texts(chunks());
    std::vector<std::size_t> ends(rows_.rows);
    for_each_chunk([&](Calculator& calculator, std::uint64_t chunk, std::uint64_t row) {
      calculator.append_text(expression_, texts[chunk]);
      ends[row] = texts[chunk].size();
      present_[row] = calculator.has_value() ? 1 : 0;
    });
    intern_all(order, [&](std::uint64_t row) {
      const std::size_t begin = row % chunk_rows == 0 ? 0 : ends[row - 1];
      return std::string_view(texts[row / chunk_rows]).substr(begin, ends[row] - begin);
    });
    return finish();
  }

  HostTable as_ranges(const RowNumbers& order) {
    Calculator calculator(services_, rows_);
    const std::vector<Expression>& operands = expression_.operands;
    RowNumbers sources;
    for (const std::uint64_t row : order) {
      stop_if_cancelled();
      calculator.move_to(row);
      Range range{expression_.kind, calculator.value(operands[0]), calculator.value(operands[1])};
      if (operands.size() > 2) range.step = calculator.value(operands[2]);
      if (!calculator.has_value()) continue;
      check_room(static_cast<double>(values_.size()) + range.size());
      range.append_to(values_, services_.schema.word_size);
      sources.resize(values_.size(), row);
    }
    complaints_.merge(std::move(calculator.complaints));
    return with_values(pick_rows(rows_, sources));
  }

  HostTable as_pieces(const RowNumbers& order) {
    Calculator calculator(services_, rows_);
    RowNumbers sources;
    for (const std::uint64_t row : order) {
      stop_if_cancelled();
      calculator.move_to(row);
      std::string whole;
      std::string separator;
      calculator.append_text(expression_.operands[0], whole);
      calculator.append_text(expression_.operands[1], separator);
      if (!calculator.has_value()) continue;
      for_each_piece(whole, separator, [&](std::string_view piece) {
        services_.budget.charge_growth(values_, 2, "the pieces of a split");
        values_.push_back(services_.dictionary.symbols.intern(piece));
        sources.push_back(row);
      });
    }
    complaints_.merge(std::move(calculator.complaints));
    return with_values(pick_rows(rows_, sources));
  }

  // The rows of a group are adjacent in that order, with the initial values first. Only those rows get a result.
  HostTable as_folds(const RowNumbers& order) {
    start();
    const auto column = [&](std::size_t operand) -> const HostColumn& {
      return rows_.columns[expression_.operands[operand].value];
    };
    const HostColumn& initial = column(0);
    const HostColumn& target = column(1);
    const HostColumn& is_match = column(2);
    const auto keys = std::span(rows_.columns).first(expression_.operands[2].value);
    RowNumbers folds;
    for (const std::uint64_t row : order) {
      stop_if_cancelled();
      const auto differs = [&](const HostColumn& key) { return key[row] != key[folds[0]]; };
      if (!folds.empty() && std::ranges::any_of(keys, differs)) folds.clear();
      if (is_match[row] == 0) {
        folds.push_back(row);
        values_[row] = initial[row];
        present_[row] = 1;
        continue;
      }
      Calculator calculator(services_, rows_);
      for (const std::uint64_t fold : folds) values_[fold] = calculator.fold(expression_, values_[fold], target[row]);
      complaints_.merge(std::move(calculator.complaints));
    }
    return finish();
  }

 private:
  std::uint64_t chunks() const { return (rows_.rows + chunk_rows - 1) / chunk_rows; }

  void stop_if_cancelled() const {
    if (services_.options.cancel->load(std::memory_order_relaxed)) throw LimitError("error: the run was stopped");
  }

  // A range can ask for any number of rows, so it is refused before the system would end the process.
  void check_room(double rows) {
    if (room_ == 0) room_ = services_.options.host_memory;
    if (room_ == 0) room_ = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
    if (rows * static_cast<double>(sizeof(Value) * (rows_.columns.size() + 3)) <= static_cast<double>(room_)) return;
    throw LimitError(fmt::format("error: out of memory: a range asks for {:.3g} rows", rows));
  }

  template <class Visit>
  void for_each_chunk(const Visit& visit) {
    std::mutex mutex;
    const auto run = [&](std::uint64_t chunk) {
      stop_if_cancelled();
      Calculator calculator(services_, rows_);
      for (std::uint64_t row = chunk * chunk_rows; row < std::min(rows_.rows, (chunk + 1) * chunk_rows); ++row) {
        calculator.move_to(row);
        visit(calculator, chunk, row);
      }
      const std::lock_guard lock(mutex);
      complaints_.merge(std::move(calculator.complaints));
    };
    if (chunks() == 1) return run(0);
    tbb::parallel_for(std::uint64_t{0}, chunks(), run);
  }

  // Only a batch that is alone charges its new symbols to the budget.
  template <class TextOf>
  void intern_all(const RowNumbers& order, const TextOf& text_of) {
    const bool is_alone = chunks() == 1 || thread_count() == 1 || services_.options.host_memory != 0;
    const auto access = is_alone ? SymbolBatch::Access::Alone : SymbolBatch::Access::Shared;
    SymbolTable& symbols = services_.dictionary.symbols;
    std::deque<SymbolBatch> batches;
    std::vector<SymbolBatch*> wave(is_alone ? 1 : std::min<std::size_t>(chunks(), 2 * thread_count()));
    for (SymbolBatch*& batch : wave) batch = &batches.emplace_back(symbols, values_, access);
    for (std::uint64_t first = 0; first < order.size(); first += wave.size() * chunk_rows) {
      stop_if_cancelled();
      for_each_index(wave.size(), true, [&](std::size_t b) {
        const std::uint64_t begin = first + b * chunk_rows;
        wave[b]->clear();
        for (std::uint64_t at = begin; at < std::min<std::uint64_t>(begin + chunk_rows, order.size()); ++at)
          wave[b]->add(text_of(order[at]), &values_[order[at]]);
        wave[b]->look_up();
      });
      SymbolBatch::intern(symbols, wave);
    }
  }

  void start() {
    values_.resize(rows_.rows);
    present_.resize(rows_.rows);
  }

  void compute(Calculator& calculator, std::uint64_t row) {
    values_[row] = calculator.value(expression_);
    present_[row] = calculator.has_value() ? 1 : 0;
  }

  HostTable finish() {
    if (std::ranges::count(present_, 0) == 0) return with_values(rows_);
    RowNumbers kept;
    for (std::uint64_t row = 0; row < rows_.rows; ++row) {
      if (present_[row] == 0) continue;
      values_[kept.size()] = values_[row];
      kept.push_back(row);
    }
    values_.resize(kept.size());
    return with_values(pick_rows(rows_, kept));
  }

  HostTable with_values(HostTable table) const {
    table.columns.push_back(to_column(values_));
    return table;
  }

  Services& services_;
  const Expression& expression_;
  const HostTable& rows_;
  Complaints& complaints_;
  std::vector<Value> values_;
  std::vector<std::uint8_t> present_;
  std::uint64_t room_ = 0;
};

}  // namespace

HostTable evaluate(Services& services, const Expression& expression, const HostTable& rows,
                   const std::function<RowNumbers()>& order, Complaints& complaints) {
  Evaluation evaluation(services, expression, rows, complaints);
  if (expression.op == Op::Range) return evaluation.as_ranges(order());
  if (expression.op == Op::Split) return evaluation.as_pieces(order());
  if (expression.op == Op::Fold) return evaluation.as_folds(order());
  if (Calculator::value_only_reads(expression)) return evaluation.in_parallel();
  if (Calculator::text_only_reads(expression)) return evaluation.as_new_symbols(order());
  return evaluation.in_order(order());
}

}  // namespace xlog::host
