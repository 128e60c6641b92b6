// A live database against a fresh run, after each of a sequence of random updates.
#include <algorithm>
#include <future>
#include <thread>

#include "engine/live/live_database.hpp"
#include "parser/error.hpp"
#include "tests/differential/cases.hpp"
#include "tests/differential/compare.hpp"
#include "tests/differential/seeds.hpp"
#include "tests/differential/values.hpp"
#include "tests/differential/variants.hpp"
#include "tests/oracle/print.hpp"
#include "tests/support/answers.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/faulty_backend.hpp"

namespace oracle {
namespace {

using xlog::test::lines_of;
using xlog::test::Relations;
using xlog::test::Rows;
using Fault = xlog::test::FaultyBackend::Fault;
using Inputs = std::map<std::size_t, std::set<Row>>;  // By relation.

std::string as_file(const std::set<Row>& rows) {
  std::string text;
  for (const Row& row : rows) text += row_text(row) + "\n";
  return text;
}

Rows only_in(const Rows& rows, const Rows& others) {
  const std::set<std::string> known(others.begin(), others.end());
  Rows rest = rows;
  std::erase_if(rest, [&](const std::string& row) { return known.contains(row); });
  return rest;
}

struct Fresh {
  enum class End { Done, Refused, TooLarge };

  End end = End::Done;
  Relations outputs;
};

// Most settings take tiny relations down the routes of large ones, and some give up at any moment.
xlog::LiveOptions random_options(Random& random) {
  xlog::LiveOptions options{.evaluation = {.backend = xlog::BackendChoice::Gpu}, .strict = true};
  if (random.percent(50)) options.evaluation.tuning = random.pick(routes(random, 40)).tuning;
  options.evaluation.tuning.checks_order = true;
  options.maintenance.time_share = 0;
  options.maintenance.trusted_rows = random.one_of({0, 64});
  options.maintenance.least_seconds = random.one_of({1e9, 1e9, 1e9, 1e9, 1e9, 0.0, 1e-4, 1e-3});
  options.maintenance.comparing_share = random.one_of({1e9, 1e9, 0.0});
  options.maintenance.flat_rows = random.one_of<std::uint64_t>({0, 0, 0, 4, 512});
  options.maintenance.layered_share = random.one_of({1e9, 1.0, 0.25});
  if (random.percent(15)) options.maintenance.least_sweeping_rows = 2;
  if (random.percent(40)) options.evaluation.tuning.gpu_model = true;
  return options;
}

class Sequence {
 public:
  Sequence(Random& random, Program program) : random_(random), program_(std::move(program)), domain_(random) {
    // A live database computes every relation, and so meets every fault.
    for (Relation& relation : program_.relations) {
      relation.report = Report::Rows;
      relation.facts_in_program = relation.facts_in_program && random.percent(30);
    }
    text_ = program_text(program_);
    compiled_ = xlog::compile_text(text_).program;
    for (std::size_t index = 0; index < program_.relations.size(); ++index) {
      const std::vector<Row>& facts = program_.relations[index].facts;
      if (is_input(program_, index)) inputs_[index].insert(facts.begin(), facts.end());
    }
  }

  Complaint run(std::size_t steps, bool with_faults) {
    Fresh fresh = fresh_run(inputs_);
    if (fresh.end != Fresh::End::Done || inputs_.empty()) return "";
    expected_ = std::move(fresh.outputs);
    options_ = random_options(random_);
    database_.emplace(xlog::ProgramText::of_text(text_), facts_of(inputs_), options_, &backend_);
    Complaint complaint = compare();
    for (std::size_t step = 0; step < steps && complaint.empty(); ++step) complaint = update(with_faults);
    if (complaint.empty()) return "";
    return describe({.tuning = options_.evaluation.tuning}) + "\n" + describe(program_) + history_ + complaint;
  }

  xlog::UpdateStatistics statistics;
  std::uint64_t faults = 0;  // That made an update fail.

 private:
  xlog::Facts facts_of(const Inputs& inputs) const {
    xlog::Facts facts;
    for (const auto& [index, rows] : inputs) facts.add_text(qualified_name(program_, index), as_file(rows));
    return facts;
  }

  // The clock only picks updates, and judges none.
  Fresh fresh_run(const Inputs& inputs) const {
    const xlog::EvaluationOptions options{.backend = xlog::BackendChoice::Cpu, .memory = 32 << 20};
    std::promise<void> ended;
    const std::jthread timer([&, end = ended.get_future()] {
      *options.cancel = end.wait_for(std::chrono::milliseconds(300)) != std::future_status::ready;
    });
    Fresh fresh;
    try {
      xlog::Job job(compiled_, options, nullptr, true);
      for (const auto& [index, rows] : inputs) job.add_text(qualified_name(program_, index), as_file(rows));
      job.run();
      for (const xlog::Directive& output : job.schema().directives) {
        if (output.action != xlog::Directive::Action::Output) continue;
        if (job.size(output) > 50'000) throw xlog::LimitError("too many rows to compare");
        fresh.outputs[output.name] = lines_of(*job.read_table(output.name));
      }
    } catch (const xlog::LimitError&) {
      fresh.end = Fresh::End::TooLarge;
    } catch (const xlog::ProgramError&) {
      fresh.end = Fresh::End::Refused;
    }
    ended.set_value();
    return fresh;
  }

  // One that was there at the start, or a mix of those, perhaps with a value that is new.
  Row random_row(std::size_t index) {
    const Relation& relation = program_.relations[index];
    Row row = random_.pick(relation.facts);
    if (random_.percent(35)) return row;
    for (std::size_t c = 0; c < row.size(); ++c)
      row[c] = random_.percent(8) ? domain_.draw(random_, relation.columns[c]) : random_.pick(relation.facts)[c];
    return row;
  }

  std::pair<Inputs, Inputs> random_change() {
    Inputs inserted;
    Inputs deleted;
    const std::size_t deletions = random_.one_of<std::size_t>({0, 50, 50, 100});
    for (std::size_t rows = random_.one_of<std::size_t>({1, 1, 2, 4, 12}); rows > 0; --rows) {
      const auto& [index, held] =
          *std::next(inputs_.begin(), static_cast<std::ptrdiff_t>(random_.below(inputs_.size())));
      if (!random_.percent(deletions)) {
        inserted[index].insert(random_row(index));
      } else if (random_.percent(3)) {
        deleted[index] = held;
      } else {
        deleted[index].insert(held.empty() || random_.percent(10) ? random_row(index) : random_.pick(held));
      }
    }
    return {inserted, deleted};
  }

  Complaint update(bool with_faults) {
    const auto [inserted, deleted] = random_change();
    Inputs next = inputs_;
    for (const auto& [index, rows] : deleted) {
      for (const Row& row : rows) next[index].erase(row);
    }
    for (const auto& [index, rows] : inserted) next[index].insert(rows.begin(), rows.end());
    Fresh fresh = fresh_run(next);
    if (fresh.end == Fresh::End::TooLarge) return "";
    history_ += "// update\n";
    for (const auto& [sign, side] : {std::pair{"// + ", &inserted}, std::pair{"// - ", &deleted}}) {
      for (const auto& [index, rows] : *side) {
        for (const Row& row : rows) history_ += sign + program_.relations[index].name + " " + row_text(row) + "\n";
      }
    }

    if (with_faults)
      backend_.arm(random_.one_of({Fault::OneAllocation, Fault::AllAllocations, Fault::Cancel}),
                   static_cast<std::int64_t>(random_.below(std::size_t{2} << random_.below(9))));
    std::optional<xlog::Update> done;
    bool is_refused = false;
    try {
      done = database_->update(facts_of(inserted), facts_of(deleted));
    } catch (const xlog::ProgramError& error) {
      if (fresh.end != Fresh::End::Refused) return std::string("refused: ") + error.what();
      is_refused = true;
    } catch (const xlog::LimitError& error) {
      if (!backend_.has_struck()) return std::string("failed: ") + error.what();
      ++faults;
    }
    backend_.arm(Fault::None, 0);
    options_.evaluation.cancel->store(false);
    if (!done) {
      history_ += is_refused ? "// was refused\n" : "// met a fault\n";
      return compare();
    }
    if (fresh.end == Fresh::End::Refused) return "a fresh run refuses this input";
    statistics.maintained += done->statistics.maintained;
    statistics.recomputed += done->statistics.recomputed;
    inputs_ = std::move(next);
    const Relations before = std::exchange(expected_, std::move(fresh.outputs));
    const Complaint complaint = compare();
    return complaint.empty() ? compare_changes(*done, before) : complaint;
  }

  Complaint compare_changes(const xlog::Update& done, const Relations& before) const {
    for (const auto& [name, rows] : expected_) {
      if (lines_of(*done.outputs.at(name).gained.table) != only_in(rows, before.at(name)))
        return name + " is said to gain other rows";
      if (lines_of(*done.outputs.at(name).lost.table) != only_in(before.at(name), rows))
        return name + " is said to lose other rows";
    }
    return "";
  }

  Complaint compare() {
    xlog::test::Outcome got;
    for (const auto& entry : expected_) got.outputs[entry.first] = lines_of(*database_->read(entry.first).table);
    const std::optional<Difference> found = difference(got, {expected_});
    return found ? found->text : query_by_key();
  }

  Complaint query_by_key() {
    const std::size_t index = random_.below(program_.relations.size());
    const std::vector<Type>& columns = program_.relations[index].columns;
    const auto rows = expected_.find(qualified_name(program_, index));
    if (rows == expected_.end() || rows->second.empty() || columns.size() < 2 || columns[0] != Type::Number) return "";
    const std::string line = random_.pick(rows->second);
    const std::string key = line.substr(0, line.find('\t') + 1);
    Rows wanted;
    for (const std::string& row : rows->second) {
      if (row.starts_with(key)) wanted.push_back(row.substr(key.size()));
    }
    std::string body = rows->first + "(key";
    for (std::size_t c = 1; c < columns.size(); ++c) body += ", v" + std::to_string(c);
    const xlog::Answer answer = database_->query(body + ")", {{"key", std::int64_t{std::stoll(key)}}});
    return lines_of(*answer.table) == wanted ? "" : body + ") gives other rows for " + key;
  }

  Random& random_;
  Program program_;
  Domain domain_;
  std::string text_;
  xlog::Program compiled_;
  Inputs inputs_;
  Relations expected_;
  std::string history_;
  xlog::LiveOptions options_;
  xlog::test::FaultyBackend backend_;
  std::optional<xlog::LiveDatabase> database_;
};

Program any_program(Random& random) {
  if (random.percent(50)) return random_case(random, random.one_of({Dialect::Core, Dialect::Whole})).program;
  return graph_case(random, random.one_of({join_program, closure_program, recursion_program, recursion_program}), 100)
      .program;
}

TEST_CASE("updates of programs in the whole language agree with a fresh run", "[updates][whole]") {
  for_each_seed(1, [](Random& random) {
    return Sequence(random, random_case(random, random.one_of({Dialect::Core, Dialect::Whole})).program).run(10, false);
  });
}

TEST_CASE("updates of graphs agree with a fresh run", "[updates][graphs]") {
  for_each_seed(2, [](Random& random) {
    const auto generate = random.one_of({join_program, closure_program, recursion_program, recursion_program});
    return Sequence(random, graph_case(random, generate, 150).program).run(10, false);
  });
}

TEST_CASE("updates of the shapes that the planner rewrites agree with a fresh run", "[updates][rewrites]") {
  for_each_seed(3, [](Random& random) {
    const auto generate = random.one_of({motif_program, order_program, disguised_program});
    return Sequence(random, graph_case(random, generate, 100).program).run(8, random.percent(30));
  });
}

TEST_CASE("updates of recursions through sums and negations agree with a fresh run", "[updates][loops]") {
  for_each_seed(3, [](Random& random) {
    const auto generate = random.one_of({iterated_program, growing_program, acyclic_program});
    return Sequence(random, graph_case(random, generate, 80).program).run(8, random.percent(30));
  });
}

TEST_CASE("an update that runs out of memory or is cancelled changes nothing", "[updates][faults]") {
  for_each_seed(2, [](Random& random) { return Sequence(random, any_program(random)).run(14, true); });
}

TEST_CASE("autoinc numbers the rows after an update as a fresh run does", "[updates][numbering]") {
  for_each_seed(6, [](Random& random) {
    Program program = random_case(random, Dialect::Relational).program;
    // The id of a symbol, which `ord` shows, depends on the updates so far.
    const auto has_symbols = [](const Relation& relation) {
      return std::ranges::count(relation.columns, Type::Symbol) != 0;
    };
    while (std::ranges::any_of(program.relations, has_symbols))
      program = random_case(random, Dialect::Relational).program;
    add_numbering(random, program);
    return Sequence(random, program).run(6, false);
  });
}

// Agreement would show little if all strata were computed again, or no fault ever struck.
TEST_CASE("the random updates are maintained, computed again and failed", "[updates][generator]") {
  xlog::UpdateStatistics all;
  std::uint64_t faults = 0;
  const auto has_enough = [&] { return all.maintained > 20 && all.recomputed > 5 && faults > 10; };
  // A slow machine skips more updates, and gives up on more strata, so it may need more sequences.
  for (std::uint64_t seed = 1; seed <= 20 || (seed <= 80 && !has_enough()); ++seed) {
    Random random(Random(seed).bits());
    Sequence sequence(random, any_program(random));
    CHECK(sequence.run(8, true).empty());
    all.maintained += sequence.statistics.maintained;
    all.recomputed += sequence.statistics.recomputed;
    faults += sequence.faults;
  }
  CAPTURE(all.maintained, all.recomputed, faults);
  CHECK(has_enough());
}

}  // namespace
}  // namespace oracle
