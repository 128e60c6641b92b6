// xlog against the oracle, and against itself.
#include <algorithm>
#include <array>

#include "tests/differential/cases.hpp"
#include "tests/differential/compare.hpp"
#include "tests/differential/seeds.hpp"
#include "tests/differential/shrink.hpp"
#include "tests/differential/variants.hpp"
#include "tests/oracle/forms.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/pretend_gpu.hpp"

namespace oracle {
namespace {

using xlog::test::RunOptions;

std::string shrunk_report(const Program& program, const RunOptions& route, Difference found) {
  const Program small = shrink(program, [&](const Program& candidate) {
    const Answer answer = evaluate(candidate, oracle_steps);
    const auto is_shown = [](const Relation& relation) { return relation.report != Report::Nothing; };
    const bool must_fault = is_error(answer.verdict) && std::ranges::all_of(candidate.relations, is_shown);
    if (answer.verdict != Verdict::Done && !must_fault) return false;
    const std::optional<Difference> again = difference(candidate, answer, route);
    if (!again || again->kind != found.kind) return false;
    found = *again;
    return true;
  });
  return describe(small) + found.text;
}

Complaint check(const Case& sample, const RunOptions& route) {
  const std::optional<Difference> found = difference(sample.program, sample.answer, route);
  return found ? describe(route) + "\n" + shrunk_report(sample.program, route, *found) : "";
}

template <class Items, class Check>
Complaint first_complaint(const Items& items, const Check& check_item) {
  for (const auto& item : items) {
    if (Complaint complaint = check_item(item); !complaint.empty()) return complaint;
  }
  return "";
}

Complaint check_every_route(Random& random, const Case& sample, std::uint64_t work) {
  return first_complaint(routes(random, work), [&](const RunOptions& route) { return check(sample, route); });
}

// Each route against one thread on the CPU.
Complaint compare_routes(const Program& program, const std::vector<RunOptions>& all) {
  const xlog::test::Outcome expected = run_on_xlog(program, {.backend = xlog::BackendChoice::Cpu, .threads = 1});
  return first_complaint(all, [&](const RunOptions& route) {
    const std::optional<Difference> found = difference(run_on_xlog(program, route), expected);
    return found ? describe(route) + "\n" + describe(program) + found->text : "";
  });
}

Complaint check_budgets(Random& random) {
  xlog::test::PretendGpu pretend;
  xlog::Accelerator* device = xlog::test::accelerator() != nullptr ? xlog::test::accelerator() : &pretend;
  std::vector<RunOptions> all{{}};
  for (const std::uint64_t memory : {std::uint64_t{0}, std::uint64_t{1} << 20, random.between(100'000, 4'000'000)})
    all.push_back({.backend = xlog::BackendChoice::Gpu, .memory = memory, .accelerator = device});
  return compare_routes(large_program(random), all);
}

Case case_without_fault(Random& random) {
  for (;;) {
    Case sample = random_case(random, Dialect::Whole);
    if (sample.answer.verdict == Verdict::Done) return sample;
  }
}

// The relations whose rules take a min or a max of records, in a head or in a body.
std::vector<std::size_t> takers_of_best_records(const Program& program) {
  std::vector<std::size_t> takers;
  for (const Rule& rule : program.rules) {
    bool takes = false;
    for_each_term(rule.heads, [&](const Term& term) { takes |= term.is_fold() && is_compound(term.type); });
    for_each_literal(rule.body, [&](const Literal& literal) {
      takes |= literal.form == Literal::Form::Aggregate && is_compound(literal.terms[0].type);
    });
    if (takes) takers.push_back(rule.heads[0].relation);
  }
  return takers;
}

// Few programs of the whole language find a best record, and fewer still in a recursion.
Case case_with_best_record(Random& random) {
  const bool recursive = random.percent(60);
  for (;;) {
    Program program = random_program(random, Dialect::Whole);
    std::vector<std::size_t> takers = takers_of_best_records(program);
    std::erase_if(takers, [&](std::size_t taker) { return recursive && !dependencies(program)[taker][taker]; });
    if (takers.empty()) continue;
    Answer answer = evaluate(program, oracle_steps);
    if (answer.verdict == Verdict::Done && !answer.relations[takers[0]].empty())
      return {std::move(program), std::move(answer)};
  }
}

// The oracle confirms that the change does to the results what `expected` says, and xlog must agree on both sides.
Complaint check_variant(const Case& original, const Program& variant, const Answer& expected) {
  const Answer answer = evaluate(variant, 20 * oracle_steps);
  if (answer.verdict != expected.verdict || answer.relations != expected.relations)
    return "the oracle itself gives other results for this variant:\n" + describe(variant);
  return check(original, {}) + check({variant, expected}, {});
}

}  // namespace

TEST_CASE("programs in the core language agree with the oracle", "[oracle][core]") {
  for_each_seed(1, [](Random& random) { return check_every_route(random, random_case(random, Dialect::Core), 1); });
}

TEST_CASE("programs in the whole language agree with the oracle", "[oracle][whole]") {
  for_each_seed(1, [](Random& random) { return check_every_route(random, random_case(random, Dialect::Whole), 1); });
}

TEST_CASE("the least and greatest records agree with the oracle", "[oracle][records]") {
  for_each_seed(4, [](Random& random) { return check_every_route(random, case_with_best_record(random), 1); });
}

TEST_CASE("patterns in graphs agree with the oracle", "[oracle][joins]") {
  for_each_seed(3,
                [](Random& random) { return check_every_route(random, graph_case(random, join_program, 1000), 40); });
}

TEST_CASE("closures agree with the oracle", "[oracle][closures]") {
  for_each_seed(3, [](Random& random) { return check_every_route(random, graph_case(random, closure_program), 40); });
}

TEST_CASE("other recursions over graphs agree with the oracle", "[oracle][recursions]") {
  for_each_seed(3, [](Random& random) { return check_every_route(random, graph_case(random, recursion_program), 40); });
}

TEST_CASE("rules that may store a part of their body agree with the oracle", "[oracle][loads]") {
  for_each_seed(4, [](Random& random) { return check_every_route(random, graph_case(random, load_program, 80), 40); });
}

TEST_CASE("recursions with an iteration column agree with the oracle", "[oracle][iterated]") {
  for_each_seed(
      3, [](Random& random) { return check_every_route(random, graph_case(random, iterated_program, 100), 40); });
}

TEST_CASE("growing counts and sums agree with the oracle", "[oracle][growing]") {
  for_each_seed(3,
                [](Random& random) { return check_every_route(random, graph_case(random, growing_program, 200), 40); });
}

TEST_CASE("counts and sums over acyclic data agree with the oracle", "[oracle][acyclic]") {
  for_each_seed(3,
                [](Random& random) { return check_every_route(random, graph_case(random, acyclic_program, 200), 40); });
}

TEST_CASE("counts of motifs agree with the oracle", "[oracle][motifs]") {
  for_each_seed(2,
                [](Random& random) { return check_every_route(random, graph_case(random, motif_program, 200), 40); });
}

TEST_CASE("a race of equal sets goes on after its query has become a rewrite", "[oracle][heavy]") {
  Random random(Random(12085).bits());
  CHECK(check_every_route(random, graph_case(random, motif_program, 200), 40).empty());
}

TEST_CASE("aggregates under inequalities and solved arithmetic agree with the oracle", "[oracle][orders]") {
  for_each_seed(2,
                [](Random& random) { return check_every_route(random, graph_case(random, order_program, 200), 40); });
}

TEST_CASE("best values and closures in disguise agree with the oracle", "[oracle][disguises]") {
  for_each_seed(
      2, [](Random& random) { return check_every_route(random, graph_case(random, disguised_program, 200), 40); });
}

TEST_CASE("routes agree with each other on graphs too large for the oracle", "[metamorphic][large][heavy]") {
  for_each_seed(20, [](Random& random) {
    return compare_routes(closure_program(random, random.between(400, 700)), routes(random, 20'000));
  });
}

TEST_CASE("thousands of rows give the same results under each model and under small budgets",
          "[metamorphic][budgets][heavy]") {
  for_each_seed(10, check_budgets);
}

TEST_CASE("slices end where only narrow ranges of wide keys fit", "[metamorphic][budgets][heavy]") {
  Random random(Random(554).bits());
  CHECK(check_budgets(random).empty());
}

TEST_CASE("each rule runs by an operator that explain names", "[metamorphic][explain][alone]") {
  for_each_seed(2, [](Random& random) {
    const Program program = random.percent(8) && !xlog::test::is_light() ? large_program(random)
                            : random.percent(40)
                                ? case_without_fault(random).program
                                : graph_case(random, random.one_of({join_program, closure_program, recursion_program,
                                                                    motif_program, order_program, disguised_program}))
                                      .program;
    std::vector<RunOptions> all = routes(random, 40);
    std::erase_if(all, [&](const RunOptions& route) { return route.tuning.parts != 0 || random.percent(60); });
    return first_complaint(all, [&](const RunOptions& route) {
      const std::string complaint = unexplained_operators(program, route);
      return complaint.empty() ? complaint : describe(route) + "\n" + complaint;
    });
  });
}

TEST_CASE("autoinc and ord give the same numbers on every route", "[metamorphic][numbering]") {
  for_each_seed(6, [](Random& random) {
    Program program = case_without_fault(random).program;
    add_numbering(random, program);
    return compare_routes(program, routes(random, 1));
  });
}

TEST_CASE("the order of rules, atoms and facts changes nothing", "[metamorphic][order]") {
  for_each_seed(2, [](Random& random) {
    const Case sample = random_case(random, Dialect::Whole);
    Program variant = sample.program;
    reorder(random, variant);
    return check_variant(sample, variant, sample.answer);
  });
}

TEST_CASE("hints change nothing", "[metamorphic][hints]") {
  for_each_seed(2, [](Random& random) {
    const Case sample = case_without_fault(random);
    Program variant = sample.program;
    add_hints(random, variant);
    return check_variant(sample, variant, sample.answer);
  });
}

TEST_CASE("strata that repeat others, or nearly, agree with the oracle", "[oracle][twins]") {
  for_each_seed(2, [](Random& random) {
    for (;;) {
      const auto generate = random.one_of({closure_program, recursion_program, order_program, disguised_program,
                                           iterated_program, growing_program, acyclic_program});
      Program program = random.percent(60) ? case_without_fault(random).program : graph_case(random, generate).program;
      add_twins(random, program);
      if (random.percent(50)) hide_relations(random, program);
      Answer answer = evaluate(program, 4 * oracle_steps);
      if (answer.verdict == Verdict::Done) return check({std::move(program), std::move(answer)}, {});
    }
  });
}

TEST_CASE("renamed constants give renamed results", "[metamorphic][names]") {
  for_each_seed(2, [](Random& random) {
    const Case sample = random_case(random, Dialect::Relational);
    Program variant = sample.program;
    const std::map<Datum, Datum> names = rename_constants(random, variant);
    Answer expected = sample.answer;
    for (std::vector<Row>& rows : expected.relations) {
      for (Row& row : rows) {
        for (Datum& datum : row) datum = names.at(datum);
      }
    }
    return check_variant(sample, variant, expected);
  });
}

TEST_CASE("the number of threads changes nothing", "[metamorphic][threads]") {
  for_each_seed(6, [](Random& random) {
    const Case sample = random.percent(30)
                            ? random_case(random, Dialect::Whole)
                            : graph_case(random, random.one_of({join_program, closure_program, recursion_program}));
    return first_complaint(std::array{1, 3, 8}, [&](int threads) {
      return check(sample, {.tuning = {.slice_work = random.one_of<std::uint64_t>({0, 100})}, .threads = threads});
    });
  });
}

TEST_CASE("most programs for a form of recursion have that form, and derive rows or end in its error",
          "[generator][heavy]") {
  using Kind = GroupForm::Kind;
  constexpr int programs = 40;
  Random random(1);
  for (const auto& [generate, kind] :
       {std::pair{&iterated_program, Kind::Iterated}, std::pair{&growing_program, Kind::Growing},
        std::pair{&acyclic_program, Kind::Acyclic}}) {
    int deriving = 0;
    int faulting = 0;
    for (int i = 0; i < programs; ++i) {
      const Case sample = graph_case(random, generate, 70);
      const std::vector<std::vector<bool>> needs = dependencies(sample.program);
      faulting += is_error(sample.answer.verdict) ? 1 : 0;
      bool derives = false;
      for (std::size_t relation = 0; relation < sample.answer.relations.size(); ++relation) {
        std::vector<std::size_t> group;
        for (std::size_t other = 0; other < needs.size(); ++other) {
          if (needs[relation][other] && needs[other][relation]) group.push_back(other);
        }
        derives =
            derives || (form_of(sample.program, group).kind == kind && sample.answer.relations[relation].size() > 3);
      }
      deriving += derives ? 1 : 0;
    }
    CHECK(deriving > programs / 2);
    CHECK((faulting == 0) == (kind == Kind::Iterated));
  }
}

// Agreement on empty relations would show nothing.
TEST_CASE("most generated programs derive rows, and some divide by zero", "[generator][heavy]") {
  constexpr int programs = 200;
  int deriving = 0;
  int faulting = 0;
  Random random(1);
  for (int i = 0; i < programs; ++i) {
    const Case sample = random_case(random, i % 2 == 0 ? Dialect::Core : Dialect::Whole);
    if (sample.answer.verdict == Verdict::DivisionByZero) {
      ++faulting;
    } else if (sample.answer.relations.back().size() > sample.program.relations.back().facts.size()) {
      ++deriving;
    }
  }
  CHECK(deriving > programs / 2);
  CHECK(faulting > programs / 100);
  CHECK(faulting < programs / 5);
}

}  // namespace oracle
