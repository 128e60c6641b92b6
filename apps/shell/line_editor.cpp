#include "apps/shell/line_editor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <histedit.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <utility>

namespace xlog::shell {
namespace {

constexpr int remembered_statements = 1000;

// Where the XDG Base Directory Specification keeps histories.
std::filesystem::path history_path() {
  const char* state = std::getenv("XDG_STATE_HOME");
  if (state != nullptr && *state != '\0') return std::filesystem::path(state) / "xlog/history";
  const char* home = std::getenv("HOME");
  return home != nullptr && *home != '\0' ? std::filesystem::path(home) / ".local/state/xlog/history" : "";
}

bool is_in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.'; }

}  // namespace

LineEditor::LineEditor()
    : history_(history_init(), history_end),
      editor_(el_init("xlog", stdin, stdout, stderr), el_end),
      history_file_(history_path()) {
  if (!history_ || !editor_) throw std::bad_alloc();
  HistEvent event;
  history(history_.get(), &event, H_SETSIZE, remembered_statements);
  history(history_.get(), &event, H_SETUNIQUE, 1);
  if (!history_file_.empty()) history(history_.get(), &event, H_LOAD, history_file_.c_str());

  EditLine* const editor = editor_.get();
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_HIST, ::history, history_.get());
  el_set(
      editor, EL_PROMPT, +[](EditLine* from) { return owner_of(from).prompt_.data(); });
  el_set(
      editor, EL_ADDFN, "complete-name", "Complete a name",
      +[](EditLine* from, int /*key*/) { return owner_of(from).complete(); });
  el_set(editor, EL_BIND, "^I", "complete-name", nullptr);
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  // While a line is typed, Ctrl-C is a key. As a signal it would be lost whenever it came between two reads.
  el_set(editor, EL_SETTY, "-d", "-intr", nullptr);
  el_set(
      editor, EL_ADDFN, "drop-line", "Give up the statement", +[](EditLine* from, int /*key*/) -> unsigned char {
        owner_of(from).is_dropped_ = true;
        return CC_EOF;
      });
  el_set(editor, EL_BIND, "^C", "drop-line", nullptr);
  el_source(editor, nullptr);
}

LineEditor& LineEditor::owner_of(editline* editor) {
  void* owner = nullptr;
  el_get(editor, EL_CLIENTDATA, &owner);
  return *static_cast<LineEditor*>(owner);
}

LineEditor::Event LineEditor::read(std::string prompt, std::string& line) {
  prompt_ = std::move(prompt);
  // libedit would print the prompt first, and lose a Ctrl-D that came before the terminal was ready.
  el_set(editor_.get(), EL_PREP_TERM, 1);
  int count = 0;
  const char* typed = el_gets(editor_.get(), &count);
  const bool is_interrupted = std::exchange(is_dropped_, false) || (count < 0 && errno == EINTR);
  if (typed != nullptr) line = typed;
  if (typed == nullptr) std::fputc('\n', stdout);
  std::fflush(stdout);
  return typed != nullptr ? Event::Line : is_interrupted ? Event::Interrupt : Event::End;
}

// A history that cannot be saved is no reason to stop.
void LineEditor::remember(const std::string& statement) {
  HistEvent event;
  history(history_.get(), &event, H_ENTER, statement.c_str());
  if (history_file_.empty()) return;
  std::error_code error;
  std::filesystem::create_directories(history_file_.parent_path(), error);
  history(history_.get(), &event, H_SAVE, history_file_.c_str());
}

// Types as much as all candidates share. Where that is nothing, lists them.
unsigned char LineEditor::complete() {
  const LineInfo* line = el_line(editor_.get());
  const char* start = line->cursor;
  while (start != line->buffer && is_in_word(start[-1])) --start;
  const std::string word(start, line->cursor);
  std::vector<std::string> candidates = words_;
  std::erase_if(candidates, [&](const std::string& other) {
    return !other.starts_with(word) || (word.empty() && other.starts_with('.'));
  });
  if (candidates.empty()) return CC_ERROR;
  std::string shared = candidates[0];
  for (const std::string& other : candidates) shared.erase(std::ranges::mismatch(shared, other).in1, shared.end());
  if (candidates.size() == 1 && shared.starts_with('.')) shared += ' ';
  if (shared.size() > word.size())
    return el_insertstr(editor_.get(), shared.c_str() + word.size()) == 0 ? CC_REFRESH : CC_ERROR;
  if (candidates.size() == 1) return CC_NORM;
  std::fputs(fmt::format("\n{}\n", fmt::join(candidates, "  ")).c_str(), stdout);
  return CC_REDISPLAY;
}

}  // namespace xlog::shell
