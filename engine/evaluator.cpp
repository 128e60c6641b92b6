#include "engine/evaluator.hpp"

#include <fmt/format.h>

#include <chrono>

#include "engine/cpu/cpu_backend.hpp"
#include "engine/eval/explain.hpp"
#include "engine/eval/strata.hpp"
#include "engine/race.hpp"

namespace xlog {

struct Evaluator::State {
  Program program;
  Dictionary& dictionary;
  Accelerator* accelerator;
  EvaluationOptions options;
  std::vector<std::vector<HostTable>> rows{program.relations.size()};
  double context_wait_seconds = 0;
  RuleLog log{options, accelerator};
  Progress progress;
  std::unique_ptr<Backend> backend;
  std::unique_ptr<Database> database;

  // Why there is no GPU, or an empty string.
  std::string wait_for_gpu() {
    if (accelerator == nullptr) return "this build of xlog has no CUDA backend";
    const auto start = std::chrono::steady_clock::now();
    std::string problem = accelerator->wait();
    context_wait_seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return problem;
  }

  void evaluate(std::unique_ptr<Backend> next, std::vector<std::vector<HostTable>> input, bool may_hand_over = false) {
    database = nullptr;
    backend = std::move(next);
    log = {options, accelerator};
    log.use(*backend);
    progress = {.may_hand_over = may_hand_over};
    database = std::make_unique<Database>(program, std::move(input), *backend, dictionary);
    run_strata(*database, log, progress);
    backend->wait();
  }

  void resume(std::unique_ptr<Backend> next) {
    log.use(*next);
    progress.may_hand_over = false;
    database = std::make_unique<Database>(std::move(*database), *next);
    backend = std::move(next);
    rows.clear();
    run_strata(*database, log, progress);
    backend->wait();
  }

  void run_on_gpu() {
    const std::string problem = wait_for_gpu();
    if (!problem.empty()) throw LimitError(fmt::format("error: no usable GPU: {}; use --backend cpu", problem));
    evaluate(accelerator->open(options), std::move(rows));
  }

  void run_on_both() {
    const auto begin = [&](std::unique_ptr<Backend> cpu) { evaluate(std::move(cpu), rows, true); };
    const auto take_over = [&](std::unique_ptr<Backend> gpu) {
      progress.resumable ? resume(std::move(gpu)) : evaluate(std::move(gpu), std::move(rows));
    };
    race(*accelerator, options, {begin, take_over});
    rows.clear();
  }

  std::string describe(const std::string& problem) const {
    const auto& [location, head] = log.current();
    std::string text =
        location.line == 0
            ? fmt::format("error: {}", problem)
            : program.schema.sources->render(location, "error", fmt::format("{}, in a rule for '{}'", problem, head));
    std::vector<RelationStatistics> largest = relation_sizes();
    std::ranges::stable_sort(largest, std::greater{}, &RelationStatistics::rows);
    for (std::size_t i = 0; i < std::min<std::size_t>(largest.size(), 3) && largest[i].rows != 0; ++i) {
      text += fmt::format("{} {} ({} rows)", i == 0 ? "\nnote: the largest relations are" : ",", largest[i].name,
                          largest[i].rows);
    }
    return text;
  }

  std::vector<RelationStatistics> relation_sizes() const {
    std::vector<RelationStatistics> sizes;
    for (RelationId id = 0; database && id < program.relations.size(); ++id) {
      if (!program.relations[id].auxiliary) sizes.push_back({program.relations[id].name, database->size(id)});
    }
    return sizes;
  }
};

Evaluator::Evaluator(Program program, Dictionary& dictionary, Accelerator* accelerator, EvaluationOptions options)
    : state_(new State{std::move(program), dictionary, accelerator, std::move(options)}) {}

Evaluator::~Evaluator() = default;

void Evaluator::add(RelationId relation, HostTable rows) { state_->rows[relation].push_back(std::move(rows)); }

void Evaluator::run() {
  State& state = *state_;
  try {
    if (state.options.backend == BackendChoice::Gpu) {
      state.run_on_gpu();
    } else if (state.options.backend == BackendChoice::Auto && state.accelerator != nullptr &&
               may_race(state.program)) {
      state.run_on_both();
    } else {
      state.evaluate(make_cpu_backend(state.options), std::move(state.rows));
    }
  } catch (const Halt& error) {
    throw LimitError(state.describe(error.what()));
  } catch (const std::bad_alloc&) {
    throw LimitError(state.describe("out of host memory"));
  }
}

std::string Evaluator::explain() {
  State& state = *state_;
  state.backend = make_cpu_backend(state.options);
  state.database = std::make_unique<Database>(state.program, std::move(state.rows), *state.backend, state.dictionary);
  return explain_plan(state.program, *state.database);
}

std::uint64_t Evaluator::size(RelationId relation) const {
  Database& database = *state_->database;
  if (!state_->program.relations[relation].holds_size) return database.size(relation);
  std::uint64_t size = 0;
  database.relation(relation).scan([&](const Table& table) { size = database.to_host(relation, table).columns[0][0]; });
  return size;
}

void Evaluator::scan(RelationId relation, const std::function<void(const HostTable&)>& consume) {
  Database& database = *state_->database;
  const StoredRelation& stored = database.relation(relation);
  stored.rows().scan_sorted(database.backend(), stored.bounds(), [&](const Table& table) {
    constexpr std::uint64_t step = 1 << 22;
    for (std::uint64_t at = 0; at < table.count; at += step) {
      database.backend().poll();
      consume(database.to_host(relation, table.slice({at, std::min(at + step, table.count)})));
    }
  });
}

Statistics Evaluator::statistics() const {
  const bool on_device = state_->backend && !state_->backend->traits().is_host;
  return {state_->context_wait_seconds, on_device ? state_->backend->peak_bytes() : 0, state_->relation_sizes(),
          state_->log.statistics(), state_->log.strata()};
}

}  // namespace xlog
