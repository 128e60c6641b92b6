#include "engine/job/file_job.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "engine/base/parallel.hpp"
#include "engine/io/fact_files.hpp"
#include "engine/io/result_writer.hpp"

namespace xlog {

namespace {

std::filesystem::path confine(const std::filesystem::path& file, const std::filesystem::path& folder) {
  if (is_own_stream(file) || file == "/dev/null") return file;
  const bool began_there = std::ranges::mismatch(folder, file).in1 == folder.end();
  // Above the root, ".." leads nowhere.
  return folder / ("/" / (began_there ? file.lexically_relative(folder) : file)).lexically_normal().relative_path();
}

}  // namespace

Endpoint endpoint_in(const Folders& folders, const Directive& directive, std::vector<Attribute> attributes,
                     const Schema& schema, Diagnostics& diagnostics) {
  const bool input = directive.action == Directive::Action::Input;
  Endpoint endpoint =
      make_endpoint(directive, std::move(attributes), schema, input ? folders.facts : folders.output, diagnostics);
  if (folders.confined && !input) endpoint.path = confine(endpoint.path, folders.output);
  return endpoint;
}

FileJob::FileJob(Job& job, const Folders& folders) : job_(job), output_folder_(folders.output) {
  Diagnostics diagnostics(job_.schema().silenced);
  for (const Directive& directive : job.schema().directives) {
    std::vector<Entry>& entries = directive.action == Directive::Action::Input ? inputs_ : results_;
    entries.push_back(
        {&directive, endpoint_in(folders, directive, job.attributes(directive), job.schema(), diagnostics)});
  }
  report(diagnostics);
}

void FileJob::report(const Diagnostics& diagnostics) const {
  for (const std::string& warning : diagnostics.warnings(*job_.schema().sources)) job_.context().warn(warning);
  diagnostics.throw_if_failed(*job_.schema().sources);
}

void FileJob::locate_inputs(bool required) {
  Diagnostics diagnostics(job_.schema().silenced);
  std::vector<Entry> found;
  bool took_standard_input = false;
  for (Entry& input : inputs_) {
    const Need need = !job_.needs(*input.directive) ? Need::None : required ? Need::Required : Need::Optional;
    const bool is_read = locate_input(input.endpoint, need, job_.context(), diagnostics);
    job_.number_file(input.endpoint);
    if (!is_read) continue;
    if (input.endpoint.standard_stream && !required) continue;
    if (drains_standard_input(input.endpoint) && std::exchange(took_standard_input, true)) {
      diagnostics.error(input.endpoint.location,
                        "an earlier .input reads standard input to its end, which leaves no row for this one; give "
                        "one of them a file");
    }
    found.push_back(std::move(input));
  }
  inputs_ = std::move(found);
  report(diagnostics);
}

std::uint64_t FileJob::input_bytes() const {
  std::uint64_t bytes = 0;
  for (const Entry& input : inputs_) {
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(input.endpoint.path, error);
    if (!error && !input.endpoint.standard_stream) bytes += size;
  }
  return bytes;
}

bool FileJob::reads_standard_input() const {
  return std::ranges::any_of(inputs_, [](const Entry& input) { return input.endpoint.standard_stream; });
}

void FileJob::load() {
  std::vector<std::string> errors;
  for (const Entry& input : inputs_) {
    try {
      job_.load(*input.directive, input.endpoint);
    } catch (const ProgramError& error) {
      errors.emplace_back(error.what());
    }
  }
  if (!errors.empty()) throw ProgramError(fmt::format("{}", fmt::join(errors, "\n")));
}

std::vector<Endpoint> FileJob::outputs() const {
  std::vector<Endpoint> endpoints;
  for (const Entry& result : results_) {
    if (result.directive->action == Directive::Action::Output) endpoints.push_back(result.endpoint);
  }
  return endpoints;
}

void FileJob::prepare_outputs() const {
  if (output_folder_ != "-" && !output_folder_.empty()) create_folder(output_folder_);
  prepare_results(outputs(), job_.context());
}

// A small result cannot keep the threads busy, so several are written at once.
void FileJob::write_files(const std::vector<const Entry*>& results, ResultWriter& writer) {
  constexpr std::uint64_t most_copied_values = 1 << 24;
  std::vector<std::pair<RowSource, const Endpoint*>> copies;
  std::uint64_t copied = 0;
  std::set<RelationId> seen;
  for (const Entry* result : results) {
    const std::uint64_t values = job_.size(*result->directive) * result->endpoint.attributes.size();
    const bool is_small = results.size() > 1 && thread_count() > 1 && values <= most_copied_values / 4 &&
                          ResultWriter::suits_side_by_side(result->endpoint);
    // Only the directives of one relation may name one file, which the last of them must fill.
    const bool is_repeated = !seen.insert(result->directive->relation).second;
    if (!is_small || is_repeated || copied + values > most_copied_values) {
      writer.write_side_by_side(std::exchange(copies, {}));
      copied = 0;
    }
    if (std::optional<RowSource> copy = is_small ? job_.copied_rows(*result->directive) : std::nullopt) {
      copies.emplace_back(std::move(*copy), &result->endpoint);
      copied += values;
    } else {
      writer.write(job_.rows(*result->directive), result->endpoint);
    }
  }
  writer.write_side_by_side(copies);
}

void FileJob::write(const TextSink& standard_output, std::string heading) {
  const auto is_size = [](const Entry& result) { return result.directive->action == Directive::Action::PrintSize; };
  const auto is_printed = [&](const Entry& result) { return is_size(result) || result.endpoint.standard_stream; };
  ResultWriter writer(outputs(), job_.context(), standard_output);
  // What is printed cannot be taken back, so it waits until the files are whole.
  std::vector<const Entry*> files;
  for (const Entry& result : results_) {
    if (!is_printed(result)) files.push_back(&result);
  }
  write_files(files, writer);
  for (const Entry& result : results_) {
    if (!is_printed(result)) continue;
    writer.print(std::exchange(heading, {}));
    if (is_size(result)) {
      writer.print(fmt::format("{}\t{}\n", result.directive->name, job_.size(*result.directive)));
    } else {
      writer.write(job_.rows(*result.directive), result.endpoint);
    }
  }
  writer.commit();
}

}  // namespace xlog
