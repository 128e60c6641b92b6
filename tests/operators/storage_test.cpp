// Relations, sinks and tables on the backend under test, without a program.
#include <random>
#include <set>

#include "engine/backend/accelerator.hpp"
#include "engine/base/dictionary.hpp"
#include "engine/cpu/cpu_backend.hpp"
#include "engine/operators/query_runner.hpp"
#include "engine/storage/key_walk.hpp"
#include "engine/storage/leaders.hpp"
#include "engine/storage/relation.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/run.hpp"

namespace xlog::test {
namespace {

using Pairs = std::set<std::pair<Value, Value>>;

struct Store {
  Table table(const Pairs& pairs) const {
    std::vector<Value> values;
    for (const auto& [first, second] : pairs) values.insert(values.end(), {first, second});
    const StagedTable staged = stage(*backend, HostTable::from_rows(2, pairs.size(), values));
    return pack(*backend, {&staged, 1}, 2);
  }

  Pairs pairs(const std::vector<Table>& tables) const {
    Pairs found;
    for (const Table& part : tables) {
      const HostTable rows = unpack(*backend, part);
      for (std::uint64_t row = 0; row < rows.rows; ++row) found.emplace(rows.columns[0][row], rows.columns[1][row]);
    }
    return found;
  }
  Pairs pairs(const IndexedRows& rows) const { return pairs(rows.rows().tables(*backend)); }

  void open(Bounds bounds, MergeRule merge, std::vector<Aggregate> aggregates = {}) {
    plan = {merge, {}, std::move(aggregates), {Kind::Unsigned, Kind::Unsigned}, true};
    set_bounds(plan, {bounds, bounds}, backend->model());
    relation = std::make_unique<StoredRelation>(*backend, plan.bounds, no_rows());
    relation->open(plan, true, {});
  }

  void insert(IndexedRows& rows) { CHECK(insert_rows(context, rows, plan, relation->sink()).done()); }
  void insert(const Pairs& added) {
    const Table rows = table(added);
    IndexedRows indexed(*backend, rows.layout->bounds(), std::make_shared<TableRows>(rows));
    insert(indexed);
  }

  // What a join finds through an index on the second column.
  Pairs searched() const {
    Pairs found = pairs({relation->index({{1, 0}})[0].table()});
    for (const auto& row : pairs(relation->erased())) found.erase(row);
    return found;
  }

  EvaluationOptions options{.tuning = {.checks_order = true}};
  std::unique_ptr<Backend> backend =
      accelerator() != nullptr ? accelerator()->open(options) : make_cpu_backend(options);
  Dictionary dictionary{Schema{}};
  Context context{*backend, dictionary};
  SinkPlan plan;
  std::unique_ptr<StoredRelation> relation;
};

}  // namespace

TEST_CASE("rows are new, then recent, then stable", "[storage]") {
  Store store;
  store.open({0, GENERATE(Value{9}, Value{1} << 20, ~Value{0})}, MergeRule::Set);
  store.insert({{1, 2}, {3, 4}});
  CHECK(store.relation->size() == 0);
  CHECK(store.relation->publish().rows == 2);
  store.insert({{3, 4}, {5, 6}});
  store.relation->publish();
  CHECK(store.pairs(store.relation->recent()) == Pairs{{5, 6}});
  store.relation->publish();
  CHECK(store.relation->recent().size() == 0);
  store.relation->close();
  CHECK(store.pairs(*store.relation) == Pairs{{1, 2}, {3, 4}, {5, 6}});
}

TEST_CASE("a better row replaces its group's, for scans and searches alike", "[storage]") {
  Store store;
  store.open({0, 999}, MergeRule::Extremum, {Aggregate::None, Aggregate::Min});
  std::mt19937_64 random(std::size_t{GENERATE(1U, 2U)});
  std::map<Value, Value> best;
  for (int round = 0; round < 60; ++round) {
    Pairs offered;
    for (int i = 0; i < (round == 0 ? 300 : 5); ++i) offered.emplace(random() % 200, random() % 1000);
    for (const auto& [group, value] : offered)
      best[group] = std::min(best.try_emplace(group, value).first->second, value);
    store.insert(offered);
    store.relation->publish();
    REQUIRE(store.relation->size() == best.size());
    REQUIRE(store.searched() == Pairs(best.begin(), best.end()));
  }
  store.relation->close();
  CHECK(store.pairs(*store.relation) == Pairs(best.begin(), best.end()));
}

TEST_CASE("an erased row stays away, also after the layout has widened", "[storage]") {
  Store store;
  store.open({0, 7}, MergeRule::Subsumption);
  store.insert({{1, 2}, {3, 4}, {5, 6}});
  store.relation->publish();
  CHECK(store.searched().size() == 3);
  store.relation->erase(store.table({{3, 4}}));
  CHECK(store.pairs(store.relation->recent()) == Pairs{{1, 2}, {5, 6}});
  CHECK(store.searched() == Pairs{{1, 2}, {5, 6}});

  constexpr Value far = Value{1} << 50;
  set_bounds(store.plan, RowBounds(2, {0, far}), store.backend->model());
  store.relation->widen(store.plan, [&](IndexedRows& rows) { store.insert(rows); });
  store.insert({{3, 4}, {1, 2}, {far, far}});
  CHECK(store.relation->publish().rows == 1);
  CHECK(store.searched() == Pairs{{1, 2}, {5, 6}, {far, far}});
}

TEST_CASE("a sort orders rows of any width and removes repeats", "[storage]") {
  const Store store;
  const int bits = GENERATE(7, 30, 64);
  std::mt19937_64 random(bits);
  std::vector<Value> values(std::size_t{2} * GENERATE(20, 5000, 100'000));
  for (Value& value : values) value = random() >> (64 - bits) >> (random() % 4 == 0 ? bits / 2 : 0);
  Pairs expected;
  for (std::size_t at = 0; at < values.size(); at += 2) expected.emplace(values[at], values[at + 1]);
  const StagedTable staged = stage(*store.backend, HostTable::from_rows(2, values.size() / 2, values));
  const Index sorted(*store.backend, sort_owned(*store.backend, pack(*store.backend, {&staged, 1}, 2)));
  CHECK(sorted.table().count == expected.size());
  CHECK((store.pairs({sorted.table()}) == expected));
}

TEST_CASE("the least key with each set leads, and no other", "[storage]") {
  const Store store;
  const Value scale = GENERATE(Value{1}, Value{1} << 50);
  Pairs rows;
  Pairs leaders;
  Pairs leading;
  for (Value key = 0; key < 300; ++key) {
    leaders.emplace(key * scale, key % 7 * scale);
    for (Value member = 0; member < 100 + key % 7; ++member)
      (key < 7 ? leading : rows).emplace(key * scale, member * scale);
  }
  rows.insert(leading.begin(), leading.end());
  const Table all = store.table(rows);
  const bool is_bitmap = GENERATE(false, true) && scale == 1;
  const SharedLayout layout = make_layout(all.layout->bounds(), {}, is_bitmap);
  const Leaders found = find_leaders(*store.backend, sorted_copy(*store.backend, {&all, 1}, layout, is_bitmap), 1);
  CHECK((store.pairs({found.of_keys}) == leaders));
  CHECK((store.pairs({expand_bitmaps(*store.backend, found.sets)}) == leading));
}

TEST_CASE("a walk crosses a gap in its keys in few slices, however often it has had to narrow", "[storage]") {
  KeyWalk walk(Bounds::all(), 1);
  while (walk.narrow(0)) {
  }
  int slices = 0;
  for (; !walk.done() && slices < 1000; ++slices) walk.advance(0, 0);
  CHECK(slices <= 65);
}

}  // namespace xlog::test
