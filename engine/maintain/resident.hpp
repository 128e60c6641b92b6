// All the relations of a program, kept in a backend's memory and up to date with their input.
//
// An update goes through the SCCs in order, and passes each one's net change on to those that read it. One that no
// change reaches is not touched. One that is reached is maintained, or else computed again and compared with what it
// was.
#pragma once

#include <array>
#include "engine/maintain/recompute.hpp"
#include "engine/maintain/rederive.hpp"

namespace xlog::live {

// An update that has been worked out, and that nobody sees yet.
struct Draft {
  Changes changes;
  UpdateStatistics statistics;
  std::map<std::size_t, bool> depends_on_order;  // By SCC, for those that were computed again.
};

class Resident {
 public:
  // `listed` are the relations whose changes are always wanted row by row.
  Resident(Program program, std::set<RelationId> listed, Backend& backend, Dictionary& dictionary,
           const OpenBackend& open_cpu, const Maintenance& settings);
  Resident(const Resident&) = delete;
  Resident& operator=(const Resident&) = delete;

  // Evaluates the program, once. An SCC that `earlier` has too, with the same input, keeps its rows from there.
  void load(const std::map<RelationId, SharedVersion>& inputs, const Resident* earlier = nullptr);

  const Program& program() const { return program_; }
  const OpenBackend& open_cpu() const { return open_cpu_; }
  Joiner& joiner() { return joiner_; }
  Context& context() { return recomputer_.database().context(); }
  const SharedVersion& rows(RelationId id) const { return versions_[id]; }
  const SharedVersion& input(RelationId id) const { return versions_[input_slot(program_, id)]; }

  // For each input, rows to add and to remove, which it may have or lack already. A row that is in both stays.
  // Whether it throws or not, the relations are as they were.
  Draft draft(const std::map<RelationId, Edit>& requested);
  void commit(Draft draft) noexcept;
  // Lets the flat copies that joins have made take the place of their layers.
  void adopt_copies() noexcept;

  // Whether an index of it would take far more than its rows do, or than the memory allows.
  bool is_bulky(const Version& version);
  // For each SCC with rules that is not maintained, its first relation and the reason.
  std::vector<std::pair<RelationId, const char*>> recomputed_strata();

 private:
  struct Streak {
    std::uint32_t losses = 0;  // How often in a row maintenance was given up.
    std::uint32_t rests = 0;   // So many updates go by before it is tried again.
  };

  struct Part {
    Scc scc;
    std::vector<RelationId> members;
    std::vector<Slot> reads;
    bool is_input = false;  // Its one member has no other rows.
    bool counts = false;
    std::unique_ptr<DeltaRules> rules;        // Null if it can never be maintained.
    bool depends_on_order = false;            // On the values that it was last computed for.
    double seconds = 0;                       // That that took.
    std::optional<double> comparing_seconds;  // For its new rows with the old, when it was last computed again.
    std::size_t number = 0;
    Value last_stamp = 0;           // No row has a later one. It may count updates that failed.
    std::array<Streak, 2> streaks;  // For changes that only add rows, which cost far less, and for the others.
    std::optional<std::uint64_t> trusted_rows;  // In place of that setting, once an insertion has been tried.
  };

  View view_with(const Changes& changes);
  Recomputer::Result recompute(Part& part, const Changes& below);
  bool take_over(Part& part, const Resident& earlier, const std::map<std::string, const Part*>& parts);
  void prepare(Part& part);
  void sort_bases(const Part& part);
  const char* obstacle(const Part& part, const View& view);

  Draft try_draft(const std::map<RelationId, Edit>& requested, bool maintains);
  bool is_sweeping(const Change& change) const;
  Allowance allowance(const Part& part, bool is_trusted) const;
  bool try_to_maintain(Part& part, Draft& draft);
  void replace(Part& part, Draft& draft, bool compares);
  void keep_stamped_bases(const Part& part, const std::map<RelationId, SharedVersion>& stamped, Draft& draft);
  std::uint64_t room_in_layers(const Version& version) const;
  void drop_indexes();

  Program program_;
  std::set<RelationId> listed_;
  Backend& backend_;
  const OpenBackend& open_cpu_;
  Maintenance settings_;
  Recomputer recomputer_;
  Joiner joiner_;
  std::vector<SharedVersion> versions_;  // By slot.
  std::vector<Part> parts_;              // Their rules point into them, so they are all there before any has rules.
  std::set<Slot> read_;                  // By some SCC other than its own.
  std::size_t numbered_ = 0;
};

}  // namespace xlog::live
