#include "engine/job/evaluator.hpp"

#include <fmt/format.h>

#include <fmt/ranges.h>
#include <algorithm>
#include <chrono>
#include <thread>

#include "engine/backend/accelerator.hpp"
#include "engine/cpu/cpu_backend.hpp"
#include "engine/job/backend_choice.hpp"
#include "engine/job/explain.hpp"
#include "engine/operators/functor/host_operator.hpp"
#include "engine/partition/cluster/cluster.hpp"
#include "engine/partition/cluster/ranks.hpp"
#include "engine/partition/delivery.hpp"
#include "engine/partition/driver.hpp"
#include "engine/storage/device_columns.hpp"
#include "parser/diagnostics.hpp"

namespace xlog {

namespace {

constexpr const char* does_not_fit = "the GPU's memory is too small";

}  // namespace

struct Evaluator::State {
  Program program;
  Dictionary& dictionary;
  Accelerator* accelerator;
  EvaluationOptions options;
  EvaluationOptions host_options;
  std::vector<std::vector<HostTable>> rows{program.relations.size()};
  std::set<RelationId> in_shares;
  std::vector<RankStatistics> ranks;
  double context_wait_seconds = 0;
  OpenBackend open_cpu = [](const EvaluationOptions& given) { return make_cpu_backend(given); };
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

  void evaluate(std::unique_ptr<Backend> next, std::vector<std::vector<HostTable>> input, bool may_migrate = false) {
    database = nullptr;
    backend = std::move(next);
    log = {options, accelerator};
    log.use(*backend);
    progress = {.may_migrate = may_migrate};
    database =
        std::make_unique<Database>(program, std::move(input), *backend, dictionary, input_shares(*backend, in_shares));
    run_program(*database, log, progress, open_cpu);
    backend->wait();
  }

  void resume(std::unique_ptr<Backend> next) {
    log.use(*next);
    progress.may_migrate = false;
    auto moved = std::make_unique<Database>(std::move(*database), *next);
    // Handing the CPU's memory back to the system takes as long as a small stratum on the GPU.
    const std::jthread freeing([old = std::exchange(database, std::move(moved)),
                                old_backend = std::exchange(backend, std::move(next))]() mutable { old = nullptr; });
    run_program(*database, log, progress, open_cpu);
    backend->wait();
  }

  void require_gpu() {
    const std::string problem = wait_for_gpu();
    if (!problem.empty()) throw LimitError(fmt::format("error: no usable GPU: {}; use --backend cpu", problem));
  }

  // `work` leaves the input as it is. What no route can fit on the GPU is its input, or a stratum with a host step.
  void on_gpu_or_else_cpu(const std::function<void()>& work) {
    try {
      work();
    } catch (const OutOfMemory& lack) {
      const bool loaded = database != nullptr;
      if (backend->is_host() || (loaded && calls_functors(program))) throw;
      options.log(lack.what());
      loaded || calls_functors(program) ? start_again_on_cpu(does_not_fit) : on_gpu_or_else_cpu([&] { load_on_cpu(); });
    } catch (const DeviceFailure& failure) {
      if (options.backend == BackendChoice::Gpu) throw;
      start_again_on_cpu(failure.what());
    }
  }

  // The sorted input then waits in host memory, and comes to the GPU in slices.
  void load_on_cpu() {
    std::unique_ptr<Backend> gpu = std::move(backend);
    progress.routes.push_back({"", "load-on-cpu", 1});
    options.log("the input does not fit the GPU's memory, so the CPU sorts it");
    backend = make_cpu_backend(unbounded());
    database = std::make_unique<Database>(program, rows, *backend, dictionary);
    try {
      resume(std::move(gpu));
    } catch (const OutOfMemory&) {
      if (!backend->is_host()) throw;
      start_again_on_cpu(does_not_fit);
    }
  }

  void start_again_on_cpu(const std::string& reason) {
    const std::string note = reason + ", so the program runs on the CPU";
    options.log(note);
    if (options.backend == BackendChoice::Gpu && !program.schema.silenced.contains(Warning::CpuFallback))
      options.warn(with_name("warning: " + note, Warning::CpuFallback));
    evaluate(make_cpu_backend(unbounded()), std::move(rows));
    progress.routes.push_back({"", "cpu", 1});
  }

  // For the CPU, where `--memory` was the GPU's.
  const EvaluationOptions& unbounded() {
    host_options = options;
    host_options.memory = host_options.tuning.fail_allocation = 0;
    return host_options;
  }

  void run_on_gpu() {
    require_gpu();
    on_gpu_or_else_cpu([&] { evaluate(accelerator->open(options), rows); });
  }

  void run_on_both() {
    const auto begin = [&](std::unique_ptr<Backend> cpu) { evaluate(std::move(cpu), rows, true); };
    const auto take_over = [&] {
      on_gpu_or_else_cpu([&] {
        progress.resumable ? resume(accelerator->open(options)) : evaluate(accelerator->open(options), rows);
      });
    };
    try {
      race(*accelerator, options, program.rules.size(), {begin, take_over});
    } catch (const OutOfMemory&) {
      // The CPU ran out before the GPU was ready.
      if (!progress.may_migrate || !wait_for_gpu().empty()) throw;
      run_on_gpu();
    }
  }

  // What rules the GPU out under `auto`, without asking the driver.
  std::string gpu_obstacle() const {
    if (accelerator == nullptr) return "this build has no CUDA backend";
    return calls_functors(program) ? "the program calls user-defined functors" : "";
  }

  // Then the context is there already, and the CPU could begin only after a download.
  bool has_input_on_gpu() const {
    const auto is_on_gpu = [](const std::vector<HostTable>& tables) {
      return std::ranges::any_of(tables, [](const HostTable& table) { return table.device != nullptr; });
    };
    return std::ranges::any_of(rows, is_on_gpu) && gpu_obstacle().empty();
  }

  // The backend that a run would take, and why.
  PlanDescription planned_backend() {
    if (options.backend == BackendChoice::Cpu) return {"cpu"};
    const std::string problem =
        options.backend == BackendChoice::Auto && !gpu_obstacle().empty() ? gpu_obstacle() : wait_for_gpu();
    if (options.backend == BackendChoice::Gpu || has_input_on_gpu())
      return {"gpu", problem.empty() ? accelerator->name() : "a run would fail: " + problem};
    if (!problem.empty()) return {"cpu", problem};
    return {"auto",
            fmt::format("the CPU begins, and the GPU ({}) takes over with this plan if work is left once it is ready",
                        accelerator->name())};
  }

  // There is no race, since all ranks must take the same steps.
  void run_on_ranks(Cluster& cluster) {
    if (options.backend == BackendChoice::Gpu) require_gpu();
    const bool has_gpu = options.backend != BackendChoice::Cpu && wait_for_gpu().empty();
    try {
      evaluate(open_rank_backend(options, has_gpu ? accelerator : nullptr, open_cpu), std::move(rows));
    } catch (const Interrupted&) {
      cluster.check();
    }
    backend->interrupt_when({});
    ranks = statistics_of_ranks(*backend);
  }

  void run() {
    if (options.cluster != nullptr) {
      run_on_ranks(*options.cluster);
    } else if (options.backend == BackendChoice::Gpu || has_input_on_gpu()) {
      run_on_gpu();
    } else if (options.backend == BackendChoice::Auto && gpu_obstacle().empty()) {
      run_on_both();
    } else {
      if (options.backend == BackendChoice::Auto) options.log("the GPU is not used: " + gpu_obstacle());
      evaluate(make_cpu_backend(options), std::move(rows));
    }
    release_input();
  }

  // A small one stays: handing it back takes as long as a small stratum, and a process that ends next never has to.
  void release_input() {
    constexpr std::uint64_t most_kept_values = 1 << 20;
    std::uint64_t values = 0;
    for (const std::vector<HostTable>& tables : rows) {
      for (const HostTable& table : tables) values += table.rows * table.columns.size();
    }
    if (values > most_kept_values) rows.clear();
  }

  void naming_limits(const std::function<void()>& work) const {
    try {
      work();
    } catch (const Halt& error) {
      throw LimitError(describe(error.what()));
    } catch (const std::bad_alloc&) {
      throw LimitError(describe("out of host memory"));
    }
  }

  void scan(RelationId relation, const HostTableVisitor& consume) {
    deliver_rows(
        *database, relation, [&] { return make_cpu_backend(unbounded()); }, consume);
  }

  std::string describe(const std::string& problem) const {
    const RuleLog::Entry* rule = log.current();
    std::string text =
        rule == nullptr || rule->line == 0
            ? fmt::format("error: {}", problem)
            : program.schema.sources->render(
                  rule->location, "error",
                  in_instance(fmt::format("{}, in a rule for '{}'", problem, rule->head), rule->instance));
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
    std::map<std::string, std::uint64_t> pairs;  // An `eqrel` is held as its classes.
    for (RelationId id = 0; database && id < program.relations.size(); ++id) {
      if (const auto& step = program.relations[id].host)
        pairs[step->origin] += database->host_operators().equivalent_pairs(id);
    }
    for (RelationId id = 0; database && id < program.relations.size(); ++id) {
      const Relation& relation = program.relations[id];
      if (!relation.auxiliary)
        sizes.push_back({relation.name, std::max({database->size(id), database->reached(id), pairs[relation.name]})});
    }
    return sizes;
  }

  std::vector<MemoryStatistics> memory_held() const {
    std::vector<MemoryStatistics> held;
    for (const auto& [id, memory] : log.memory()) {
      if (id >= program.relations.size()) continue;  // Of a slice or a part.
      const Relation& relation = program.relations[id];
      held.push_back({relation.name, "", memory.row_bytes});
      for (const auto& [order, bytes] : memory.index_bytes) {
        std::vector<std::string> names;
        for (const std::uint32_t c : order)
          names.push_back(relation.columns[c].name.empty() ? std::to_string(c + 1) : relation.columns[c].name);
        held.push_back({relation.name, fmt::format("({})", fmt::join(names, ", ")), bytes});
      }
    }
    return held;
  }
};

Evaluator::Evaluator(Program program, Dictionary& dictionary, Accelerator* accelerator, EvaluationOptions options)
    : state_(new State{std::move(program), dictionary, accelerator, std::move(options)}) {}

Evaluator::~Evaluator() = default;

const Program& Evaluator::program() const { return state_->program; }
const EvaluationOptions& Evaluator::options() const { return state_->options; }

void Evaluator::add(RelationId relation, HostTable rows, bool is_share) {
  state_->rows[relation].push_back(std::move(rows));
  if (is_share) state_->in_shares.insert(relation);
}

void Evaluator::run() {
  state_->naming_limits([&] { state_->run(); });
}

void Evaluator::deliver(const std::function<void()>& read) {
  const Cluster* cluster = state_->options.cluster;
  if (cluster != nullptr && !cluster->is_first())
    return state_->naming_limits([&] { serve_results(*state_->database); });
  read();
  if (cluster != nullptr) dismiss_ranks(*state_->database);
}

PlanDescription Evaluator::plan() {
  State& state = *state_;
  PlanDescription plan = state.planned_backend();
  state.options.tuning.gpu_model = state.options.tuning.gpu_model || plan.backend != "cpu";
  state.backend = make_cpu_backend(state.options);
  state.database = std::make_unique<Database>(state.program, std::move(state.rows), *state.backend, state.dictionary);
  state.naming_limits([&] { plan = describe_plan(state.program, *state.database, std::move(plan)); });
  return plan;
}

std::uint64_t Evaluator::size(RelationId relation) const {
  Database& database = *state_->database;
  if (!state_->program.relations[relation].holds_size) return database.size(relation);
  std::uint64_t size = 0;
  state_->naming_limits([&] { state_->scan(relation, [&](const HostTable& rows) { size = rows.columns[0][0]; }); });
  return size;
}

void Evaluator::scan(RelationId relation, const std::function<void(const HostTable&)>& consume) {
  state_->naming_limits([&] { state_->scan(relation, consume); });
}

std::optional<DeviceTable> Evaluator::export_on_gpu(RelationId relation) {
  const State& state = *state_;
  const std::vector<Attribute>& columns = state.program.relations[relation].columns;
  if (state.options.cluster != nullptr || !exports_columns(*state.backend, state.program.schema, columns))
    return std::nullopt;
  std::optional<DeviceTable> table;
  state.naming_limits([&] {
    if (const std::shared_ptr<DeviceMemory> memory = state.accelerator->memory())
      table = export_columns(state.database->relation(relation), state.program.schema, columns,
                             state.database->domains_of(relation), memory);
  });
  return table;
}

Statistics Evaluator::statistics() const {
  const State& state = *state_;
  const bool on_device = state.backend && !state.backend->is_host();
  std::vector<RuleStatistics> rules = state.log.statistics();
  for (RuleStatistics& rule : rules) rule.file = state.program.schema.sources->name(rule.location.file);
  return {.context_wait_seconds = state.context_wait_seconds,
          .peak_device_bytes = on_device ? state.backend->peak_bytes() : 0,
          .launches = state.backend ? state.backend->launches() : 0,
          .waits = state.backend ? state.backend->waits() : 0,
          .relations = state.relation_sizes(),
          .rules = std::move(rules),
          .strata = state.log.strata(),
          .memory = state.memory_held(),
          .routes = state.progress.routes,
          .parked_bytes = state.database ? state.database->spills().parked_bytes() : 0,
          .ranks = state.ranks};
}

}  // namespace xlog
