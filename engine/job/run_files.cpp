#include "engine/job/run_files.hpp"

#include <fmt/format.h>

#include <deque>
#include <fstream>

#include "engine/io/fact_files.hpp"
#include "engine/io/file_uses.hpp"
#include "engine/io/staged_file.hpp"

namespace xlog {

namespace {

class OverwriteCheck {
 public:
  OverwriteCheck(const Request& request, const Program& program, std::span<const Folders> sets)
      : program_(program), sets_(sets), dictionary_(program.schema), context_{program.schema, dictionary_} {
    context_.strict = request.strict;
    const Sources& sources = *program.schema.sources;
    uses_.add_read({"the program", request.program});
    for (std::uint32_t file = 0; file < sources.size() && !request.snapshot; ++file)
      uses_.add_read({"the program", sources.name(file)});
    // Also those that no result needs: they are the user's data all the same.
    for_each_directive(Directive::Action::Input, [&](Endpoint& input, const std::string& name, std::size_t set) {
      locate_input(input, Need::Optional, context_, reported_later_);
      uses_.add_read({"the input " + name, input.standard_stream ? "/dev/stdin" : input.path, &input, set});
    });
  }

  void add_results() {
    bool prints = false;
    for_each_directive(Directive::Action::PrintSize, [&](auto&&...) { prints = true; });
    for_each_directive(Directive::Action::Output, [&](const Endpoint& output, auto&&...) {
      prints = prints || output.standard_stream || output.path == "/dev/stdout";
    });
    if (prints) uses_.add_read({"what the run prints", "/dev/stdout"});
    for_each_directive(Directive::Action::Output, [&](Endpoint& output, const std::string& name, std::size_t set) {
      if (output.standard_stream) return;
      std::string refusal = uses_.add_write({name, output.path, &output, set});
      if (!refusal.empty()) refusals_.error(output.location, std::move(refusal));
    });
  }

  void add_report(const char* flag, std::filesystem::path& file) {
    std::string refusal = file.empty() ? "" : uses_.add_write({flag, file});
    if (refusal.empty()) return;
    refusals_.error({}, std::move(refusal));
    file.clear();
  }

  const Diagnostics& refusals() const { return refusals_; }

 private:
  template <class Visit>
  void for_each_directive(Directive::Action action, const Visit& visit) {
    for (std::size_t set = 0; set < sets_.size(); ++set) {
      for (const Directive& directive : program_.schema.directives) {
        if (directive.action != action) continue;
        const std::vector<Attribute>& columns = program_.relations[directive.relation].columns;
        const std::string name =
            sets_.size() == 1 ? directive.name : fmt::format("{} of {}", directive.name, sets_[set].facts.string());
        visit(endpoints_.emplace_back(endpoint_in(sets_[set], directive, columns, program_.schema, reported_later_)),
              name, set);
      }
    }
  }

  const Program& program_;
  std::span<const Folders> sets_;
  Dictionary dictionary_;
  IoContext context_;
  std::deque<Endpoint> endpoints_;
  FileUses uses_;
  Diagnostics reported_later_;  // By the FileJob of each set.
  Diagnostics refusals_;
};

}  // namespace

Diagnostics find_overwrites(Request& request, const Program& program, std::span<const Folders> sets) {
  const bool runs = request.command == Request::Command::Run;
  if (!runs && request.stats.empty() && request.executable.empty()) return {};
  OverwriteCheck check(request, program, sets);
  if (runs) check.add_results();
  check.add_report("-o", request.executable);
  check.add_report("--stats", request.stats);
  check.add_report("--profile", request.profile);
  return check.refusals();
}

bool is_free_for_report(const std::filesystem::path& file, std::string_view report) {
  if (is_written_directly(file)) return true;
  // Within the part that all reports of one kind share.
  std::string head(10, '\0');
  head.resize(std::ifstream(file, std::ios::binary).read(head.data(), std::ssize(head)).gcount());
  return report.starts_with(head);
}

}  // namespace xlog
