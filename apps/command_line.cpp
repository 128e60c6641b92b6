#include "apps/command_line.hpp"

#include <unistd.h>

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <utility>

#include "apps/flag_values.hpp"
#include "apps/flags.hpp"
#include "engine/job/executable.hpp"
#include "parser/suggest.hpp"

namespace xlog {

namespace {

constexpr const char* description = R"(xlog runs Datalog programs in Soufflé's dialect, on the GPU or the CPU.

Commands:
  xlog run PROGRAM        Evaluate the program. "run" may be left out.
  xlog explain PROGRAM    Print the plan, without running it.
  xlog why PROGRAM FACT   Print a shortest derivation of the fact, or why there is none.
  xlog shell [PROGRAM]    Keep the results in memory, to query them and to add and remove facts.
  xlog check PROGRAM      Report errors and warnings only.
  xlog test DIR...        Compare examples with their expected results; see xlog test --help.
)";

constexpr const char* examples = R"(Examples:
  xlog run reach.dl --facts graph/ --output results/
  xlog run reach.dl --facts monday/ tuesday/ -D results/   One folder of results for each
  xlog -F graph -D - -j8 reach.dl                          As one would call souffle
  xlog -o reach reach.dl && ./reach -F graph -D results
  xlog explain reach.dl -F graph --backend gpu
  xlog explain reach.dl --format dot | dot -Tsvg >plan.svg
  xlog run reach.dl -F graph --profile report.html
  xlog why reach.dl -F graph 'path("a", "b")'

Exit status: 0 done, 1 an error in the program or its data, or a fact that does not hold,
2 wrong usage, 3 out of memory or time, or no usable GPU.)";

constexpr const char* test_description =
    R"(Runs every folder below DIR that holds a program.dl, on its facts/, and compares
the files that it writes with expected/, what it prints with expected-stdout.txt,
and its error with the text of expected-error.txt.
)";

using Text = const std::string&;

void add_file_flags(Flags& flags, Request& request) {
  flags.begin_group("Files");
  flags
      .option("-F,--facts,--fact-dir", "DIR", "Folder of the fact files (default .). Several make a batch",
              [&](Text folder) { request.facts.emplace_back(folder); })
      ->expected(1, -1)
      ->allow_extra_args();
  flags.option("-D,--output,--output-dir", "DIR", "Folder for the results (default .), or - to print them",
               [&](Text folder) { request.output = folder; });
  flags.flag("--strict", "Guess nothing about fact files", request.strict);
  flags.option("--stats", "FILE", "Write times, memory and sizes as JSON", [&](Text file) { request.stats = file; });
  flags.option("-p,--profile", "FILE", "Write a page of HTML that shows where the time went",
               [&](Text file) { request.profile = file; });
  flags.option("--format", "text|json|dot", "How explain, why and check print (default text)",
               [&](Text name) { request.format = format_value(name); });
  flags.option("--relation", "NAME", "Explain only the rules for this relation. May be repeated",
               [&](Text name) { request.explained.push_back(name); });
}

void add_test_flags(Flags& flags, Suite& suite, Request& request) {
  flags.begin_group("Tests");
  flags.flag("--update", "Make the results the expected ones", suite.update);
  flags.option("--junit", "FILE", "Write a report as JUnit XML", [&](Text file) { suite.junit = file; });
  flags.flag("--strict", "Guess nothing about fact files", request.strict);
}

void add_evaluation_flags(Flags& flags, CommandLine& line) {
  EvaluationOptions& options = line.request.evaluation;
  flags.begin_group("Evaluation");
  flags.option("--backend", "auto|cpu|gpu", "Where to evaluate (default auto)",
               [&](Text name) { options.backend = backend_value(name); });
  flags.option("-j,--jobs", "N", "Threads (default: the cores that xlog may use)",
               [&](Text count) { line.request.jobs = jobs_value(count); });
  flags.option("--memory", "SIZE", "Limit the backend's own memory, as in 512M or 8G",
               [&](Text size) { options.memory = size_value("--memory", size); });
  flags.option("--host-memory", "SIZE", "Limit the host's memory",
               [&](Text size) { options.host_memory = size_value("--host-memory", size); });
  flags.option("--timeout", "SECONDS", "Stop after this long",
               [&](Text seconds) { line.timeout = seconds_value("--timeout", seconds); });
  flags.flag("--no-mpi", "Under mpirun or srun, run apart from the other ranks", line.no_mpi);
  flags.option("--operator", "NAME", "Take this route wherever it applies. May be repeated",
               [&](Text name) { options.tuning.operators.push_back(operator_value(name)); });
  flags.option("-L,--library-dir", "DIR", "Folder of functor libraries",
               [&](Text folder) { options.library_folders.emplace_back(folder); });
  flags.option("-l,--libraries", "NAME", "Load libNAME.so for user-defined functors",
               [&](Text name) { options.libraries.push_back(name); });
}

void add_program_flags(Flags& flags, CompileOptions& options) {
  flags.begin_group("Program");
  flags.option("-I,--include-dir", "DIR", "Folder of included files",
               [&](Text folder) { options.include_folders.emplace_back(folder); });
  flags.option("-M,--macro", "NAME[=VALUE]", "Define macros, separated by spaces",
               [&](Text list) { std::ranges::copy(shell_words("--macro", list), std::back_inserter(options.macros)); });
  flags.option("-P,--pragma", "KEY[:VALUE]", "Set a pragma, in place of the program's",
               [&](Text pragma) { options.pragmas.push_back(pragma); });
  flags.option("--word-size", "32|64", "Bits in a number (default 64)",
               [&](Text bits) { options.word_size = word_size_value(bits); });
  flags.option("--preprocessor", "COMMAND", "Run this C preprocessor",
               [&](Text command) { options.preprocessor = shell_words("--preprocessor", command); });
  flags.flag("--no-preprocessor", "Do not run the C preprocessor", options.preprocess, false);
  flags.flag("--legacy", "Let subtypes mix, as old versions of Soufflé did", options.legacy);
}

void add_message_flags(Flags& flags, CommandLine& line) {
  flags.begin_group("Options");
  flags.flag("-q,--quiet,-w,--no-warn", "Print no warnings, notes or progress", line.quiet);
  flags.option("--wno", "NAME", "Silence the warnings of that name, or all",
               [&](Text names) { line.warnings.silence(names); });
  flags.option("-W,--warn", "NAME", "Print the warnings of that name, despite -w or --wno all",
               [&](Text names) { line.warnings.enable(names); });
  flags.flag("-v,--verbose", "Log each phase, stratum and decision", line.verbose);
  flags.flag("--functor-headers", "Print the folder of the headers for stateful functors", line.functor_headers);
  flags.flag("--version", "Name the version, the backends, the word size and the GPU", line.version);
}

void add_hidden_flags(Flags& flags, Tuning& tuning) {
  flags.begin_group("");
  flags.option("--hash-slots", "N", "", [&](Text count) { tuning.hash_slots = count_value("--hash-slots", count); });
  flags.option("--slice-work", "N", "", [&](Text count) { tuning.slice_work = count_value("--slice-work", count); });
  flags.option("--parts", "N", "", [&](Text count) { tuning.parts = count_value("--parts", count); });
  flags.flag("--gpu-model", "", tuning.gpu_model);
  flags.flag("--check-order", "", tuning.checks_order);
  flags.option("--fail-allocation", "N", "",
               [&](Text count) { tuning.fail_allocation = count_value("--fail-allocation", count); });
}

void add_souffle_flags(Flags& flags, CommandLine& line) {
  flags.begin_group("");
  flags.flag("-c,--compile,-C,--compile-many", "", line.compile_and_run);
  // These steer only Soufflé's own compiler and optimiser, and change no result.
  for (const char* names : {"-m,--magic-transform", "--magic-transform-exclude", "--inline-exclude",
                            "-z,--disable-transformers", "-a,--auto-schedule"}) {
    flags.option(names, "TEXT", "", [](Text) {});
  }
  flags.option("-t,--provenance", "MODE", "", [](Text mode) {
    if (mode == "none") return;
    refuse_usage("-t takes only none. For the derivation of a fact, use xlog why PROGRAM 'path(1, 9)'");
  });
  flags.option("-g,--generate,-G,--generate-many", "FILE", "", [](Text) {
    refuse_usage(
        "-g is not supported, since xlog generates no code. To call a program from C++, use the API in "
        "docs/embedding.md, and for an executable, -o");
  });
}

// Returns whether there was one.
bool take_command(const std::string& word, CommandLine& line) {
  if (word == "explain") line.request.command = Request::Command::Explain;
  if (word == "check") line.request.command = Request::Command::Check;
  if (word == "why") line.request.command = Request::Command::Why;
  if (word == "test") line.suite.emplace();
  line.shell = word == "shell";
  return word == "run" || line.shell || line.suite || line.request.command != Request::Command::Run;
}

std::string hint(const std::string& word, const std::vector<std::string>& candidates) {
  const std::optional<std::string> meant = nearest_name(word, candidates);
  return meant ? " (did you mean " + *meant + "?)" : "";
}

[[noreturn]] void refuse_flag(const CLI::App& app, const std::string& flag) {
  std::vector<std::string> flags;
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_lnames()) flags.push_back("--" + name);
  }
  refuse_usage("the flag " + flag + " is not supported" + (flag.size() > 2 ? hint(flag, flags) : ""));
}

// The words that no flag took.
std::vector<std::string> operands_of(const CLI::App& app) {
  std::vector<std::string> operands;
  bool flags_ended = false;
  for (const std::string& word : app.remaining()) {
    if (word == "--" && !std::exchange(flags_ended, true)) continue;
    if (word.starts_with('-') && !flags_ended) refuse_flag(app, word.substr(0, word.find('=')));
    operands.push_back(word);
  }
  return operands;
}

// Since --facts takes any number of words, the program may be among them.
void take_program(std::vector<std::string> programs, bool has_command, Request& request) {
  if (programs.empty() && request.facts.size() > 1) {
    const auto is_file = [](const std::filesystem::path& path) {
      std::error_code error;
      return !std::filesystem::is_directory(path, error);
    };
    const auto last = std::find_if(request.facts.rbegin(), request.facts.rend(), is_file);
    if (last != request.facts.rend()) {
      programs.push_back(last->string());
      request.facts.erase(std::next(last).base());
    }
  }
  if (programs.empty()) refuse_usage("name the program to run");
  if (programs.size() == 1) {
    request.program = programs[0];
    return;
  }
  const bool like_command = !has_command && programs[0].find('.') == std::string::npos;
  refuse_usage(like_command ? "there is no command " + programs[0] +
                                  hint(programs[0], {"run", "explain", "why", "shell", "check", "test"})
                            : "name one program, not " + programs[0] + " and " + programs[1]);
}

// The fact is the last word with a bracket. It may be among those of --facts, too.
void take_fact(std::vector<std::string>& operands, Request& request) {
  const auto take_from = [&](auto& words) {
    const auto last = std::find_if(words.rbegin(), words.rend(), [](const std::string& word) {
      std::error_code error;
      return word.find('(') != std::string::npos && !std::filesystem::exists(word, error);
    });
    if (last == words.rend()) return false;
    request.fact = *last;
    words.erase(std::next(last).base());
    return true;
  };
  if (!take_from(operands) && !take_from(request.facts))
    refuse_usage("name the fact, as in xlog why reach.dl 'path(1, 9)'");
}

void refuse_misplaced_flags(const Request& request) {
  const bool why = request.command == Request::Command::Why;
  if (!request.profile.empty() && request.command != Request::Command::Run)
    refuse_usage("--profile goes with xlog run");
  if (request.format != ShownAs::Text && request.command == Request::Command::Run)
    refuse_usage("--format goes with xlog explain, xlog why and xlog check");
  if (request.format == ShownAs::Dot && request.command == Request::Command::Check)
    refuse_usage("xlog check prints text or json");
  if (!request.explained.empty() && request.command != Request::Command::Explain)
    refuse_usage("--relation goes with xlog explain");
  if (why && request.facts.size() > 1) refuse_usage("xlog why takes one folder of facts");
}

void refuse_flags_of_runs(const Request& request) {
  if (request.facts.size() > 1) refuse_usage("xlog shell takes one folder of facts");
  if (request.output || !request.stats.empty() || !request.profile.empty() || !request.executable.empty())
    refuse_usage("xlog shell writes no file, so -D, --stats, --profile and -o go with xlog run");
}

// Sets `line.help` where that is asked for.
void read_flags(CLI::App& app, const std::vector<std::string>& words, CommandLine& line) {
  app.allow_extras()->get_formatter()->column_width(36);
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    line.help = app.help();
  } catch (const CLI::ParseError& error) {
    refuse_usage(error.what());
  }
}

void add_run_flags(Flags& flags, CommandLine& line) {
  add_message_flags(flags, line);
  line.suite ? add_test_flags(flags, *line.suite, line.request) : add_file_flags(flags, line.request);
  add_evaluation_flags(flags, line);
  add_hidden_flags(flags, line.request.evaluation.tuning);
}

// With -o, the other flags are for the executable's runs. The program is only checked now, unless -c is given too.
void defer_to_executable(const Flags& flags, CommandLine& line) {
  Request& request = line.request;
  if (request.command != Request::Command::Run) refuse_usage("-o goes with xlog run");
  // The program may have been among the values of --facts, and an executable keeps the libraries' folders itself.
  request.executable_flags = flags.given_except({"--dl-program", "--facts", "--library-dir"});
  for (const std::filesystem::path& folder : request.facts)
    request.executable_flags.insert(request.executable_flags.end(), {"--facts", folder.string()});
  if (line.compile_and_run) return;
  request.command = Request::Command::Check;
  request.stats.clear();
  request.profile.clear();
}

void read_command(std::vector<std::string> words, CommandLine& line) {
  if (!words.empty() && words[0] == "help" && !std::filesystem::exists("help")) {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  const bool has_command = !words.empty() && take_command(words[0], line);
  if (has_command) words.erase(words.begin());

  CLI::App app(line.suite ? test_description : description, line.suite ? "xlog test DIR..." : "xlog [COMMAND] PROGRAM");
  app.footer(line.suite ? "" : examples);
  Flags flags(app);
  add_run_flags(flags, line);
  add_program_flags(flags, line.request.compile);
  if (!line.suite) {
    flags.option("-o,--dl-program", "FILE", "Write an executable that holds the program, and do not run it",
                 [&](Text file) { line.request.executable = file; });
  }
  add_souffle_flags(flags, line);
  read_flags(app, words, line);
  if (!line.help.empty() || line.version || line.functor_headers) return;
  std::vector<std::string> operands = operands_of(app);
  if (line.suite && operands.empty()) refuse_usage("name a folder of examples");
  if (line.suite) return line.suite->folders.assign(operands.begin(), operands.end());
  if (line.request.command == Request::Command::Why) take_fact(operands, line.request);
  if (!line.shell || !operands.empty() || line.request.facts.size() > 1)
    take_program(operands, has_command, line.request);
  refuse_misplaced_flags(line.request);
  if (line.shell) refuse_flags_of_runs(line.request);
  if (!line.request.executable.empty()) defer_to_executable(flags, line);
}

// What an executable was written with comes first, so that its own flags win. None of those can change the program.
void read_executable_command(const std::string& file, const std::vector<std::string>& words, CommandLine& line) {
  Executable executable = read_executable(file);
  executable.flags.insert(executable.flags.begin(), "program.dl");
  read_command(std::move(executable.flags), line);
  Request& request = line.request;
  const std::vector<std::filesystem::path> default_facts = std::exchange(request.facts, {});

  CLI::App app("Runs " + executable.program.sources.name(0) + ", as it was when xlog -o wrote this file.\n", file);
  Flags flags(app);
  add_run_flags(flags, line);
  read_flags(app, words, line);
  if (!line.help.empty() || line.version || line.functor_headers) return;
  if (const std::vector<std::string> operands = operands_of(app); !operands.empty())
    refuse_usage(file + " holds its program and takes only flags, not " + operands[0]);
  if (request.facts.empty()) request.facts = default_facts;
  std::ranges::move(executable.library_folders, std::back_inserter(request.evaluation.library_folders));
  // A program that Soufflé compiled is silent unless it fails, so drivers take text on standard error for a failure.
  line.quiet = line.quiet || (!line.verbose && isatty(STDERR_FILENO) == 0);
  request.program = file;
  request.snapshot = std::make_shared<const Snapshot>(std::move(executable.program));
  refuse_misplaced_flags(request);
}

}  // namespace

CommandLine parse_command_line(std::span<char* const> arguments) {
  CommandLine line;
  const char* no_mpi = std::getenv("XLOG_NO_MPI");
  line.no_mpi = no_mpi != nullptr && *no_mpi != '\0' && no_mpi != std::string_view("0");
  if (arguments.size() >= 2 && arguments[0] == std::string_view(executable_flag)) {
    read_executable_command(arguments[1], {arguments.begin() + 2, arguments.end()}, line);
  } else {
    read_command({arguments.begin(), arguments.end()}, line);
  }
  line.request.compile.silenced = line.warnings.silenced(line.quiet);
  return line;
}

}  // namespace xlog
