// The physical plan, from rules, statistics and a cost model alone.
#include <algorithm>
#include <cmath>
#include <random>

#include "planner/plan/body_shape.hpp"
#include "planner/plan/physical_plan.hpp"
#include "planner/plan/wrapping.hpp"
#include "planner/rewrite/compile.hpp"
#include "tests/support/catch.hpp"

namespace xlog {
namespace {

const std::string edges = ".decl e(x: number, y: number) .input e .decl p(x: number, y: number) .output p\n";
const std::string paths = edges + "p(x, y) :- e(x, y). p(x, z) :- p(x, y), e(y, z).";

// The last SCC of a program whose columns all lie within the same bounds.
struct Planned {
  Planned(const std::string& text, Value nodes) : program(compile_text(text).program), scc(sccs_of(program).back()) {
    for (const RelationId id : members_of(scc.stratum))
      scc.bounds[id] = RowBounds(program.relations[id].arity(), {0, nodes - 1});
  }

  SccPlan plan(const CostModel& model, std::optional<ClosureProfile> graph = {}, bool can_partition = false) const {
    const SccStatistics statistics{[](RelationId) { return 0; }, [&](const Closure&) { return graph; },
                                   [&] { return can_partition; }};
    return plan_scc(program, scc, statistics, model);
  }

  QueryPlan plan_rule(std::uint64_t rows, Value nodes, const CostModel& model = {}) const {
    const RuleQuery rule = rule_query(program, scc.rules.back());
    const Cardinality cardinality(static_cast<double>(rows), RowBounds(2, {0, nodes - 1}), nullptr);
    return plan_query(rule.query, {{rule.inputs.size(), InputProfile{&cardinality, rows}}, nullptr, 1U << 30}, model);
  }

  Program program;
  Scc scc;
};

ClosureProfile graph_reaching(double reached, std::uint64_t available_bytes = 1U << 30) {
  return {.sources = 10'000, .states = 10'000, .available_bytes = available_bytes, .reaches = [reached](double share) {
            return reached >= share;
          }};
}

}  // namespace

TEST_CASE("a closure takes bits only where its sources reach enough, and the bits have room") {
  const Planned closure(paths, 10'000);
  const auto operators = [&](const ClosureProfile& graph, bool can_partition = false) {
    return closure.plan({}, graph, can_partition).closure.value().operators;
  };
  CHECK(operators(graph_reaching(0.5)) == std::vector{Operator::BitClosure});
  CHECK(operators(graph_reaching(0.001)) == std::vector{Operator::SearchClosure});
  CHECK(operators(graph_reaching(0.5, 1 << 20)) == std::vector{Operator::SearchClosure});
  CHECK(operators(graph_reaching(0.5, 1 << 20), true) == std::vector{Operator::BitClosure});
  CHECK(closure.plan({}, graph_reaching(0.5, 1 << 20), true).closure.value().excess > 10);
  CHECK_FALSE(closure.plan({}).closure);
}

TEST_CASE("a guard gives a closure on bits the search as its fallback") {
  const Planned guarded(edges + "p(x, y) :- e(x, y). p(x, z) :- p(x, y), e(y, z), x != z.", 10'000);
  CHECK(guarded.plan({}, graph_reaching(0.5)).closure.value().operators ==
        std::vector{Operator::BitClosure, Operator::SearchClosure});
}

TEST_CASE("a recursion that closes triangles in a dense graph runs in rounds") {
  const auto is_closure = [](const std::string& filter, std::uint64_t steps) {
    ClosureProfile graph = graph_reaching(0.5);
    graph.steps = steps;
    const Planned rules(edges + "p(x, y) :- e(x, y), x < 9. p(x, z) :- p(x, y), e(y, z), " + filter + ".", 10'000);
    return rules.plan({}, graph).closure.has_value();
  };
  CHECK_FALSE(is_closure("e(x, z)", 200'000));
  CHECK(is_closure("e(x, z)", 20'000));
  CHECK(is_closure("!e(x, z)", 200'000));
}

TEST_CASE("rows are only listed where the data let one rule match, and give it each row once") {
  const Planned rules(
      edges + ".decl one(x: number) .input one  p(x, 0) :- e(x, 7).  p(x, y) :- e(x, y), one(_k), _k > x.", 10);
  const auto is_listed = [&](Value highest, std::uint64_t rows) {
    const RowBounds pairs(2, {from_signed(0), from_signed(0) + highest});
    const RowBounds single(1, pairs[0]);
    const SccStatistics statistics{.rows = [&](RelationId id) { return id == rules.scc.first() ? 0 : rows; },
                                   .bounds = [&](RelationId id) -> const RowBounds& {
                                     return rules.program.relations[id].arity() == 2 ? pairs : single;
                                   }};
    return plan_scc(rules.program, rules.scc, statistics, {}).members[0].sink.distinct;
  };
  CHECK(is_listed(6, 1));
  CHECK_FALSE(is_listed(7, 1));
  CHECK_FALSE(is_listed(6, 2));
}

TEST_CASE("the cost model says when a set starts as a bit matrix") {
  const Planned recursion(paths, 5000);
  CHECK(recursion.plan({}).members[0].sink.forms[0] == Operator::SparseDelta);
  CHECK(recursion.plan({}).members[0].sink.may_become(Operator::DenseDelta));
  CHECK(recursion.plan(CostModel::for_gpu()).members[0].sink.forms[0] == Operator::DenseDelta);
  CHECK_FALSE(Planned(paths, Value{1} << 40).plan({}).members[0].sink.may_become(Operator::DenseDelta));
}

TEST_CASE("a delta's query excludes the rows that its other atoms have lost") {
  const SccPlan plan = Planned(edges + "p(x, y) :- e(x, y). p(x, a) <= p(x, b) :- (a band b) = a.", 100).plan({});
  const MemberPlan& member = plan.members[0];
  CHECK(member.sink.merge == MergeRule::Subsumption);
  CHECK_FALSE(member.sink.may_become(Operator::DenseDelta));
  REQUIRE(member.erasers.size() == 1);
  const Query query = member.erasers[0].delta_query(0);
  REQUIRE(query.negations.size() == 1);
  CHECK(query.negations[0].terms == query.atoms[1].terms);
}

TEST_CASE("a triangle streams its last level only where its ranges are long") {
  const Planned triangle(edges + "p(x, y) :- e(x, y), e(y, z), e(x, z).", 1000);
  const QueryPlan dense = triangle.plan_rule(100'000, 1000);
  REQUIRE(dense.streamed);
  CHECK(plan_streams(dense.query, dense.order, *dense.streamed, {}, 3).yield == StreamPlan::Yield::Counts);
  CHECK_FALSE(triangle.plan_rule(100, 30).streamed);
  CHECK(triangle.plan_rule(100, 30, {.joins = {.pairwise = true}}).op == Operator::Pairwise);
}

TEST_CASE("a labelled triangle intersects its keys first and stores no paths, whatever a skewed sample suggests") {
  const std::string rule = GENERATE("t(count(a)) :- w(a, b, p), w(b, c, q), w(a, c, s), p < q, q < s.",
                                    "t(count(a)) :- w(a, b, p), w(b, c, q), w(a, c, s), p + q + s > 250.",
                                    "t(sum(q)) :- w(a, b, _p), w(b, c, q), w(a, c, _s).");
  const Value labels = GENERATE(50, 10'000);
  const Planned triangle(".decl w(x: number, y: number, l: number) .input w .decl t(n: number) .output t " + rule, 1);
  const RuleQuery whole = rule_query(triangle.program, triangle.scc.rules.back());
  constexpr std::uint64_t rows = 1 << 24;
  constexpr Value nodes = 1 << 20;
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(rule, labels, seed);
    const Cardinality cardinality(rows, {{0, nodes}, {0, nodes}, {0, labels}}, [&] {
      std::mt19937_64 random(seed);
      const auto node = [&] { return static_cast<Value>(std::pow(static_cast<double>(random() % 1024) / 32, 4)); };
      std::vector<Value> sample;
      for (int i = 0; i < 512; ++i) sample.insert(sample.end(), {node(), node(), random() % labels});
      return sample;
    });
    const QueryPlan plan = plan_query(
        whole.query, {{whole.inputs.size(), InputProfile{&cardinality, rows}}, nullptr, std::uint64_t{1} << 34}, {});
    CHECK((plan.rewrite ? body_shape(plan.rewrite->rest).cyclic && !plan.rewrite->rest.summaries.empty()
                        : plan.order.at(1).atoms.size() == 2));
  }
}

TEST_CASE("an atom that only has to hold some other value comes last") {
  const QueryPlan plan = Planned(edges + "p(x, y) :- e(z, _), e(x, y), z != x.", 1000).plan_rule(100'000, 1000);
  REQUIRE(plan.order.size() == 2);
  CHECK(plan.order[1].atoms == std::vector<std::size_t>{0});
  CHECK(plan.join.deciding_levels == 1);
}

TEST_CASE("a chain is split where a variable is done with, once there is work enough") {
  const Planned chain(edges + "p(x, w) :- e(x, y), e(y, z), e(z, w).", 1000);
  const QueryPlan large = chain.plan_rule(100'000, 1000);
  REQUIRE(large.split);
  CHECK(large.kept.size() == 2);
  CHECK_FALSE(chain.plan_rule(10, 1000).split);
}

TEST_CASE("a recursive minimum may wrap only if its steps can add up to that") {
  const auto wraps = [](Value most_weight) {
    const Planned distances(edges + "p(0, 0). p(y, min(d + w)) :- p(x, d), e(x, w), e(x, y).", 1);
    Scc scc = distances.scc;
    const RowBounds inputs{{from_signed(0), from_signed(1000)}, {from_signed(0), from_signed(0) + most_weight}};
    const RowBounds facts(2, {from_signed(0), from_signed(0)});
    scc.bounds.begin()->second = {inputs[1], Bounds::all()};
    return may_wrap(distances.program, scc,
                    {[&](std::size_t id) -> const RowBounds& { return scc.has(id) ? facts : inputs; }});
  };
  CHECK_FALSE(wraps(1'000'000));
  CHECK(wraps(INT64_MAX));
}

}  // namespace xlog
