#include "apps/shell/shell.hpp"

#include <fmt/format.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <unistd.h>

#include <clocale>
#include <iostream>

#include "apps/shell/line_editor.hpp"
#include "apps/shell/session.hpp"
#include "apps/signals.hpp"
#include "engine/base/machine.hpp"
#include "engine/base/wording.hpp"
#include "engine/job/runner.hpp"

namespace xlog::shell {
namespace {

// It stops at the first error. Each statement's rows are out before the next line is read.
void run_script(Session& session, const std::atomic<bool>& cancel) {
  std::string pending;
  std::uint64_t first_line = 1;
  std::uint64_t lines = 0;
  const auto place = [&] { return fmt::format("note: the script has stopped at its line {}", first_line); };
  for (std::string line; std::getline(std::cin, line);) {
    ++lines;
    if (pending.empty()) first_line = lines;
    const std::optional<std::vector<Statement>> statements = read_statements(pending += line + '\n');
    if (!statements) continue;
    pending.clear();
    try {
      for (const Statement& statement : *statements) {
        if (!session.run(statement)) return;
      }
    } catch (const Error& error) {
      // A closed pipe has no message.
      if (*error.what() == '\0') throw;
      throw Error(error.status(), fmt::format("{}\n{}", error.what(), place()));
    }
  }
  if (cancel) throw LimitError("error: the shell was stopped");
  if (!pending.empty())
    throw ProgramError("error: the last statement has no end; a query ends in `?`, and a clause in `.`\n" + place());
}

void converse(Session& session, const Request& request) {
  std::atomic<bool>& cancel = *request.evaluation.cancel;
  std::setlocale(LC_CTYPE, "");
  let_interrupts_only_cancel();
  LineEditor editor;
  editor.complete_to(session.words());
  std::string pending;
  for (bool goes_on = true; goes_on && !was_told_to_end();) {
    std::string line;
    const LineEditor::Event event = editor.read(pending.empty() ? "xlog> " : "  ... ", line);
    if (event == LineEditor::Event::End || was_told_to_end()) return;
    cancel = false;
    event == LineEditor::Event::Line ? pending.append(line) : pending.erase();
    const std::optional<std::vector<Statement>> statements = read_statements(pending);
    if (!statements) continue;
    if (!statements->empty()) editor.remember(std::string(trim(pending, " \t\r\n")));
    pending.clear();
    const auto run_all = [&] {
      for (const Statement& statement : *statements) {
        goes_on = goes_on && session.run(statement);
        if (statement.form == Statement::Form::Program) editor.complete_to(session.words());
      }
      return 0;
    };
    status_of(run_all, request.fail);
  }
}

int run_session(const Request& request, const ProgramText& program, Accelerator* accelerator, Console& console) {
  Facts facts;
  facts.add_folder(folders_of(request)[0].facts, request.facts.empty() ? Need::Optional : Need::Required);
  LiveDatabase database(program, facts, {request.evaluation, request.strict}, accelerator);
  console.close();

  const bool is_typed = isatty(STDIN_FILENO) != 0;
  Session session(database, {.is_plain = !is_typed, .word_size = request.compile.word_size, .emphasis = request.style},
                  request.print);
  if (is_typed) {
    request.print(
        fmt::format("The database is on the {}. Type .help for help.\n", database.is_on_gpu() ? "GPU" : "CPU"));
    converse(session, request);
  } else {
    run_script(session, *request.evaluation.cancel);
  }
  return was_told_to_end() ? LimitError("").status() : 0;
}

}  // namespace

int run_shell(Request request, Accelerator* accelerator, Console& console) {
  if (request.evaluation.backend == BackendChoice::Gpu) require_gpu_build(accelerator).start();
  // A relation is declared before it gets its rules, and may get its rows at any time.
  request.compile.silenced.bits.set(static_cast<std::size_t>(Warning::EmptyRelation));
  const ProgramText program = request.program.empty() ? ProgramText::of_text("", "<rules>", request.compile)
                                                      : ProgramText::of_file(request.program, request.compile);
  apply_pragmas(request, program.pragmas());
  const int jobs = request.jobs.value_or(0) > 0 ? *request.jobs : usable_cores();
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, jobs);
  return tbb::task_arena(jobs).execute([&] { return run_session(request, program, accelerator, console); });
}

}  // namespace xlog::shell
