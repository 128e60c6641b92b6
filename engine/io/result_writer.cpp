#include "engine/io/result_writer.hpp"

#include "engine/base/parallel.hpp"
#include "engine/base/value_printer.hpp"
#include "engine/io/arrow/parquet.hpp"
#include "engine/io/file_uses.hpp"
#include "engine/io/gzip.hpp"
#include "engine/io/text/text_writer.hpp"

namespace xlog {

namespace {

[[noreturn]] void refuse_result(const Endpoint& endpoint, const Unprintable& refusal, const Schema& schema) {
  const std::string message = fmt::format("cannot write {}: {}", endpoint.name, refusal.reason);
  throw ProgramError(schema.sources->render(endpoint.location, "error", message));
}

void fill(const Descriptor& file, const RowSource& rows, const Endpoint& endpoint, const IoContext& context) {
  // The disk works while later rows are formatted, which leaves little for the final sync.
  constexpr std::size_t writeback_bytes = 16 << 20;
  std::size_t waiting = 0;
  const TextSink to_file = [&](std::string_view bytes) {
    file.write(bytes);
    waiting += bytes.size();
    if (waiting < writeback_bytes) return;
    file.start_writeback();
    waiting = 0;
  };
  if (endpoint.format == Format::Parquet) return write_parquet(rows, endpoint, context, to_file);
  if (!endpoint.compress) return write_text(rows, endpoint, context, [&](TextBuffer& block) { to_file(view(block)); });
  GzipWriter gzip(file);
  write_text(rows, endpoint, context, [&](TextBuffer& block) { gzip.write(std::move(block)); });
  gzip.finish();
}

}  // namespace

void prepare_results(std::span<const Endpoint> outputs, const IoContext& context) {
  for (const Endpoint& output : outputs) {
    if (output.format == Format::Parquet) require_parquet(output);
    if (output.standard_stream) continue;
    if (output.format != Format::Sqlite) {
      prepare_target(output.path);
      continue;
    }
    prepare_folder_of(output.path);
    try {
      check_table(output, context);
    } catch (const Unprintable& refusal) {
      refuse_result(output, refusal, context.schema);
    }
  }
}

ResultWriter::ResultWriter(std::span<const Endpoint> outputs, const IoContext& context, const TextSink& standard_output)
    : context_(context), standard_output_(standard_output), files_(context.checkpoint) {
  // In one order for all runs, so that no two wait for each other.
  std::map<std::filesystem::path, std::filesystem::path> names;
  for (const Endpoint& output : outputs) {
    if (output.format == Format::Sqlite) names.emplace(resolved_path(output.path), output.path);
  }
  for (const auto& [path, name] : names) databases_.try_emplace(path, name, context.checkpoint);
}

void ResultWriter::write(const RowSource& rows, const Endpoint& endpoint, const IoContext& context) {
  try {
    if (endpoint.standard_stream) {
      if (!pipe_closed_) write_text(rows, endpoint, context, [&](TextBuffer& block) { standard_output_(view(block)); });
    } else if (endpoint.format == Format::Sqlite) {
      databases_.at(resolved_path(endpoint.path)).write(rows, endpoint, context);
    } else {
      files_.add(endpoint.path, [&](const Descriptor& file) { fill(file, rows, endpoint, context); });
    }
  } catch (const ClosedPipe&) {
    pipe_closed_ = true;
  } catch (const Unprintable& refusal) {
    refuse_result(endpoint, refusal, context_.schema);
  }
}

bool ResultWriter::suits_side_by_side(const Endpoint& endpoint) {
  return !endpoint.standard_stream && endpoint.format != Format::Sqlite && endpoint.format != Format::Parquet &&
         !endpoint.compress && !is_written_directly(endpoint.path);
}

// The warnings keep the order of the results, and the error is that of the first to fail.
void ResultWriter::write_side_by_side(std::span<const std::pair<RowSource, const Endpoint*>> results) {
  std::vector<std::vector<std::string>> warnings(results.size());
  run_tasks(results.size(), true, [&](std::size_t r) {
    IoContext own = context_;
    own.warn = [&](const std::string& warning) { warnings[r].push_back(warning); };
    own.writes_alone = results.size() == 1;
    write(results[r].first, *results[r].second, own);
  });
  for (const std::vector<std::string>& of_one : warnings) std::ranges::for_each(of_one, context_.warn);
}

void ResultWriter::print(std::string_view text) {
  try {
    if (!pipe_closed_) standard_output_(text);
  } catch (const ClosedPipe&) {
    pipe_closed_ = true;
  }
}

void ResultWriter::commit() {
  // A rename can be taken back and a COMMIT cannot, so the databases come last. By then they hold their locks and all
  // their pages are written, so neither a reader nor a full disk can fail one after another has committed.
  files_.commit([&] {
    for (auto& [path, database] : databases_) database.commit();
  });
  if (pipe_closed_) throw ClosedPipe();
}

}  // namespace xlog
