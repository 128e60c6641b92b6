// Compiles programs for a dictionary that is in use already: the database's own program, and each question about it.
#pragma once

#include "engine/base/dictionary.hpp"
#include "engine/live/program_text.hpp"
#include "planner/check/check.hpp"

namespace xlog::live {

// From a text's tree to one core program.
class Compilation {
 public:
  Compilation(const ProgramText& text, Dictionary& dictionary);
  Compilation(const Compilation&) = delete;
  Compilation& operator=(const Compilation&) = delete;

  Sources& sources() { return *sources_; }
  Diagnostics& diagnostics() { return diagnostics_; }
  check::CheckOptions check_options() const;

  // Both throw ProgramError.
  checked::Program check(const syntax::Program& tree);
  Program lower(checked::Program program);

  // The ids of the symbols that the program spells.
  const std::vector<Value>& symbols() const { return symbols_; }

 private:
  const ProgramText& text_;
  std::shared_ptr<Sources> sources_;
  Diagnostics diagnostics_;
  std::vector<Value> symbols_;
  KnownIds ids_;
};

// Lists those symbols in the schema, so that its rules can be printed.
void spell_symbols(Schema& schema, const Dictionary& dictionary, const std::vector<Value>& symbols);

// Leaves a relation no more than a set of rows that come from outside. It must have no rules.
void take_as_given(checked::Program& program, RelationId id);

// The declared relations of the database's program.
struct Catalog {
  struct Entry {
    RelationId id = 0;
    // An `inline` relation may be infinite, and an `eqrel` is quadratic, so their rows are kept only for an `.output`.
    bool is_held = true;
    bool is_output = false;
    bool feeds_result = false;        // An `.output` or a `.printsize` depends on it, so a run would need its file.
    std::optional<RelationId> input;  // The relation that takes its input.
    std::optional<RelationId> size;   // One whose one value is its size.
  };

  // These throw UsageError for a name that is not of their kind.
  const Entry& find(std::string_view name) const;
  const Entry& held(std::string_view name) const;
  RelationId input(std::string_view name) const;

  std::map<std::string, Entry, std::less<>> entries;
};

struct LiveProgram {
  Program program;  // It computes every relation that is held.
  Catalog catalog;
  std::vector<Value> symbols;
  std::vector<std::string> warnings;
};

LiveProgram compile_live(const ProgramText& text, Dictionary& dictionary);

}  // namespace xlog::live
