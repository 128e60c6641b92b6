// What only several ranks do. These run only under mpirun.
#include <cstdlib>

#include "engine/backend/kernels/partition_kernels.hpp"
#include "engine/partition/cluster/cluster.hpp"
#include "parser/error.hpp"
#include "tests/scale/programs.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/pretend_gpu.hpp"

namespace xlog::test {
namespace {

Cluster& ranks() {
  REQUIRE(cluster() != nullptr);
  return *cluster();
}

std::uint64_t sent_bytes(const Outcome& outcome) {
  std::uint64_t bytes = 0;
  for (const RankStatistics& rank : outcome.statistics.ranks) bytes += rank.sent_bytes;
  return bytes;
}

// Counts what is sent from here on.
Outcome run_counting(const std::string& program, const Relations& inputs, const RunOptions& options = {}) {
  ranks().take_traffic();
  return run(program, inputs, options);
}

}  // namespace

TEST_CASE("a carried column divides a closure with no exchange", "[ranks]") {
  const Outcome outcome = run_counting(closure_program, {{"edge", long_chain(3000)}});
  CHECK(outcome.sizes.at("path") == pairs_of(3000));
  CHECK(outcome.statistics.ranks.size() == ranks().size());
  CHECK(pieces_of(outcome, "path", "ranks-apart") == 1);
  CHECK(sent_bytes(outcome) < 2000);
}

TEST_CASE("other recursions exchange each new row at most once from each rank", "[ranks]") {
  constexpr std::uint64_t rows = std::uint64_t{20} * 40 * 39;
  PretendGpu pretend;
  // The second passes its messages through host memory.
  const RunOptions options =
      GENERATE_REF(RunOptions{}, RunOptions{.backend = BackendChoice::Gpu, .accelerator = &pretend});
  const Outcome outcome = run_counting(generation_program, {{"edge", strands_from_root(40, 20)}}, options);
  CHECK(outcome.sizes.at("same") == rows);
  CHECK(pieces_of(outcome, "same", "ranks-exchange") >= 20);
  CHECK(sent_bytes(outcome) > rows / 64);
  CHECK(sent_bytes(outcome) < 8 * rows);
}

TEST_CASE("the ranks share each iteration of a loop, and its history", "[ranks]") {
  const Outcome outcome = run(edge_input("edge") + R"(.decl value(i: number, x: number, v: number) .printsize value
      .decl total(n: number) .output total
      value(0, x, 1) :- edge(x, _).
      value(i + 1, y, sum(v)) :- value(i, x, v), edge(x, y), i < 9.
      total(sum(v)) :- value(i, x, v), value(i, x + 1, _).)",
                              {{"edge", long_chain(1001)}});
  CHECK(outcome.sizes.at("value") == 1000 + 9 * 1001 - 45);
  CHECK(outcome.outputs.at("total") == single(outcome.sizes.at("value") - 10));
  CHECK(pieces_of(outcome, "value@now", "ranks-apart") + pieces_of(outcome, "value@now", "ranks-exchange") == 10);
}

TEST_CASE("the work of a hub is shared", "[ranks]") {
  constexpr std::uint64_t spokes = 1000;
  Rows edges;
  for (std::uint64_t node = 1; node <= spokes; ++node) edges.push_back(pair_row(0, node));
  const Outcome outcome = run(generation_program, {{"edge", edges}});
  CHECK(outcome.sizes.at("same") == spokes * (spokes - 1));
  const Outcome counted = run(edge_input("edge") + R"(.decl fan(x: number, n: number) .output fan
                                                      fan(x, count(z)) :- edge(x, y), edge(x, z), y < z.)",
                              {{"edge", edges}});
  CHECK(counted.outputs.at("fan") == Rows{pair_row(0, pairs_of(spokes))});
  CHECK(pieces_of(counted, "fan", "heavy-keys") == 1);
}

TEST_CASE("carried keys are dealt by their work", "[ranks]") {
  // All the sources that reach far fall to the first rank in the usual partitioning. The others reach one node.
  constexpr std::uint64_t length = 300;
  const Partitioner usual{ranks().size()};
  Rows edges = long_chain(length);
  Rows starts;
  std::uint64_t heavy = 0;
  for (std::uint64_t source = 0; source < 6 * ranks().size(); ++source) {
    const bool far = usual.partition_of(from_signed(static_cast<std::int64_t>(source))) == 0;
    starts.push_back(pair_row(source, far ? 0 : length + 5));
    heavy += far ? 1 : 0;
  }
  const Outcome outcome = run(edge_input("edge") + edge_input("start") + R"(
    .decl reach(s: number, y: number) .printsize reach
    reach(s, y) :- start(s, y).
    reach(s, z) :- reach(s, y), edge(y, z).
    .decl left(s: number) .printsize left
    left(s) :- start(s, _), reach(s, 7).)",
                              {{"edge", edges}, {"start", starts}});
  CHECK(pieces_of(outcome, "reach", "dealt-by-work") == 1);
  CHECK(outcome.sizes.at("reach") == heavy * (length - 1) + starts.size());
  CHECK(outcome.sizes.at("left") == heavy);
}

TEST_CASE("a copied relation that grows large is partitioned instead", "[ranks]") {
  const std::string program = edge_input("edge") + R"(
    .decl odd(x: number, y: number) .printsize odd
    odd(x, y) :- edge(x, y).
    odd(x, w) :- odd(x, y), edge(y, z), odd(z, w).)";
  const Outcome outcome = run(program, {{"edge", long_chain(40)}}, {.tuning = {.parts = 20}});
  CHECK(outcome.sizes.at("odd") == 20 * 20);
  CHECK(pieces_of(outcome, "odd", "uncopied") == 1);
}

TEST_CASE("a long thin recursion stops exchanging, and ends on every rank", "[ranks]") {
  const Outcome outcome = run(".decl n(x: number) .printsize n n(0). n(x + 1) :- n(x), x < 3000.");
  CHECK(outcome.sizes.at("n") == 3001);
  CHECK(pieces_of(outcome, "n", "ranks-exchange") < 1000);
  CHECK(pieces_of(outcome, "n", "every-rank") == 1);
}

TEST_CASE("an error on one rank stops the others in the middle of their work", "[ranks]") {
  const auto work = [] {
    if (ranks().rank() == 1) throw ProgramError("error: only here");
    while (!ranks().alarmed()) std::this_thread::yield();
    ranks().check();
  };
  CHECK_THROWS_WITH(ranks().together(work), "error: only here");
  CHECK(ranks().sum(1) == ranks().size());
}

TEST_CASE("a message may pass 2 GiB", "[ranks][heavy]") {
  constexpr std::uint64_t words = (std::uint64_t{1} << 28) + 1000;
  constexpr std::uint64_t step = 1'000'003;
  const std::size_t rank = ranks().rank();
  // Pages that are only read take no memory.
  const std::unique_ptr<Value, decltype(&std::free)> block(static_cast<Value*>(std::calloc(words, sizeof(Value))),
                                                           std::free);
  REQUIRE(block != nullptr);
  for (std::uint64_t back = 1; back <= words && rank == 1; back += step) block.get()[words - back] = back;
  const Transport::Message message{1 - rank, block.get(), words * sizeof(Value)};
  ranks().transfer({&message, rank == 1 ? 1U : 0U}, {&message, rank == 0 ? 1U : 0U});
  for (std::uint64_t back = 1; back <= words && rank == 0; back += step) REQUIRE(block.get()[words - back] == back);
}

}  // namespace xlog::test
