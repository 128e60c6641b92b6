// A program as it was written, which a live database compiles again with each question about it.
#pragma once

#include <memory>

#include "parser/diagnostics.hpp"
#include "parser/syntax.hpp"
#include "planner/rewrite/compile.hpp"

namespace xlog {

// It is parsed once, and opens no file after that. Copies are cheap.
class ProgramText {
 public:
  // These three throw ProgramError where the text does not parse.
  static ProgramText of_text(std::string text, const std::string& name = "program.dl", CompileOptions options = {});
  static ProgramText of_file(const std::filesystem::path& path, CompileOptions options = {});
  // With more statements at its end.
  ProgramText followed_by(std::string text, const std::string& name) const;

  const CompileOptions& options() const { return options_; }
  // Throws ProgramError where the declarations have an error.
  std::map<std::string, std::string> pragmas() const;

  // A copy, which can take the text of a question.
  std::shared_ptr<Sources> sources() const { return std::make_shared<Sources>(parts_.back()->sources); }
  // What parsing it has warned of.
  const Diagnostics& diagnostics() const { return parts_.back()->diagnostics; }
  // Both point into this text. The second has no rule, fact or directive, and no relation is `inline` there.
  syntax::Program tree() const { return merged(true); }
  syntax::Program declarations() const { return merged(false); }

 private:
  struct Part {
    Sources sources;  // With those of the earlier parts.
    Diagnostics diagnostics;
    syntax::Program tree;
  };

  ProgramText() = default;
  template <class Parse>
  ProgramText with_part(const Parse& parse) const;
  syntax::Program merged(bool whole) const;

  CompileOptions options_;
  std::vector<std::shared_ptr<const Part>> parts_;
};

}  // namespace xlog
