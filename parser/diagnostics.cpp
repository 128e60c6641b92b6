#include "parser/diagnostics.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "parser/error.hpp"

namespace xlog {

namespace {

std::string with_instances(const Diagnostic& diagnostic) {
  constexpr std::size_t most_named = 3;
  const std::span<const std::string> all = diagnostic.instances;
  if (all.empty()) return diagnostic.message;
  return fmt::format("{} (in the instance{} `{}`{})", diagnostic.message, all.size() > 1 ? "s" : "",
                     fmt::join(all.first(std::min(all.size(), most_named)), "`, `"),
                     all.size() > most_named ? fmt::format(" and {} more", all.size() - most_named) : "");
}

std::vector<std::string> render(const std::vector<Diagnostic>& diagnostics, bool warnings, const Sources& sources) {
  std::vector<std::string> rendered;
  for (const Diagnostic& diagnostic : diagnostics) {
    const std::optional<Warning> kind = diagnostic.warning;
    if (kind.has_value() != warnings) continue;
    const std::string message = with_instances(diagnostic);
    rendered.push_back(
        sources.render(diagnostic.location, kind ? "warning" : "error", kind ? with_name(message, *kind) : message));
    if (!diagnostic.is_last_shown) continue;
    rendered.push_back(kind ? with_name("note: further warnings of this kind are not shown", *kind)
                            : "note: further errors are not shown");
  }
  return rendered;
}

}  // namespace

std::string in_instance(std::string message, std::string_view prefix) {
  if (prefix.empty()) return message;
  prefix.remove_suffix(1);
  return with_instances({.message = std::move(message), .instances = {std::string(prefix)}});
}

void Diagnostics::add(Messages& messages, Location where, std::string message) {
  std::set<std::string>& instances = messages[{where, std::move(message)}];
  if (!prefix_.empty()) instances.emplace(prefix_.substr(0, prefix_.size() - 1));
}

void Diagnostics::warning(Warning kind, Location where, std::string message) {
  if (wants(kind)) add(warnings_[kind], where, std::move(message));
}

bool Diagnostics::wants(Warning kind) const {
  const auto found = warnings_.find(kind);
  return !silenced_.contains(kind) && (found == warnings_.end() || found->second.size() <= limits::diagnostics);
}

std::vector<Diagnostic> Diagnostics::shown() const {
  std::vector<Diagnostic> all;
  const auto take = [&](const Messages& messages, std::optional<Warning> kind) {
    std::size_t count = 0;
    for (const auto& [key, instances] : messages) {
      if (count++ == limits::diagnostics) {
        all.back().is_last_shown = true;
        return;
      }
      all.push_back({key.first, kind, key.second, {instances.begin(), instances.end()}});
    }
  };
  take(errors_, std::nullopt);
  for (const auto& [kind, messages] : warnings_) {
    // A pragma may have silenced the kind after some were found.
    if (!silenced_.contains(kind)) take(messages, kind);
  }
  std::ranges::stable_sort(all, {}, &Diagnostic::location);
  return all;
}

void Diagnostics::throw_if_failed(const Sources& sources) const {
  if (failed()) throw ProgramError(fmt::format("{}", fmt::join(render(shown(), false, sources), "\n")));
}

std::vector<std::string> Diagnostics::warnings(const Sources& sources) const { return render(shown(), true, sources); }

}  // namespace xlog
