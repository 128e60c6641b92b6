#include "engine/job/why_command.hpp"

#include <algorithm>

#include <map>
#include <set>

#include "engine/job/why/answer.hpp"

namespace xlog {
namespace {

// The rows that an aggregate ranges over are explained by further evaluations. These bound their number and size.
constexpr std::size_t most_follow_ups = 4;
constexpr std::size_t most_facts_at_once = 32;

bool is_open(const Derivation::Node& node) { return node.kind == Derivation::Kind::Derived && node.note == "derived"; }

bool has_symbol(const std::string& fact) { return fact.find('"') != std::string::npos; }

// Puts the premises of the root of `more` in the place of the open nodes with their text.
void graft(Derivation& derivation, const Derivation& more) {
  const std::size_t offset = derivation.nodes.size() - 1;
  for (Derivation::Node node : std::span(more.nodes).subspan(1)) {
    for (std::size_t& premise : node.premises) premise += offset;
    derivation.nodes.push_back(std::move(node));
  }
  std::map<std::string, std::size_t> explained;
  for (const std::size_t premise : more.nodes[0].premises) explained[more.nodes[premise].text] = premise + offset;
  for (Derivation::Node& node : std::span(derivation.nodes).first(offset + 1)) {
    for (std::size_t& premise : node.premises) {
      const auto found = explained.find(derivation.nodes[premise].text);
      if (is_open(derivation.nodes[premise]) && found != explained.end()) premise = found->second;
    }
  }
}

// Keeps the nodes that the root leads to, in the order of a breadth-first walk.
void prune(Derivation& derivation) {
  std::vector<Derivation::Node> kept{derivation.nodes[0]};
  std::vector<std::size_t> places(derivation.nodes.size());
  for (std::size_t next = 0; next < kept.size(); ++next) {
    for (std::size_t i = 0; i < kept[next].premises.size(); ++i) {
      const std::size_t old = kept[next].premises[i];
      if (places[old] == 0) {
        places[old] = kept.size();
        kept.push_back(std::move(derivation.nodes[old]));
      }
      kept[next].premises[i] = places[old];
    }
  }
  derivation.nodes = std::move(kept);
}

// Some values, such as NaN, have no literal. Their rows stay as they are.
bool follow_up(Derivation& derivation, std::vector<std::string> facts, const AskWhy& ask) {
  // One fact alone would be the root itself.
  if (facts.size() == 1) facts.push_back(facts[0]);
  try {
    const Derivation more = ask(facts);
    if (more.holds) graft(derivation, more);
    prune(derivation);
    return more.holds;
  } catch (const ProgramError&) {
    return false;
  }
}

class Inquiry {
 public:
  Inquiry(const Request& request, const Program& program, Accelerator* accelerator)
      : request_(request), program_(program), accelerator_(accelerator), options_(request.evaluation) {
    // Every evaluation reads the files again, and some twice.
    options_.warn = [this](const std::string& warning) {
      if (warned_.insert(warning).second) request_.evaluation.warn(warning);
    };
  }

  Derivation run() {
    return derive_in_full(
        request_.fact, [&](const std::vector<std::string>& facts) { return ask(facts); },
        [&] { return !took_standard_input_; });
  }

 private:
  std::unique_ptr<Job> evaluate(Program program) {
    if (took_standard_input_)
      throw UsageError(
          "error: a program with `ord` or `autoinc` is run twice to answer this, so give it its input as files");
    auto job = std::make_unique<Job>(std::move(program), options_, accelerator_, request_.strict);
    FileJob files(*job, folders_of(request_)[0]);
    files.locate_inputs(true);
    took_standard_input_ = files.reads_standard_input();
    files.load();
    job->run();
    return job;
  }

  // In the order in which a normal run numbers them, which the symbols in the fact would upset.
  std::vector<std::string> symbols_of_a_run() {
    const std::unique_ptr<Job> job = evaluate(program_);
    const SymbolTable& table = job->context().dictionary.symbols;
    std::vector<std::string> symbols;
    symbols.reserve(table.size());
    for (Value id = 0; id < table.size(); ++id) symbols.emplace_back(table.text(id));
    return symbols;
  }

  static std::vector<why::Row> rows_of(Job& job, const std::string& table) {
    std::vector<why::Row> rows;
    job.rows (*std::ranges::find(job.schema().directives, table, &Directive::name))([&](const HostTable& slice) {
      for (std::uint64_t r = 0; r < slice.rows; ++r) {
        why::Row& row = rows.emplace_back();
        for (const HostColumn& column : slice.columns) row.push_back(column[r]);
      }
    });
    return rows;
  }

  Derivation ask(const std::vector<std::string>& facts) {
    why::CompiledQuestion compiled = why::compile_question(request_.program, facts, request_.compile, symbols_);
    if (compiled.observes_ids && symbols_.empty() && std::ranges::any_of(facts, has_symbol)) {
      symbols_ = symbols_of_a_run();
      compiled = why::compile_question(request_.program, facts, request_.compile, symbols_);
    }
    const std::unique_ptr<Job> job = evaluate(std::move(compiled.program));
    const why::Answer answer{compiled.question, job->context().dictionary,
                             [&](const std::string& table) { return rows_of(*job, table); }, facts[0]};
    return job->size(compiled.question.holds) != 0 ? why::explain_presence(answer) : why::explain_absence(answer);
  }

  const Request& request_;
  const Program& program_;
  Accelerator* accelerator_;
  EvaluationOptions options_;
  std::set<std::string> warned_;
  std::vector<std::string> symbols_;
  bool took_standard_input_ = false;
};

}  // namespace

Derivation derive_in_full(const std::string& fact, const AskWhy& ask, const std::function<bool()>& may_ask_again) {
  Derivation derivation = ask({fact});
  for (std::size_t i = 0; derivation.holds && i < most_follow_ups && may_ask_again(); ++i) {
    std::set<std::string> open;
    for (const Derivation::Node& node : derivation.nodes) {
      if (is_open(node) && open.size() < most_facts_at_once) open.insert(node.text);
    }
    if (open.empty() || !follow_up(derivation, {open.begin(), open.end()}, ask)) break;
  }
  return derivation;
}

Derivation derive_fact(const Request& request, const Program& program, Accelerator* accelerator) {
  return Inquiry(request, program, accelerator).run();
}

}  // namespace xlog
