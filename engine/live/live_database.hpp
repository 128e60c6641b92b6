// A program's relations, kept in memory: load once, ask many times, add and remove facts.
//
//   xlog::LiveDatabase db(xlog::ProgramText::of_text(source), xlog::Facts().add_folder("facts"));
//   const xlog::Answer reached = db.query("path(x, y), !closed(y)", {{"x", "a"}});
//   const xlog::Update update = db.update(xlog::Facts().add_text("edge", "a\tb\n"));
#pragma once

#include "engine/live/facts.hpp"
#include "engine/live/parameters.hpp"
#include "engine/live/program_text.hpp"
#include "engine/maintain/settings.hpp"
#include "engine/show/derivation.hpp"

namespace xlog {

// Distinct rows in the order of the output. They need nothing of the database.
struct Answer {
  std::shared_ptr<PackedTable> table;
  std::vector<std::string> types;  // Of the columns, as they were declared.
  std::vector<Kind> kinds;
  std::optional<DeviceTable> on_gpu;  // In place of `table`, under `keep_on_gpu`.
};

struct Update {
  struct Rows {
    Answer gained;
    Answer lost;
  };

  std::map<std::string, Rows> outputs;  // For every `.output`.
  UpdateStatistics statistics;
};

struct RelationInfo {
  std::string name;
  std::vector<std::pair<std::string, std::string>> columns;  // Each name with its type.
  std::optional<std::uint64_t> rows;                         // Unknown for an `inline` relation or an `eqrel`.
  bool is_held = false;                                      // Its rows can be read.
  bool is_input = false;
  bool is_output = false;
};

struct LiveOptions {
  EvaluationOptions evaluation;
  bool strict = false;  // Guess nothing about fact files.
  Maintenance maintenance;
  bool keep_on_gpu = false;  // A database on the GPU leaves the answers there whose columns are all numbers.
};

// It is for one thread at a time, and works on the threads of the caller's TBB arena. A method that throws, as always
// an xlog::Error, leaves the database as it was. So does setting the cancel flag, which the caller must clear again.
class LiveDatabase {
 public:
  // Evaluates the program. An input without facts is empty. The accelerator may be null. Its context must outlive the
  // database.
  explicit LiveDatabase(ProgramText program, const Facts& facts = {}, const LiveOptions& options = {},
                        Accelerator* accelerator = nullptr);
  LiveDatabase(LiveDatabase&&) noexcept;
  LiveDatabase& operator=(LiveDatabase&&) noexcept;
  ~LiveDatabase();

  // For any declared relation.
  Answer read(std::string_view relation);
  std::uint64_t size(std::string_view relation);
  std::vector<RelationInfo> relations();  // By name.

  // The values of the variables for which the body of a rule holds.
  Answer query(std::string_view body, const Parameters& parameters = {});
  // As `xlog why`.
  Derivation why(const std::string& fact);

  // Changes the inputs, and all that follows from them. A row that is in both stays.
  Update update(const Facts& inserted, const Facts& deleted = {});
  // Adds declarations, rules and facts to the program. Only the strata that they can change are evaluated.
  void extend(std::string statements, const std::string& name = "<rules>");

  // The plan of a full evaluation, as `xlog explain` gives it.
  PlanDescription plan();
  // The first relation of each stratum that an update cannot maintain, with the reason.
  std::vector<std::pair<std::string, std::string>> recomputed_strata();
  bool is_on_gpu() const;
  // Of the backend's memory, for rows and indexes.
  std::uint64_t bytes() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace xlog
