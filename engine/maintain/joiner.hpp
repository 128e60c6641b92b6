// Runs the engine's joins on relations in layers.
//
// An atom matches the base without its removed rows, or else the added ones. A negation holds where neither the base
// nor the added rows match, or else on a removed row. A query runs once for each choice among those, and the choices
// share no binding, so sums stay right.
#pragma once

#include <map>

#include "engine/maintain/deadline.hpp"
#include "engine/maintain/settings.hpp"
#include "engine/maintain/version.hpp"
#include "engine/operators/query_runner.hpp"

namespace xlog::live {

// A query with the plans that it has had. If it has a root, that atom reads rows which each call brings.
class LayeredQuery {
 public:
  // `slots` are by input. That of the root is not used.
  LayeredQuery(Query query, std::vector<Slot> slots) : query_(std::move(query)), slots_(std::move(slots)) {}

  // No two rows of a layer match one of its negations, whatever wildcards that has.
  void negates_by_key() { negates_by_key_ = true; }

 private:
  friend class Joiner;

  struct Planned {
    std::unique_ptr<QueryRunner> runner;    // May be null.
    std::vector<const IndexedRows*> bases;  // The large ones, whose indexes it has asked for.
  };

  Query query_;
  std::vector<Slot> slots_;
  bool negates_by_key_ = false;
  std::map<std::string, Planned> planned_;  // By the shape that the layers give it.
};

struct Task {
  LayeredQuery* query = nullptr;
  SharedRows root;
  const View* view = nullptr;
};

// Tasks whose rows go into one table. Their heads must agree in their aggregates.
struct Request {
  std::vector<Task> tasks;
  RowBounds usual;
  Table rows;                    // What they derive, as row_set() gives it.
  bool started_outside = false;  // A substring started outside its string.
};

class Joiner {
 public:
  Joiner(Context& context, const Maintenance& settings) : context_(context), settings_(settings) {}

  Backend& backend() const { return context_.backend(); }
  const Maintenance& settings() const { return settings_; }

  // On a GPU, the small joins of all the requests share one launch.
  void fulfil(std::span<Request> requests);
  Table collect(std::span<const Task> tasks, const RowBounds& usual);
  // Makes the task's plan and the indexes of its bases.
  void prepare(const Task& task);

  // Of the rows, those that the version has, and those that it lacks.
  Table present(const Table& rows, const SharedVersion& version) { return filter(rows, version, false); }
  Table absent(const Table& rows, const SharedVersion& version) { return filter(rows, version, true); }
  // What leads from the one to the other, unless that is more than `most` rows.
  std::optional<Edit> compare(const SharedVersion& before, const SharedVersion& after, std::uint64_t most = UINT64_MAX);

  // A plan and an index of a base serve later updates too, so their time does not count against it. May be null.
  void set_deadline(Deadline* deadline) { deadline_ = deadline; }

 private:
  struct Bound;
  struct Choice;

  Bound bind(const Task& task) const;
  Choice choose(const Bound& bound, std::uint32_t layers) const;
  // The runner leaves its query, and keep() brings it back if its plan holds for other rows too.
  std::unique_ptr<QueryRunner> take_runner(const Bound& bound, const Choice& choice, const Sink& out);
  static void keep(std::unique_ptr<QueryRunner> runner, const Bound& bound, const Choice& choice, const Sink& out);
  Status run(const Bound& bound, Sink& out, JoinBatch* batch, Request& request);
  std::unique_ptr<Sink> sink_for(std::span<const Bound> tasks) const;
  bool batches() const { return backend().model().rounds.batches_stages; }
  Table only_in(const SharedVersion& one, const SharedVersion& other);
  Table filter(const Table& rows, const SharedVersion& version, bool negated);

  Context& context_;
  const Maintenance& settings_;
  Deadline* deadline_ = nullptr;
  std::map<std::pair<std::size_t, bool>, LayeredQuery> filters_;  // By arity.
};

// Copies the rows of input 0, which has these columns.
Query copying_query(std::vector<Kind> kinds, std::vector<Aggregate> aggregates = {});

}  // namespace xlog::live
