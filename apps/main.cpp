#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <unistd.h>

#ifdef XLOG_MIMALLOC
#include <mimalloc.h>
#endif

#include "apps/command_line.hpp"
#include "apps/console.hpp"
#include "apps/shell/shell.hpp"
#include "apps/signals.hpp"
#include "engine/base/plugins.hpp"
#include "engine/io/descriptor.hpp"
#include "engine/job/runner.hpp"
#include "engine/partition/cluster/launch.hpp"
#include "gpu/gpu.hpp"

namespace xlog {

namespace {

int print_result(const std::string& text) {
  Descriptor::standard_output([] {}).write(text);
  return 0;
}

// Makefiles cut the word size out of the third line, where Soufflé has it.
std::string version_text(Accelerator* accelerator, int word_size) {
  const std::string missing = accelerator != nullptr ? accelerator->wait() : "this build has no CUDA";
  return fmt::format("xlog " XLOG_VERSION "\nbackends: {}\nWord size: {} bits\nGPU: {}\n",
                     accelerator != nullptr ? "cpu, gpu" : "cpu", word_size,
                     accelerator != nullptr && missing.empty() ? accelerator->name() : "none (" + missing + ")");
}

std::string functor_headers_text() {
  const std::optional<std::filesystem::path> folder = find_plugin("functor-headers");
  if (!folder) throw ProgramError("error: the folder functor-headers is neither beside xlog nor in ../lib/xlog");
  return std::filesystem::canonical(*folder).string() + "\n";
}

void connect_streams(CommandLine& line, Console& console) {
  Request& request = line.request;
  const Checkpoint stop_waiting = [cancel = request.evaluation.cancel] {
    if (cancel->load()) throw LimitError("error: the run was stopped while it was printing");
  };
  request.print = [stop_waiting, &console, on_screen = isatty(STDOUT_FILENO) != 0](std::string_view text) {
    if (on_screen) console.step_aside();
    Descriptor::standard_output(stop_waiting).write(text);
  };
  request.style = style_for(STDOUT_FILENO);
  request.fail = [&console](const std::string& message) { console.interrupt([&] { print_message(message); }); };
  if (!line.quiet || line.warnings.enables_any()) request.evaluation.warn = request.fail;
  std::function<void(const std::string&)> log;
  if (line.verbose) {
    const auto logger = std::make_shared<spdlog::logger>("xlog", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    logger->set_pattern(style_for(STDERR_FILENO).faint("[%T.%e]") + " %v");
    log = [logger](const std::string& message) { logger->info(message); };
    request.evaluation.log = [log, &console](const std::string& message) { console.interrupt([&] { log(message); }); };
  }
  if (!line.quiet && !line.suite) request.evaluation.monitor = console.watch(log);
}

// Each thread has a heap of its own, which keeps what is freed for so long. A limit counts that too.
void return_freed_memory_after([[maybe_unused]] long milliseconds) {
#if defined(XLOG_MIMALLOC) && MI_MALLOC_VERSION >= 212
  mi_option_set(mi_option_purge_delay, milliseconds);
#elif defined(XLOG_MIMALLOC)
  mi_option_set(mi_option_decommit_delay, milliseconds);
#endif
}

// Only `xlog run` is shared among ranks, and only the first of them writes reports.
void join_ranks(CommandLine& line, std::span<char* const> arguments, Accelerator* accelerator,
                std::unique_ptr<Cluster>& cluster) {
  if (line.request.command != Request::Command::Run || line.suite || line.shell || line.no_mpi) return;
  cluster = join_cluster();
  if (!cluster) return;
  require_same_on_ranks(*cluster, "arguments", fmt::format("{}", fmt::join(arguments, std::string_view("\0", 1))));
  require_same_on_ranks(*cluster, "working folders", std::filesystem::current_path().string());
  if (line.request.evaluation.backend != BackendChoice::Cpu) take_gpu(*cluster, accelerator);
  line.request.evaluation.cluster = cluster.get();
  if (cluster->is_first()) return;
  line.request.stats.clear();
  line.request.profile.clear();
  line.request.executable.clear();
}

// Never unwinds after a run: the system takes back a job's memory faster than its destructors would.
int run_command(std::span<char* const> arguments, const PhaseClock& clock, std::unique_ptr<Cluster>& cluster) {
  CommandLine line = parse_command_line(arguments);
  if (!line.help.empty()) return print_result(line.help);
  if (line.functor_headers) return print_result(functor_headers_text());
  const std::unique_ptr<Accelerator> accelerator = gpu::make_accelerator();
  if (line.version) end_process(print_result(version_text(accelerator.get(), line.request.compile.word_size)));
  join_ranks(line, arguments, accelerator.get(), cluster);
  return_freed_memory_after(line.request.evaluation.host_memory != 0 ? 0 : 5);
  const bool speaks = !cluster || cluster->is_first();

  Console console;
  if (speaks) connect_streams(line, console);
  watch_signals(*line.request.evaluation.cancel, line.timeout);
  Runner runner(line.request, accelerator.get(), clock);
  const auto test = [&] { return run_suite(*line.suite, line.request, accelerator.get()); };
  const auto converse = [&] { return shell::run_shell(line.request, accelerator.get(), console); };
  const int status = line.suite   ? status_of(test, print_message)
                     : line.shell ? status_of(converse, line.request.fail)
                                  : runner.run();
  console.close();
  if (status != 0 && timed_out() && speaks)
    print_message(fmt::format("error: out of time: the run passed its --timeout of {} s", line.timeout));
  cluster = nullptr;
  end_process(status);
}

}  // namespace

}  // namespace xlog

int main(int argc, char** argv) {
  const xlog::PhaseClock clock;
  std::unique_ptr<xlog::Cluster> cluster;
  const auto run = [&] { return xlog::run_command({argv + std::min(argc, 1), argv + argc}, clock, cluster); };
  return xlog::status_of(run, [&](const std::string& message) {
    if (!cluster || cluster->is_first()) xlog::print_message(message);
  });
}
