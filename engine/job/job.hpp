// The way to embed xlog: compile a program, add columns, run, read columns.
//
//   xlog::Job job(xlog::compile_text(source).program);
//   job.add("edge", {xlog::Numbers{1, 2}, xlog::Numbers{2, 3}});
//   job.run();
//   const std::vector<xlog::AnyColumn> path = job.read("path");
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "engine/backend/accelerator.hpp"
#include "engine/base/options.hpp"
#include "engine/base/statistics.hpp"
#include "engine/io/endpoint.hpp"
#include "engine/io/input_table.hpp"
#include "engine/io/packed_table.hpp"
#include "engine/io/row_source.hpp"
#include "parser/error.hpp"
#include "planner/rewrite/compile.hpp"

namespace xlog {

using Texts = std::vector<std::string>;
// Texts hold symbols, and records as in `[1, "a"]`. When added, they may spell numbers too.
using AnyColumn = std::variant<Numbers, Unsigneds, Floats, Texts>;

struct IoContext;
struct PlanDescription;

// One evaluation of one program. It runs on the threads of the caller's TBB arena, and shares nothing with other jobs
// but the accelerator. Every method throws an xlog::Error whose message is ready to print.
class Job {
 public:
  // The accelerator may be null, and must outlive the job. `strict` turns off all guessing about fact files.
  explicit Job(Program program, EvaluationOptions options = {}, Accelerator* accelerator = nullptr,
               bool strict = false);
  Job(Job&&) noexcept;
  Job& operator=(Job&&) noexcept;
  ~Job();

  // Before run(), for a relation with an `.input`. Rows may come in any order, with repeats, in several calls.
  void add(std::string_view relation, const std::vector<AnyColumn>& columns);
  // Likewise, from the caller's own memory. Columns go by name where the table has all of the relation's names.
  void add_table(std::string_view relation, const InputTable& table);
  // Likewise, from the text of a fact file.
  void add_text(std::string_view relation, std::string text);
  // Likewise, from a file, with the other parameters of the `.input`.
  void add_file(std::string_view relation, const std::filesystem::path& path);

  void run();
  // In place of run(): the plan for the rows added so far.
  std::string explain();
  PlanDescription plan();  // The same as data. See engine/show/plan.hpp.

  // After run(), calls `read`. In a cluster only the first rank does, and only `read` may ask for results.
  void deliver(const std::function<void()>& read);
  // After run(), for a relation with an `.output` or a `.printsize`.
  std::uint64_t size(std::string_view relation) const;
  // After run(), for a relation with an `.output`: its rows in sorted order.
  std::vector<AnyColumn> read(std::string_view relation);
  // Likewise, with names, and with texts packed, as export_arrow() takes it.
  std::shared_ptr<PackedTable> read_table(std::string_view relation);
  // Likewise, in the GPU's memory. Nothing, unless the run has ended there and the columns are all numbers.
  std::optional<DeviceTable> read_on_gpu(std::string_view relation);
  // Likewise, as the text of a tab-separated file.
  std::string read_text(std::string_view relation);

  // Also after a run() that threw.
  Statistics statistics() const;

  // The same steps by directive, for callers that follow the program's own `.input` and `.output`.
  const Schema& schema() const;
  const IoContext& context() const;
  const std::vector<Attribute>& attributes(const Directive& directive) const;
  bool needs(const Directive& input) const;
  // Gives an RDF file the next number, unless it has one, as load() does. Calling it for the files that are not needed
  // too makes the labels of blank nodes the same whichever results are asked for.
  void number_file(Endpoint& input);
  void load(const Directive& input, Endpoint endpoint);
  std::uint64_t size(const Directive& result) const;
  RowSource rows(const Directive& output);
  // The same from a copy, which any thread may read. Nothing where memory is limited, or ranks hold the rows.
  std::optional<RowSource> copied_rows(const Directive& output);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace xlog
