#include "engine/live/live_database.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/backend/accelerator.hpp"
#include "engine/cpu/cpu_backend.hpp"
#include "engine/job/backend_choice.hpp"
#include "engine/job/explain.hpp"
#include "engine/job/loading.hpp"
#include "engine/live/answering.hpp"
#include "engine/live/fact_reader.hpp"
#include "engine/live/query_text.hpp"
#include "engine/live/reading.hpp"
#include "engine/live/why_resident.hpp"
#include "engine/storage/device_columns.hpp"

namespace xlog {
namespace {

using live::SharedVersion;

template <class Work>
auto with_plain_errors(const Work& work) {
  try {
    return work();
  } catch (const Halt& halt) {
    throw LimitError(fmt::format("error: {}", halt.what()));
  } catch (const std::bad_alloc&) {
    throw LimitError("error: out of host memory");
  }
}

// A stratum that is computed again would repeat its warnings.
EvaluationOptions warning_once(EvaluationOptions options) {
  options.warn = [warn = options.warn, seen = std::make_shared<std::set<std::string>>()](const std::string& warning) {
    if (warn && seen->insert(warning).second) warn(warning);
  };
  return with_serial_callbacks(std::move(options));
}

std::set<RelationId> outputs_of(const live::Catalog& catalog) {
  std::set<RelationId> outputs;
  for (const auto& [name, entry] : catalog.entries) {
    if (entry.is_output) outputs.insert(entry.id);
  }
  return outputs;
}

}  // namespace

struct LiveDatabase::State {
  State(ProgramText program, LiveOptions given)
      : text(std::move(program)),
        options(warning_once(std::move(given.evaluation))),
        strict(given.strict),
        maintenance(given.maintenance) {}

  const Program& program() const { return resident->program(); }
  IoContext context(const Schema& schema) {
    return {schema, dictionary, strict, options.warn, make_checkpoint(options)};
  }

  live::LiveProgram compile(const ProgramText& source) {
    live::LiveProgram compiled = live::compile_live(source, dictionary);
    if (!compiled.program.schema.pragmas.contains("no-warn")) std::ranges::for_each(compiled.warnings, options.warn);
    return compiled;
  }

  std::unique_ptr<live::Resident> make_resident(const live::LiveProgram& compiled) {
    return std::make_unique<live::Resident>(compiled.program, outputs_of(compiled.catalog), *backend, dictionary,
                                            open_cpu, maintenance);
  }

  void load(std::unique_ptr<Backend> next, const live::LiveProgram& compiled, const live::HostFacts& facts) {
    resident = nullptr;
    backend = std::move(next);
    budget = backend->available();
    resident = make_resident(compiled);
    std::map<RelationId, SharedVersion> inputs;
    for (const auto& [id, tables] : facts)
      inputs[id] =
          live::Version::of(*backend, live::row_set(*backend, tables, RowBounds(program().relations[id].arity())));
    resident->load(inputs);
  }

  // Under `auto`, the database lies where a run would have ended.
  void load_on_best(Accelerator* accelerator, const live::LiveProgram& compiled, const live::HostFacts& facts) {
    const auto load_on = [&](std::unique_ptr<Backend> next) { load(std::move(next), compiled, facts); };
    if (options.backend == BackendChoice::Gpu) {
      const std::string problem =
          accelerator == nullptr ? "this build of xlog has no CUDA backend" : accelerator->wait();
      if (!problem.empty()) throw LimitError(fmt::format("error: no usable GPU: {}; use --backend cpu", problem));
      return load_on(accelerator->open(options));
    }
    if (options.backend == BackendChoice::Cpu || accelerator == nullptr || calls_functors(compiled.program))
      return load_on(make_cpu_backend(options));
    const auto take_over = [&] {
      const auto return_to_cpu = [&](const Halt& failure) {
        options.log(fmt::format("{}, so the database stays on the CPU", failure.what()));
        load_on(make_cpu_backend(options));
      };
      try {
        load_on(accelerator->open(options));
      } catch (const OutOfMemory& lack) {
        return_to_cpu(lack);
      } catch (const DeviceFailure& failure) {
        return_to_cpu(failure);
      }
    };
    const auto is_on_gpu = [](const auto& input) {
      return std::ranges::any_of(input.second, [](const HostTable& table) { return table.device != nullptr; });
    };
    if (std::ranges::any_of(facts, is_on_gpu) && accelerator->wait().empty()) return take_over();
    race(*accelerator, options, compiled.program.rules.size(), {load_on, take_over});
  }

  Answer answer_of(const SharedVersion& rows, const Relation& relation, const Schema& schema) {
    Answer answer;
    if (answer_memory && exports_columns(*backend, schema, relation.columns)) {
      answer.on_gpu = export_columns(rows->flattened()->base(), schema, relation.columns, {}, answer_memory);
    } else {
      answer.table = live::packed(rows, relation, context(schema));
    }
    for (const Attribute& column : relation.columns) {
      answer.types.push_back(schema.types[column.type].name);
      answer.kinds.push_back(schema.kind(column));
    }
    return answer;
  }

  std::vector<SharedVersion> evaluate(const Program& query) {
    return live::answer(
        query, live::Answering::ByIndexes,
        [&](const Directive& input) { return resident->rows(catalog.held(input.name).id); }, *resident, dictionary);
  }

  std::map<RelationId, Table> rows_of(const Facts& facts) {
    std::map<RelationId, Table> rows;
    const auto add = [&](RelationId id, const Table& more) {
      Table& all = rows.try_emplace(id, live::no_table(resident->input(id)->bounds())).first->second;
      all = live::united(*backend, all, live::difference(*backend, more, all));
    };
    for (const auto& [id, tables] :
         live::read_facts(facts, program(), catalog, context(program().schema), options, rdf_files))
      add(id, live::row_set(*backend, tables, resident->input(id)->bounds()));
    for (const Facts::Part& part : facts.parts()) {
      const auto* clauses = std::get_if<Facts::Clauses>(&part.rows);
      if (clauses == nullptr) continue;
      const Program selection = live::compile_clauses(text, catalog, dictionary, clauses->text);
      const std::vector<SharedVersion> selected = evaluate(selection);
      for (const Directive& head : selection.schema.directives) {
        if (head.action != Directive::Action::Output) continue;
        const RelationId id = catalog.input(head.name);
        add(id, live::row_set(*backend, selected[head.relation]->base().rows().tables(*backend),
                              resident->input(id)->bounds()));
      }
    }
    return rows;
  }

  Update update(const Facts& inserted, const Facts& deleted) {
    std::map<RelationId, live::Edit> requested;
    const auto edit_of = [&](RelationId id) -> live::Edit& {
      return requested.try_emplace(id, live::Edit::none(resident->input(id)->bounds())).first->second;
    };
    for (const auto& [id, rows] : rows_of(inserted)) edit_of(id).gained = rows;
    for (const auto& [id, rows] : rows_of(deleted)) edit_of(id).lost = rows;
    live::Draft draft = resident->draft(requested);

    // Reading the changes may fail too, so it comes before they are committed.
    Update result{.statistics = draft.statistics};
    for (const auto& [name, entry] : catalog.entries) {
      if (!entry.is_output) continue;
      const Relation& relation = program().relations[entry.id];
      const auto found = draft.changes.find(entry.id);
      const live::Edit edit =
          found != draft.changes.end() ? *found->second.edit : live::Edit::none(RowBounds(relation.arity()));
      const auto read = [&](const Table& rows) {
        return answer_of(live::Version::of(*backend, rows), relation, program().schema);
      };
      result.outputs[name] = {read(edit.gained), read(edit.lost)};
    }
    resident->commit(std::move(draft));
    return result;
  }

  void extend(ProgramText longer) {
    live::LiveProgram compiled = compile(longer);
    std::map<RelationId, SharedVersion> inputs;
    for (const auto& [name, entry] : catalog.entries) {
      if (entry.input) inputs[compiled.catalog.input(name)] = resident->input(*entry.input);
    }
    std::unique_ptr<live::Resident> next = make_resident(compiled);
    next->load(inputs, resident.get());
    resident = std::move(next);
    text = std::move(longer);
    adopt(std::move(compiled));
  }

  void adopt(live::LiveProgram compiled) {
    catalog = std::move(compiled.catalog);
    symbols = std::move(compiled.symbols);
  }

  std::optional<std::uint64_t> size(const live::Catalog::Entry& entry) const {
    if (entry.is_held) return resident->rows(entry.id)->size();
    if (!entry.size) return std::nullopt;
    std::uint64_t size = 0;
    live::rows_by_value(resident->rows(*entry.size))([&](const HostTable& rows) { size = rows.columns[0][0]; });
    return size;
  }

  PlanDescription plan() {
    Program spelled = program();
    live::spell_symbols(spelled.schema, dictionary, symbols);
    std::vector<std::vector<HostTable>> rows(spelled.relations.size());
    for (const auto& [name, entry] : catalog.entries) {
      if (entry.input)
        live::rows_by_value(resident->input(*entry.input))(
            [&, id = *entry.input](const HostTable& slice) { rows[id].push_back(slice); });
    }
    EvaluationOptions planning = options;
    planning.tuning.gpu_model = planning.tuning.gpu_model || !backend->is_host();
    const std::unique_ptr<Backend> cpu = make_cpu_backend(planning);
    Database database(spelled, std::move(rows), *cpu, dictionary);
    return describe_plan(spelled, database, {backend->name()});
  }

  ProgramText text;
  EvaluationOptions options;
  bool strict;
  Maintenance maintenance;
  Dictionary dictionary{Schema{}, HostBudget(options.host_memory)};
  live::Catalog catalog;
  std::vector<Value> symbols;  // That the program spells.
  live::RdfFiles rdf_files;
  OpenBackend open_cpu = [](const EvaluationOptions& given) { return make_cpu_backend(given); };
  std::unique_ptr<Backend> backend;
  std::uint64_t budget = 0;
  std::shared_ptr<DeviceMemory> answer_memory;  // Null if answers go to the host.
  std::unique_ptr<live::Resident> resident;
};

LiveDatabase::LiveDatabase(ProgramText program, const Facts& facts, const LiveOptions& options,
                           Accelerator* accelerator)
    : state_(std::make_unique<State>(std::move(program), options)) {
  State& state = *state_;
  if (state.options.cluster != nullptr) throw UsageError("error: a live database cannot be spread over ranks");
  if (std::ranges::any_of(facts.parts(),
                          [](const Facts::Part& part) { return std::holds_alternative<Facts::Clauses>(part.rows); }))
    throw UsageError("error: clauses are for an update; at the start, write them into the program");
  with_plain_errors([&] {
    live::LiveProgram compiled = state.compile(state.text);
    state.load_on_best(accelerator, compiled,
                       live::read_facts(facts, compiled.program, compiled.catalog,
                                        state.context(compiled.program.schema), state.options, state.rdf_files));
    if (options.keep_on_gpu && !state.backend->is_host()) state.answer_memory = accelerator->memory();
    state.adopt(std::move(compiled));
  });
}

LiveDatabase::LiveDatabase(LiveDatabase&&) noexcept = default;
LiveDatabase& LiveDatabase::operator=(LiveDatabase&&) noexcept = default;
LiveDatabase::~LiveDatabase() = default;

Answer LiveDatabase::read(std::string_view relation) {
  const RelationId id = state_->catalog.held(relation).id;
  const Program& program = state_->program();
  return with_plain_errors(
      [&] { return state_->answer_of(state_->resident->rows(id), program.relations[id], program.schema); });
}

std::uint64_t LiveDatabase::size(std::string_view relation) {
  const live::Catalog& catalog = state_->catalog;
  return with_plain_errors(
      [&] { return *state_->size(catalog.find(relation).size ? catalog.find(relation) : catalog.held(relation)); });
}

std::vector<RelationInfo> LiveDatabase::relations() {
  const Program& program = state_->program();
  std::vector<RelationInfo> all;
  for (const auto& named : state_->catalog.entries) {
    const live::Catalog::Entry& entry = named.second;
    RelationInfo& info = all.emplace_back(RelationInfo{named.first,
                                                       {},
                                                       with_plain_errors([&] { return state_->size(entry); }),
                                                       entry.is_held,
                                                       entry.input.has_value(),
                                                       entry.is_output});
    for (const Attribute& column : program.relations[entry.id].columns)
      info.columns.emplace_back(column.name, program.schema.types[column.type].name);
  }
  return all;
}

Answer LiveDatabase::query(std::string_view body, const Parameters& parameters) {
  return with_plain_errors([&] {
    const Program query = live::compile_query(state_->text, state_->catalog, state_->dictionary, body, parameters);
    const RelationId goal =
        std::ranges::find(query.schema.directives, Directive::Action::Output, &Directive::action)->relation;
    return state_->answer_of(state_->evaluate(query)[goal], query.relations[goal], query.schema);
  });
}

Derivation LiveDatabase::why(const std::string& fact) {
  State& state = *state_;
  return with_plain_errors([&] {
    return live::derive_resident(fact, state.text, state.catalog, *state.resident,
                                 state.context(state.program().schema));
  });
}

Update LiveDatabase::update(const Facts& inserted, const Facts& deleted) {
  return with_plain_errors([&] { return state_->update(inserted, deleted); });
}

void LiveDatabase::extend(std::string statements, const std::string& name) {
  with_plain_errors([&] { state_->extend(state_->text.followed_by(std::move(statements), name)); });
}

PlanDescription LiveDatabase::plan() {
  return with_plain_errors([&] { return state_->plan(); });
}

std::vector<std::pair<std::string, std::string>> LiveDatabase::recomputed_strata() {
  std::vector<std::pair<std::string, std::string>> strata;
  for (const auto& [id, reason] : state_->resident->recomputed_strata())
    strata.emplace_back(state_->program().relations[id].name, reason);
  return strata;
}

bool LiveDatabase::is_on_gpu() const { return !state_->backend->is_host(); }

std::uint64_t LiveDatabase::bytes() const {
  return state_->budget - std::min(state_->budget, state_->backend->available());
}

}  // namespace xlog
