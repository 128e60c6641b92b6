// Collects errors and warnings, so that one run reports all that it can.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "parser/limits.hpp"
#include "parser/source.hpp"
#include "parser/warning_names.hpp"

namespace xlog {

struct Diagnostic {
  Location location;
  std::optional<Warning> warning;  // None for an error.
  std::string message;
  std::vector<std::string> instances;  // Of the component that it lies in, as far as it holds for them.
  bool is_last_shown = false;          // More of its kind follow, and are left out.
};

// The message, followed by the instance that it is about, if `prefix` names one. For what goes wrong in a run.
std::string in_instance(std::string message, std::string_view prefix);

class Diagnostics {
 public:
  // While it lives, what is reported is about that instance of a component. `prefix` is as in "outer.inner.", and
  // must outlive it.
  class Within {
   public:
    Within(Diagnostics& diagnostics, std::string_view prefix)
        : diagnostics_(diagnostics), outer_(std::exchange(diagnostics.prefix_, prefix)) {}
    Within(const Within&) = delete;
    Within& operator=(const Within&) = delete;
    ~Within() { diagnostics_.prefix_ = outer_; }

   private:
    Diagnostics& diagnostics_;
    std::string_view outer_;
  };

  Diagnostics() = default;
  explicit Diagnostics(WarningSet silenced) : silenced_(silenced) {}

  void error(Location where, std::string message) { add(errors_, where, std::move(message)); }
  void warning(Warning kind, Location where, std::string message);
  // False where another warning of that kind would not be shown, so that looking for it is a waste.
  bool wants(Warning kind) const;
  void silence(WarningSet kinds) { silenced_.bits |= kinds.bits; }
  WarningSet silenced() const { return silenced_; }

  bool failed() const { return !errors_.empty(); }
  // Whether there are more errors than will be shown.
  bool full() const { return errors_.size() > limits::diagnostics; }

  // In source order. Errors, and each kind of warning, have a limit of their own, so that no kind hides another.
  std::vector<Diagnostic> shown() const;
  // Throws a ProgramError that lists the errors, if there is one.
  void throw_if_failed(const Sources& sources) const;
  // Ready to print.
  std::vector<std::string> warnings(const Sources& sources) const;

 private:
  // The instances of each message. A rule is checked once for each instance and for each expansion of its `;`.
  using Messages = std::map<std::pair<Location, std::string>, std::set<std::string>>;

  void add(Messages& messages, Location where, std::string message);

  Messages errors_;
  std::map<Warning, Messages> warnings_;
  WarningSet silenced_;
  std::string_view prefix_;
};

}  // namespace xlog
