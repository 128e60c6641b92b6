#include "engine/eval/long_tail.hpp"

#include "engine/operators/bound_join.hpp"

namespace xlog {
namespace {

// A set's log, up to its capacity.
struct Log {
  Table table;
  Array<Control> control;
  std::uint64_t delta_begin = 0;
};

Log log_of(StoredRelation& relation) {
  Control start;
  const SinkView sink = relation.sink().view(start);
  const Table table{std::make_shared<Layout>(relation.sink().key_layout()), Array<Value>(Array<Value>(), sink.log),
                    sink.capacity};
  return {table, relation.backend().to_backend(std::vector{start}), start.logged - relation.recent().size()};
}

}  // namespace

bool suits_long_tail(const TailRules& members) {
  std::size_t joins = 0;
  for (const auto& [id, rules] : members) {
    const auto is_linear = [](const RuleRunner* rule) { return rule->plan().recursive_inputs.size() == 1; };
    joins += rules.size();
    if (joins > TailJoin::most || !std::ranges::all_of(rules, is_linear)) return false;
  }
  return true;
}

bool has_logs(Database& database, const TailRules& members) {
  return std::ranges::all_of(members, [&](const auto& entry) {
    Sink& sink = database.relation(entry.first).sink();
    sink.expect(1);
    return sink.form() == Operator::SparseDelta;
  });
}

TailEnd run_long_tail(Database& database, const TailRules& members) {
  Backend& backend = database.backend();
  std::map<RelationId, Log> logs;
  for (const auto& entry : members) logs.emplace(entry.first, log_of(database.relation(entry.first)));

  std::vector<BoundJoin> bound;
  std::vector<TailJoin> joins;
  for (const auto& [id, rules] : members) {
    for (RuleRunner* rule : rules) {
      const Log& source = logs.at(rule->plan().whole.inputs[rule->plan().recursive_inputs[0]]);
      std::optional<BoundJoin> join = rule->bind_from(source.table, database.relation(id).sink());
      if (!join) continue;
      join->view.sink.control = logs.at(id).control.get();
      joins.push_back({join->view, source.control.get(), source.delta_begin});
      bound.push_back(std::move(*join));
    }
  }
  TailEnd end{.rounds = joins.empty() ? 0 : backend.launch(LongTail{joins}).logged};
  backend.poll();
  for (const auto& [id, log] : logs) {
    const Status status = database.relation(id).sink().settle(backend.to_host(log.control.get(), 1)[0], false);
    if (status.code == Status::Code::NeedsMemory) end.status = status;
  }
  return end;
}

}  // namespace xlog
