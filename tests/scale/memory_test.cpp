// Programs whose rows do not fit the device's memory still give the right answers, and stay inside it.
#include <fmt/format.h>

#include "parser/error.hpp"
#include "tests/scale/programs.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/pretend_gpu.hpp"

namespace xlog::test {
namespace {

// On the GPU where the tests run on one.
Outcome run_on_device(const std::string& program, const Relations& inputs, std::uint64_t memory) {
  PretendGpu pretend;
  Accelerator* device = accelerator() != nullptr ? accelerator() : &pretend;
  Outcome outcome = run(program, inputs, {.backend = BackendChoice::Gpu, .memory = memory, .accelerator = device});
  CHECK(outcome.statistics.peak_device_bytes <= memory);
  return outcome;
}

// Its bit matrix takes 2 MB.
constexpr std::uint64_t chain_nodes = 4000;
constexpr std::uint64_t chain_memory = 3 * megabytes / 2;

}  // namespace

TEST_CASE("a closure that is only counted keeps none of its slices") {
  const std::string step = GENERATE("path(x, y), edge(y, z)", "edge(x, y), path(y, z)", "path(x, y), path(y, z)");
  const std::string program = edge_input("edge") + ".decl path(x: number, y: number) .printsize path\n" +
                              "path(x, y) :- edge(x, y). path(x, z) :- " + step + ".";
  const Outcome outcome = run_on_device(program, {{"edge", long_chain(chain_nodes)}}, chain_memory);
  CHECK(outcome.sizes.at("path") == pairs_of(chain_nodes));
  CHECK(pieces_of(outcome, "path", "slices") > 1);
  CHECK(outcome.statistics.parked_bytes < chain_memory / 8);
}

// Each node of a cycle hands its value on, so every iteration has the same total.
std::string rotation(int iterations, const std::string& asked) {
  return edge_input("edge") +
         fmt::format(R"(.decl value(i: number, x: number, v: number) .decl total(n: number) .output total
      value(0, x, x % 2) :- edge(x, _).
      value(i + 1, y, sum(v)) :- value(i, x, v), edge(x, y), i < {}.
      total(sum(v)) :- value({}, _, v).)",
                     iterations, asked);
}

Relations cycle_of(std::uint64_t nodes) {
  Rows edges = long_chain(nodes);
  edges.push_back(pair_row(nodes - 1, 0));
  return {{"edge", edges}};
}

TEST_CASE("the memory of a loop does not grow with its iterations") {
  const Outcome few = run_on_device(rotation(5, "5"), cycle_of(2000), 16 * megabytes);
  const Outcome many = run_on_device(rotation(200, "200"), cycle_of(2000), 16 * megabytes);
  CHECK(many.outputs.at("total") == single(1000));
  CHECK(many.statistics.peak_device_bytes <= few.statistics.peak_device_bytes * 11 / 10);
  CHECK(many.statistics.parked_bytes == 0);
}

TEST_CASE("a loop looks up the rows of each iteration in an index") {
  Rows events;
  for (std::uint64_t row = 0; row < 20'000; ++row) events.push_back(pair_row(row, row % 100));
  const Outcome outcome =
      run(edge_input("event") + R"(.decl seen(i: number, n: number) .decl total(n: number) .output total
      seen(0, 0).
      seen(i + 1, sum(n)) :- seen(i, n), i < 100.
      seen(i + 1, sum(1)) :- seen(i, _), event(_, i).
      total(n) :- seen(100, n).)",
          {{"event", events}}, {.profile = true});
  CHECK(outcome.outputs.at("total") == single(20'000));
  CHECK(std::ranges::any_of(outcome.statistics.memory, [](const MemoryStatistics& held) {
    return held.relation == "event" && held.index.starts_with("(to");
  }));
}

TEST_CASE("a history that outgrows the device waits in host memory") {
  const Outcome outcome = run_on_device(rotation(199, "_"), cycle_of(2000), megabytes);
  CHECK(outcome.outputs.at("total") == single(200'000));
  CHECK(outcome.statistics.parked_bytes > megabytes);
}

TEST_CASE("an iteration that does not fit the device is divided") {
  const Outcome outcome = run_on_device(
      edge_input("edge") + R"(.decl pair(i: number, x: number, y: number) .decl total(n: number) .output total
      pair(0, x, y) :- edge(x, _), edge(y, _).
      pair(i + 1, x, z) :- pair(i, x, y), edge(y, z), !pair(i, z, -1), i < 2.
      .decl near(i: number, x: number, y: number, n: number)
      near(i, x, y, count(y)) :- pair(i, x, y).
      pair(i + 1, -1, -1) :- near(i, _, _, n), n > 1.
      total(sum(n)) :- near(2, _, _, n).)",
      cycle_of(500), megabytes);
  CHECK(outcome.outputs.at("total") == single(250'000));
  CHECK(pieces_of(outcome, "near@now", "slices") > 3);
}

TEST_CASE("a growing sum that does not fit the device finishes on the CPU") {
  const Outcome outcome = run_on_device(edge_input("edge") + R"(.decl reach(x: number, y: number) .printsize reach
      .decl votes(x: number, y: number, n: number)
      reach(x, x) :- edge(x, _).
      votes(x, z, count(y)) :- reach(x, y), edge(y, z).
      reach(x, z) :- votes(x, z, n), n > 0.)",
                                        cycle_of(300), megabytes);
  CHECK(outcome.sizes.at("reach") == 90'000);
  CHECK(pieces_of(outcome, "reach", "cpu") == 1);
}

TEST_CASE("a reader keeps its indexes while its stream's slices leave the device", "[heavy]") {
  // Both read `edge`. Node 0 reaches more than the memory holds, so its slice finishes on the CPU.
  constexpr std::uint64_t nodes = 9000;
  Rows edges;
  for (std::uint64_t node = 1; node < nodes; ++node) edges.push_back(pair_row(node / 8, node));
  const std::string program = edge_input("edge") + R"(
    .decl far(x: number, y: number, a: number, b: number, depth: number)
    far(x, x, a, b, 0) :- edge(x, 1), a = range(0, 4), b = range(0, 4).
    far(x, z, b, a, min(d + 1)) :- far(x, y, a, b, d), edge(y, z).
    .decl total(n: number) .output total
    total(count(y)) :- far(_, y, a, b, _), edge(y, _), a = b.)";
  const Outcome outcome = run_on_device(program, {{"edge", edges}}, megabytes);
  CHECK(outcome.outputs.at("total") == single(4 * (nodes - 1)));
  CHECK(pieces_of(outcome, "far", "stream") > 0);
  CHECK(pieces_of(outcome, "far", "cpu") > 0);
}

TEST_CASE("slices stream into their only reader, and wait in host memory for two", "[heavy]") {
  const Relations inputs = {{"edge", long_chain(chain_nodes)}};
  const std::string one = closure_program + R"(.decl further(n: number) .output further
                                               further(count(x)) :- path(x, y), edge(y, _).)";
  const Outcome streamed = run_on_device(one, inputs, chain_memory);
  CHECK(streamed.outputs.at("further") == single(pairs_of(chain_nodes - 1)));
  CHECK(streamed.sizes.at("path") == pairs_of(chain_nodes));
  CHECK(pieces_of(streamed, "path", "stream") > 1);
  CHECK(streamed.statistics.parked_bytes < chain_memory / 8);

  const std::string two = one + ".decl before(x: number) .output before before(x) :- path(x, 3).";
  const Outcome spilled = run_on_device(two, inputs, chain_memory);
  CHECK(spilled.outputs.at("further") == streamed.outputs.at("further"));
  CHECK(spilled.outputs.at("before") == numbers_below(3));
  // As bits, where its rows would take 64 MB.
  CHECK(spilled.statistics.parked_bytes > chain_memory);
  CHECK(spilled.statistics.parked_bytes < 8 * megabytes);
}

TEST_CASE("rows that fit nowhere are made again as they are written, in order") {
  const std::string program = R"(.decl node(x: number) .input node
    .decl pair(x: number, y: number) .output pair
    pair(x * 1000003 + y % 7, y) :- node(x), node(y).)";
  const Relations inputs = {{"node", numbers_below(400)}};
  const Outcome outcome = run(program, inputs, {.backend = BackendChoice::Cpu, .memory = megabytes});
  CHECK((outcome.outputs == run(program, inputs).outputs));
  CHECK(outcome.outputs.at("pair").size() == 160'000);
  CHECK(outcome.statistics.parked_bytes == 0);
  CHECK(pieces_of(outcome, "pair", "stream") > 1);
}

TEST_CASE("a recursion that carries no column runs in parts") {
  constexpr std::uint64_t strands = 40;
  constexpr std::uint64_t length = 100;
  const Outcome outcome =
      run_on_device(generation_program, {{"edge", strands_from_root(strands, length)}}, 2 * megabytes);
  CHECK(outcome.sizes.at("same") == length * strands * (strands - 1));
  CHECK(pieces_of(outcome, "same", "parts") > 1);
  CHECK(pieces_of(outcome, "same", "cpu") == 0);
}

TEST_CASE("a recursion over scattered ids runs in hashed parts") {
  constexpr std::uint64_t roots = 400;
  constexpr std::uint64_t strands = 15;
  constexpr std::uint64_t length = 3;
  // Squares modulo a prime have no order, and these have no repeats.
  const auto id = [](std::uint64_t node) { return (node + 1000) * (node + 1000) * 7919 % 1'000'003; };
  Rows edges;
  for (std::uint64_t root = 0; root < roots * 64; root += 64) {
    for (std::uint64_t node = 1; node <= strands * length; ++node)
      edges.push_back(pair_row(id(root + (node <= strands ? 0 : node - strands)), id(root + node)));
  }
  const Outcome outcome = run_on_device(generation_program, {{"edge", edges}}, 3 * megabytes);
  CHECK(outcome.sizes.at("same") == roots * length * strands * (strands - 1));
  CHECK(pieces_of(outcome, "same", "hashed-parts") > 1);
  CHECK(pieces_of(outcome, "same", "cpu") == 0);
}

TEST_CASE("hashed parts give way to ranges once their rows would take less room as bits", "[heavy]") {
  constexpr std::uint64_t strands = 400;
  constexpr std::uint64_t length = 6;
  const auto id = [](std::uint64_t node) { return node * node * 7919 % 1'000'003; };
  Rows edges;
  for (std::uint64_t node = 1; node <= strands * length; ++node)
    edges.push_back(pair_row(id(node <= strands ? 0 : node - strands), id(node)));
  // Lone edges derive nothing, but make the matrix too large to try at once.
  for (std::uint64_t node = 3000; node < 9600; node += 2) edges.push_back(pair_row(id(node), id(node + 1)));
  RunOptions on_host = {.backend = BackendChoice::Cpu, .memory = 2 * megabytes};
  on_host.host_memory = 16'384 * megabytes;
  const Outcome outcome = run(generation_program, {{"edge", edges}}, on_host);
  CHECK(outcome.sizes.at("same") == length * strands * (strands - 1));
  CHECK(pieces_of(outcome, "same", "hashed-parts") > 1);
  CHECK(pieces_of(outcome, "same", "parts") > 1);

  // A device has the CPU to turn to, and may do so from any part.
  CHECK(run_on_device(generation_program, {{"edge", edges}}, 2 * megabytes).sizes == outcome.sizes);
}

TEST_CASE("a member that only passes rows on is derived after its recursion") {
  const std::string program = edge_input("edge") + R"(
    .decl reached(x: number) .printsize reached
    .decl both(x: number, y: number, z: number) .printsize both
    reached(0).
    both(x, y, x * 1000003 + y) :- reached(x), reached(y).
    reached(z) :- both(y, y, _), edge(y, z).)";
  const Outcome outcome = run_on_device(program, {{"edge", long_chain(300)}}, 2 * megabytes);
  CHECK(outcome.sizes.at("reached") == 300);
  CHECK(outcome.sizes.at("both") == 90'000);
  CHECK(pieces_of(outcome, "both", "unfolded") == 1);
}

TEST_CASE("what cannot be divided finishes on the CPU, and later strata return to the GPU") {
  const std::string program = generation_program + R"(.limitsize same(n=1000000000)
    .decl first(y: number) .printsize first
    first(y) :- same(1, y).)";
  const Outcome outcome = run_on_device(program, {{"edge", strands_from_root(40, 100)}}, megabytes);
  CHECK(outcome.sizes.at("same") == 100 * 40 * 39);
  CHECK(outcome.sizes.at("first") == 39);
  CHECK(pieces_of(outcome, "same", "cpu") == 1);
  REQUIRE(outcome.warnings.size() == 1);
  CHECK_THAT(outcome.warnings[0], has_text("same") && has_text("CPU"));
  for (const RuleStatistics& rule : outcome.statistics.rules)
    CHECK(rule.backend == (rule.head == "same" ? "cpu" : "gpu"));
}

TEST_CASE("input that is larger than the GPU's memory is joined with itself in slices") {
  constexpr std::uint64_t nodes = 150'000;
  const std::string program = edge_input("edge") + R"(.decl walks(n: number) .output walks
                                                      walks(count(z)) :- edge(x, y), edge(y, z).)";
  const Outcome outcome = run_on_device(program, {{"edge", long_chain(nodes)}}, megabytes);
  CHECK(outcome.outputs.at("walks") == single(nodes - 2));
  CHECK(pieces_of(outcome, "", "load-on-cpu") == 1);
  CHECK(pieces_of(outcome, "walks", "partitioned-join") > 1);
}

TEST_CASE("a cyclic join of large relations does not store its pairwise joins") {
  constexpr std::uint64_t leaves = 60'000;
  Rows edges = {pair_row(1, 2), pair_row(2, 1)};
  for (std::uint64_t leaf = 3; leaf < leaves + 3; ++leaf)
    edges.insert(edges.end(), {pair_row(0, leaf), pair_row(leaf + leaves, 0)});
  const std::string program =
      edge_input("edge") + R"(.decl ring(a: number, b: number, c: number, d: number) .printsize ring
    ring(a, b, c, d) :- edge(a, b), edge(b, c), edge(c, d), edge(d, a).)";
  const Outcome outcome = run_on_device(program, {{"edge", edges}}, megabytes);
  CHECK(outcome.sizes.at("ring") == 2);
  // The hub alone has 3.6 billion paths of two edges.
  CHECK(outcome.statistics.parked_bytes < 16 * megabytes);
}

TEST_CASE("finished relations leave the device to make room") {
  std::string program = ".decl node(x: number) .input node\n";
  for (const char name : std::string_view("abcdef")) {
    program += fmt::format(".decl {0}(x: number, y: number) .output {0} {0}(x, y) :- node(x), node(y), x + y != {1}.\n",
                           name, 1000 * name);
  }
  const Outcome outcome = run_on_device(program, {{"node", numbers_below(250)}}, 2 * megabytes);
  for (const auto& [name, rows] : outcome.outputs) CHECK(rows.size() == 62'500);
  CHECK(outcome.outputs.size() == 6);
  CHECK(outcome.statistics.parked_bytes >= 500'000);
}

TEST_CASE("a stream that no rule has to read is still counted and checked") {
  const std::string program = edge_input("edge") + R"(
    .decl none(x: number) .input none
    .decl ratio(x: number, q: number) .printsize ratio
    ratio(x, 100 / (y - DIVISOR)) :- edge(x, y).
    .decl unused(x: number) .output unused
    unused(x) :- ratio(x, q), none(q).)";
  const auto with_zero_at = [&](const std::string& node) {
    std::string text = program;
    return run(text.replace(text.find("DIVISOR"), 7, node), {{"edge", long_chain(50)}}, {.tuning = {.parts = 3}});
  };
  CHECK(with_zero_at("70").sizes.at("ratio") == 49);
  CHECK_THROWS_WITH(with_zero_at("40"), has_text("division by zero"));
}

TEST_CASE("on the CPU, nothing is held beyond the memory limit unless the host's limit grants it") {
  const Relations inputs = {{"edge", strands_from_root(40, 100)}};
  RunOptions options = {.backend = BackendChoice::Cpu, .memory = megabytes};
  CHECK_THROWS_AS(run(generation_program, inputs, options), LimitError);
  options.host_memory = 16'384 * megabytes;
  CHECK(run(generation_program, inputs, options).sizes.at("same") == 100 * 40 * 39);
}

}  // namespace xlog::test
