// Reads lines from a terminal through libedit, with a history that outlasts the process and completion by Tab.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

struct editline;
struct history;

namespace xlog::shell {

class LineEditor {
 public:
  enum class Event { Line, Interrupt, End };

  LineEditor();
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  // A line comes with its newline.
  Event read(std::string prompt, std::string& line);
  void remember(const std::string& statement);
  void complete_to(std::vector<std::string> words) { words_ = std::move(words); }

 private:
  static LineEditor& owner_of(editline* editor);
  unsigned char complete();

  std::unique_ptr<struct history, void (*)(struct history*)> history_;
  std::unique_ptr<editline, void (*)(editline*)> editor_;
  std::filesystem::path history_file_;  // Empty where the user has no home.
  std::string prompt_;
  bool is_dropped_ = false;
  std::vector<std::string> words_;
};

}  // namespace xlog::shell
