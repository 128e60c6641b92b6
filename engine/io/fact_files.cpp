#include "engine/io/fact_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "engine/base/wording.hpp"
#include "parser/suggest.hpp"

namespace xlog {

namespace {

// Any failure but absence is left for opening the file to report.
bool is_there(const std::filesystem::path& path) {
  std::error_code error;
  return std::filesystem::status(path, error).type() != std::filesystem::file_type::not_found;
}

std::vector<std::string> namesakes(const std::filesystem::path& wanted, std::initializer_list<const char*> extensions) {
  std::vector<std::string> found;
  for (const char* extension : extensions) {
    const std::filesystem::path path = std::filesystem::path(wanted).replace_extension(extension);
    if (is_there(path)) found.push_back(path.string());
  }
  return found;
}

std::vector<std::string> stand_ins(const Endpoint& endpoint) {
  if (!endpoint.default_name) return {};
  if (endpoint.format == Format::Delimited) {
    std::vector<std::string> found =
        namesakes(endpoint.path, {".facts.gz", ".tsv", ".tsv.gz", ".csv", ".csv.gz", ".txt", ".txt.gz", ".parquet"});
    if (!found.empty() || !endpoint.may_be_rdf) return found;
  } else if (endpoint.format != Format::Rdf) {
    return {};
  }
  return namesakes(endpoint.path, {".nt", ".nt.gz", ".ttl", ".ttl.gz"});
}

std::string advice_for_missing(const std::filesystem::path& path) {
  const std::filesystem::path folder = path.has_parent_path() ? path.parent_path() : ".";
  std::error_code error;
  if (!std::filesystem::is_directory(folder, error)) return fmt::format("there is no folder {}", folder.string());
  // By stems, since a shared extension would make all short names near.
  const auto stem = [](const std::filesystem::path& file) { return lower_case(file.stem().string()); };
  std::map<std::string, std::string> files;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (entry->path().extension() == ".dl") continue;
    std::string& name = files[stem(entry->path())];
    name = std::max(name, entry->path().filename().string());
  }
  std::vector<std::string> stems;
  stems.reserve(files.size());
  for (const auto& file : files) stems.push_back(file.first);
  const std::string near = files.contains(stem(path)) ? stem(path) : nearest_name(stem(path), stems).value_or("");
  if (!near.empty()) return fmt::format("did you mean {}?", printable(files[near]));
  return "name the folder of the facts with -F, or create an empty file for an empty relation";
}

}  // namespace

bool drains_standard_input(const Endpoint& endpoint) {
  std::error_code error;
  if (endpoint.standard_stream) return !std::filesystem::is_character_file("/dev/stdin", error);
  return endpoint.path == "/dev/stdin" && std::filesystem::is_fifo(endpoint.path, error);
}

bool locate_input(Endpoint& endpoint, Need need, const IoContext& context, Diagnostics& diagnostics) {
  if (endpoint.standard_stream || is_there(endpoint.path)) return need != Need::None;
  const std::string wanted = endpoint.path.string();
  const std::vector<std::string> others = stand_ins(endpoint);
  if (need == Need::None) {
    if (others.empty())
      diagnostics.warning(Warning::MissingInput, endpoint.location,
                          wanted + " is missing, but no result depends on it");
    return false;
  }
  if (others.size() == 1 && !context.strict) {
    context.warn_of(Warning::FileForm, fmt::format("{}: note: read for {}, since there is no {}", others[0],
                                                   endpoint.name, endpoint.path.filename().string()));
    endpoint.path = others[0];
    take_format_from_name(endpoint);
    return true;
  }
  const std::string message =
      others.size() > 1 ? fmt::format("{} is missing, and {} could each stand for it; choose one with filename=\"...\"",
                                      wanted, fmt::join(others, " and "))
                        : fmt::format("cannot open {}: no such file; {}", wanted, advice_for_missing(endpoint.path));
  need == Need::Required ? diagnostics.error(endpoint.location, message)
                         : diagnostics.warning(Warning::MissingInput, endpoint.location, message);
  return false;
}

}  // namespace xlog
