// Writes the results of one run, so that either all of them replace the earlier ones or none does.
#pragma once

#include <map>
#include <span>

#include "engine/io/sqlite/sqlite_writer.hpp"
#include "engine/io/staged_file.hpp"

namespace xlog {

// Creates the folders of the results, and reports what would make writing them fail, before any work is spent.
void prepare_results(std::span<const Endpoint> outputs, const IoContext& context);

// What is not committed is removed.
class ResultWriter {
 public:
  // Locks the databases among the outputs.
  ResultWriter(std::span<const Endpoint> outputs, const IoContext& context, const TextSink& standard_output);

  // Both throw ProgramError. After a closed pipe, nothing more is printed, and the files are still written.
  void write(const RowSource& rows, const Endpoint& endpoint) { write(rows, endpoint, context_); }
  void print(std::string_view text);

  // As write() for each, but in parallel. Any thread must be able to read their rows.
  void write_side_by_side(std::span<const std::pair<RowSource, const Endpoint*>> results);
  static bool suits_side_by_side(const Endpoint& endpoint);

  // Throws ClosedPipe, once the files have their names, if one was closed.
  void commit();

 private:
  void write(const RowSource& rows, const Endpoint& endpoint, const IoContext& context);

  const IoContext& context_;
  const TextSink& standard_output_;
  StagedFiles files_;
  std::map<std::filesystem::path, SqliteWriter> databases_;
  bool pipe_closed_ = false;
};

}  // namespace xlog
