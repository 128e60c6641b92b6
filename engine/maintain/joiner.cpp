#include "engine/maintain/joiner.hpp"

#include <algorithm>
#include <bit>

namespace xlog::live {
namespace {

// Each input with a choice doubles the joins. Beyond these, the smallest are read from a flat copy.
constexpr std::size_t most_choices = 5;

// How an input is read, as a part of a query's shape.
enum Reading : char { Plain = 'a', WithLayer, OnlyRemoved, BitmapOffset = 4 };

bool has_wildcard(const Atom& atom) { return std::ranges::count(atom.terms, Term::Form::Wildcard, &Term::form) != 0; }

// A plan suits roots of about one size. The steps are those at which a runner would plan again.
char size_class(std::uint64_t rows) { return static_cast<char>((std::bit_width((rows - 1) >> 8) + 2) / 3); }

// An input's second layer comes as many places on as the query has inputs.
Query shaped(const Query& query, const std::string& shape, std::size_t inputs) {
  Query result = query;
  result.negations.clear();
  // This rules out the tuned joins, whose plans hold only for the rows that they were made for.
  result.stays_fused = query.root.has_value();
  const auto reading = [&](const Atom& atom) { return (shape[atom.relation] - Plain) % BitmapOffset + Plain; };
  for (const Atom& atom : query.negations)
    (reading(atom) == OnlyRemoved ? result.atoms : result.negations).push_back(atom);
  for (const auto* atoms : {&query.atoms, &query.negations}) {
    for (const Atom& atom : *atoms) {
      // The key of a removed row may have come back in another.
      if (reading(atom) == WithLayer || (reading(atom) == OnlyRemoved && has_wildcard(atom)))
        result.negations.push_back({static_cast<RelationId>(inputs + atom.relation), atom.terms});
    }
  }
  return result;
}

// A solved inequality relies on the bounds of the inputs, and so do the plans of two halves once they have run.
bool holds_for_any_rows(const QueryPlan& plan, const IndexedRows& root) {
  return std::ranges::none_of(plan.query.conditions, &Condition::never_wraps) &&
         (!plan.split || static_cast<double>(root.size()) < plan.least_split_roots);
}

// In a lane, all the sinks of a step are cleared by one launch.
void make_room(Backend& backend, Sink& sink) {
  const Lane lane(backend, &sink);
  sink.expect(0);
}

Query filtering_query(std::size_t arity, bool negated) {
  Query query = copying_query(std::vector(arity, Kind::Unsigned));
  (negated ? query.negations : query.atoms).push_back({1, query.head});
  return query;
}

}  // namespace

Query copying_query(std::vector<Kind> kinds, std::vector<Aggregate> aggregates) {
  Query query{.kinds = std::move(kinds), .aggregates = std::move(aggregates)};
  query.variables = query.kinds.size();
  for (VariableId v = 0; v < query.variables; ++v) query.head.push_back(Term::variable(v));
  query.atoms.push_back({0, query.head});
  return query;
}

struct Joiner::Bound {
  const Task* task = nullptr;
  std::vector<SharedVersion> versions;  // By input. Null for the root.
  std::vector<std::size_t> choices;     // The inputs that can match in two ways.
  RowBounds head;
  bool is_empty = false;

  const Query& query() const { return task->query->query_; }
};

struct Joiner::Choice {
  Inputs inputs;
  std::string shape;
};

Joiner::Bound Joiner::bind(const Task& task) const {
  const Query& query = task.query->query_;
  Bound bound{&task, std::vector<SharedVersion>(task.query->slots_.size())};
  const auto read = [&](const Atom& atom) -> SharedVersion& {
    return bound.versions[atom.relation] = (*task.view)(task.query->slots_[atom.relation]);
  };
  for (std::size_t a = 0; a < query.atoms.size(); ++a) {
    bound.is_empty = (a == query.root ? task.root->size() : read(query.atoms[a])->size()) == 0;
    if (bound.is_empty) return bound;
    const SharedVersion& version = bound.versions[query.atoms[a].relation];
    if (version && version->added().size() != 0) bound.choices.push_back(query.atoms[a].relation);
  }
  for (const Atom& atom : query.negations) {
    SharedVersion& version = read(atom);
    if (version->removed().size() == 0) continue;
    // Another row of the base may match in place of a removed one.
    if (has_wildcard(atom) && !task.query->negates_by_key_) {
      version = SharedVersion(version->flat());
    } else {
      bound.choices.push_back(atom.relation);
    }
  }
  std::ranges::sort(bound.choices, std::greater{}, [&](std::size_t input) { return bound.versions[input]->size(); });
  for (; bound.choices.size() > most_choices; bound.choices.pop_back())
    bound.versions[bound.choices.back()] = SharedVersion(bound.versions[bound.choices.back()]->flat());

  bound.head = head_bounds(query, context_.known_bounds([&](std::size_t input) -> const RowBounds& {
    return bound.versions[input] ? bound.versions[input]->bounds() : task.root->bounds();
  }));
  bound.is_empty = std::ranges::any_of(bound.head, &Bounds::empty);
  return bound;
}

// Bit i of `layers` says that choice i goes to the small layer.
Joiner::Choice Joiner::choose(const Bound& bound, std::uint32_t layers) const {
  const Query& query = bound.query();
  const std::size_t count = bound.versions.size();
  Choice choice{Inputs(2 * count, bound.task->root.get()), std::string(count, Plain)};
  for (const auto* atoms : {&query.atoms, &query.negations}) {
    const bool negated = atoms == &query.negations;
    for (const Atom& atom : *atoms) {
      const std::size_t input = atom.relation;
      if (const SharedVersion& version = bound.versions[input]) {
        const std::size_t place = std::ranges::find(bound.choices, input) - bound.choices.begin();
        const bool is_small = (layers >> place & 1) != 0;
        IndexedRows& other = negated ? version->added() : version->removed();
        choice.inputs[input] = !is_small ? &version->base() : negated ? &version->removed() : &version->added();
        choice.inputs[count + input] = &other;
        // A plan that is kept asks a layer even while it is empty, so that its order and its indexes stay the same.
        if (other.size() != 0 || (query.root && version->base().size() > settings_.flat_rows))
          choice.shape[input] = WithLayer;
        if (is_small && negated) choice.shape[input] = OnlyRemoved;
      }
      if (choice.inputs[input]->rows().is_bitmap()) choice.shape[input] += BitmapOffset;
    }
  }
  if (query.root) choice.shape += size_class(bound.task->root->size());
  return choice;
}

std::unique_ptr<QueryRunner> Joiner::take_runner(const Bound& bound, const Choice& choice, const Sink& out) {
  LayeredQuery::Planned& planned = bound.task->query->planned_[choice.shape];
  std::unique_ptr<QueryRunner> runner = std::move(planned.runner);
  std::vector<const IndexedRows*> bases;
  for (const SharedVersion& version : bound.versions) {
    if (version && version->base().size() > settings_.flat_rows) bases.push_back(&version->base());
  }
  if (runner && planned.bases == bases) return runner;

  const bool is_rooted = bound.query().root.has_value();
  if (!runner) {
    runner =
        std::make_unique<QueryRunner>(context_, shaped(bound.query(), choice.shape, bound.versions.size()), is_rooted);
    runner->forget_partial_results();
  }
  const auto prepare = [&] { runner->prepare(choice.inputs, out); };
  if (is_rooted) deadline_ != nullptr ? deadline_->invest(prepare) : prepare();
  planned.bases = std::move(bases);
  return runner;
}

void Joiner::keep(std::unique_ptr<QueryRunner> runner, const Bound& bound, const Choice& choice, const Sink& out) {
  if (bound.query().root && holds_for_any_rows(runner->plan(choice.inputs, out), *bound.task->root))
    bound.task->query->planned_[choice.shape].runner = std::move(runner);
}

Status Joiner::run(const Bound& bound, Sink& out, JoinBatch* batch, Request& request) {
  Status status;
  for (std::uint32_t layers = 0; layers >> bound.choices.size() == 0 && status.done(); ++layers) {
    const Choice choice = choose(bound, layers);
    const auto is_empty = [&](const Atom& atom) { return choice.inputs[atom.relation]->size() == 0; };
    if (std::ranges::any_of(bound.query().atoms, is_empty)) continue;
    std::unique_ptr<QueryRunner> runner = take_runner(bound, choice, out);
    // To start again in a better order would need this very runner, which may not be kept.
    if (!out.takes_repeats()) runner->keep_order();
    const bool may_stay = bound.query().root && holds_for_any_rows(runner->plan(choice.inputs, out), *bound.task->root);
    Effort effort;
    status = runner->run(choice.inputs, {out, effort, batch});
    request.started_outside = request.started_outside || effort.started_outside;
    if (may_stay && status.done()) keep(std::move(runner), bound, choice, out);
  }
  return status;
}

std::unique_ptr<Sink> Joiner::sink_for(std::span<const Bound> tasks) const {
  const Query& query = tasks[0].query();
  RowBounds bounds = tasks[0].head;
  for (const Bound& task : tasks) widen(bounds, task.head);
  SinkPlan plan = plan_sink(query, std::move(bounds), backend().model());
  // A list would keep its joins out of the batch.
  const bool is_batched =
      batches() && query.root && tasks[0].task->root->size() <= backend().model().joins.most_batched_roots;
  plan.distinct = tasks.size() == 1 && query.aggregates.empty() && query.keeps_every_variable() && !is_batched;
  // A bit matrix would need plans and indexes of its own, for the few rows that a change brings.
  if (std::ranges::any_of(tasks, [](const Bound& task) { return task.query().root.has_value(); }))
    std::erase(plan.forms, Operator::DenseDelta);
  return make_sink(backend(), plan);
}

void Joiner::fulfil(std::span<Request> requests) {
  std::vector<std::vector<Bound>> due(requests.size());
  std::vector<std::unique_ptr<Sink>> sinks(requests.size());
  const auto run_tasks = [&](std::size_t r, JoinBatch* batch) {
    const Status status = fill([&] {
      for (const Bound& bound : due[r]) {
        if (const Status ran = run(bound, *sinks[r], batch, requests[r]); !ran.done()) return ran;
      }
      return Status{};
    });
    XLOG_ASSERT(status.done());
  };
  JoinBatch batch(context_);
  for (std::size_t r = 0; r < requests.size(); ++r) {
    for (const Task& task : requests[r].tasks) {
      if (Bound bound = bind(task); !bound.is_empty) due[r].push_back(std::move(bound));
    }
    if (due[r].empty()) continue;
    sinks[r] = sink_for(due[r]);
    make_room(backend(), *sinks[r]);
    run_tasks(r, batches() ? &batch : nullptr);
  }
  const bool is_done = batch.run().done();
  for (std::size_t r = 0; r < requests.size(); ++r) {
    if (!is_done && sinks[r] && sinks[r]->takes_repeats()) run_tasks(r, nullptr);
  }
  in_lanes(backend(), requests, [&](Request& request) {
    const std::unique_ptr<Sink> sink = std::move(sinks[&request - requests.data()]);
    request.rows = sink && sink->publish().rows != 0
                       ? row_set(backend(), sink->rows()->tables(backend()), request.usual)
                       : no_table(request.usual);
  });
}

Table Joiner::collect(std::span<const Task> tasks, const RowBounds& usual) {
  Request request{{tasks.begin(), tasks.end()}, usual};
  fulfil({&request, 1});
  return request.rows;
}

void Joiner::prepare(const Task& task) {
  const Bound bound = bind(task);
  if (bound.is_empty) return;
  const std::unique_ptr<Sink> sink = sink_for({&bound, 1});
  sink->expect(0);
  const Choice choice = choose(bound, 0);
  keep(take_runner(bound, choice, *sink), bound, choice, *sink);
}

Table Joiner::filter(const Table& rows, const SharedVersion& version, bool negated) {
  if (rows.count == 0) return rows;
  const std::size_t arity = rows.layout->arity();
  auto found = filters_.find({arity, negated});
  if (found == filters_.end()) {
    Query query = filtering_query(arity, negated);
    query.root = 0;
    found = filters_.try_emplace({arity, negated}, std::move(query), std::vector<Slot>(2)).first;
  }
  const View view = [&](Slot) { return version; };
  const Task task{&found->second, indexed(backend(), rows), &view};
  return collect({&task, 1}, rows.layout->bounds());
}

Table Joiner::only_in(const SharedVersion& one, const SharedVersion& other) {
  LayeredQuery query(filtering_query(one->bounds().size(), true), {0, 1});
  const View view = [&](Slot slot) { return slot == 0 ? one : other; };
  const Task task{&query, nullptr, &view};
  return collect({&task, 1}, other->bounds());
}

std::optional<Edit> Joiner::compare(const SharedVersion& before, const SharedVersion& after, std::uint64_t most) {
  const Table gained = only_in(after, before);
  const std::uint64_t lost = before->size() + gained.count - after->size();
  if (gained.count + lost > most) return std::nullopt;
  return Edit{gained, lost == 0 ? no_table(before->bounds()) : only_in(before, after)};
}

}  // namespace xlog::live
