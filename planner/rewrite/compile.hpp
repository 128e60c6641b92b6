// From program text to the core program.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "planner/ir/program.hpp"

namespace xlog {

struct Snapshot;
class Diagnostics;

struct CompileOptions {
  std::vector<std::filesystem::path> include_folders;
  std::vector<std::string> macros;  // NAME or NAME=VALUE
  int word_size = 64;
  bool keep_all_relations = false;  // Compute every declared relation whole, whether or not a directive names it.
  bool legacy = false;              // Subtypes may be mixed, as old versions of Soufflé let them.
  bool host_makes_ids = false;      // No join makes a symbol or a record, so that every process gives it the same id.
  bool inlines_ranges = true;       // Rules may have a RangeAggregate.
  bool preprocess = true;
  std::vector<std::string> preprocessor;  // A command and its options, in place of cpp and mcpp.
  std::vector<std::string> pragmas;       // KEY or KEY:VALUE. Each takes the place of the program's with that key.
  WarningSet silenced;                    // While the program is compiled, and while it runs.
};

struct Compiled {
  Program program;
  std::vector<std::string> warnings;  // Ready to print.
};

// These throw a ProgramError that lists every error found. `snapshot`, unless it is null, is filled in.
Compiled compile_file(const std::filesystem::path& path, const CompileOptions& options = {},
                      Snapshot* snapshot = nullptr);
Compiled compile_snapshot(const Snapshot& snapshot, const CompileOptions& options = {});
Compiled compile_text(std::string text, const std::string& name = "program.dl", const CompileOptions& options = {});

// Throws likewise, and leaves the errors and warnings with the caller as data.
Program compile_file(const std::filesystem::path& path, const CompileOptions& options,
                     const std::shared_ptr<Sources>& sources, Diagnostics& diagnostics);

}  // namespace xlog
