#include "engine/job/job.hpp"

#include <algorithm>
#include <map>

#include "engine/backend/tuning.hpp"
#include "engine/base/value_printer.hpp"
#include "engine/io/file_uses.hpp"
#include "engine/io/output_order.hpp"
#include "engine/io/packing.hpp"
#include "engine/io/readers.hpp"
#include "engine/io/text/text_writer.hpp"
#include "engine/job/evaluator.hpp"
#include "engine/job/loading.hpp"
#include "engine/job/rank_files.hpp"
#include "engine/job/table_input.hpp"
#include "engine/show/plan.hpp"
#include "parser/suggest.hpp"
#include "planner/rewrite/liveness.hpp"

namespace xlog {

namespace {

std::vector<std::vector<Attribute>> attributes_by_relation(const Program& program) {
  std::vector<std::vector<Attribute>> attributes;
  attributes.reserve(program.relations.size());
  for (const Relation& relation : program.relations) attributes.push_back(relation.columns);
  return attributes;
}

template <class Number>
AnyColumn unpacked(std::vector<Number>&& numbers) {
  return std::move(numbers);
}

AnyColumn unpacked(const PackedTexts& packed) {
  Texts texts;
  texts.reserve(packed.size());
  for (std::size_t row = 0; row < packed.size(); ++row) texts.emplace_back(packed[row]);
  return texts;
}

template <class Read>
auto refusing_unprintable(std::string_view relation, const Read& read) {
  try {
    return read();
  } catch (const Unprintable& refusal) {
    throw ProgramError(fmt::format("error: cannot read {} from the job: {}", relation, refusal.reason));
  }
}

}  // namespace

struct Job::State {
  enum class Stage { Loading, Spent, Evaluated };

  State(Program program, const EvaluationOptions& options, Accelerator* accelerator, bool strict)
      : schema(program.schema),
        attributes(attributes_by_relation(program)),
        needed(live_relations(program)),
        stored(live_columns(program)),
        summed(summed_relations(program)),
        dictionary(schema, HostBudget(options.host_memory)),
        context{schema, dictionary, strict, options.warn, make_checkpoint(options)},
        evaluator(std::move(program), dictionary, accelerator, options),
        cluster(options.cluster),
        cuts_any_file(cost_model_for(false, options).partitions.least_pieces != 0),
        is_limited(options.memory != 0 || options.host_memory != 0) {}

  const Directive& find(std::string_view name, Directive::Action action, Directive::Action other) const {
    std::vector<std::string_view> names;
    for (const Directive& directive : schema.directives) {
      if (directive.action != action && directive.action != other) continue;
      if (directive.name == name) return directive;
      names.emplace_back(directive.name);
    }
    throw UsageError(fmt::format("error: the program has no {} {}{}",
                                 action == Directive::Action::Input ? ".input" : ".output", name,
                                 did_you_mean(name, names)));
  }
  const Directive& find(std::string_view name, Directive::Action action) const { return find(name, action, action); }

  const Directive& input(std::string_view name) const {
    require(Stage::Loading);
    return find(name, Directive::Action::Input);
  }

  Endpoint plain_endpoint(const Directive& directive) const {
    return {.name = directive.name,
            .attributes = attributes[directive.relation],
            .location = directive.location,
            .feeds_sum = feeds_sum(directive)};
  }

  // Where a column changes no result, the program itself merges rows before it adds them.
  bool feeds_sum(const Directive& input) const {
    return summed[input.relation] && std::ranges::count(stored[input.relation], false) == 0;
  }

  void require(Stage wanted) const {
    if (stage == wanted) return;
    throw UsageError(wanted == Stage::Loading ? "error: a job runs once, and takes no rows after that"
                                              : "error: a job has results only after run() has succeeded");
  }

  void add(const Directive& input, HostTable rows, bool is_share = false) {
    require(Stage::Loading);
    if (needed[input.relation]) evaluator.add(input.relation, std::move(rows), is_share);
  }

  Schema schema;
  std::vector<std::vector<Attribute>> attributes;
  std::vector<bool> needed;
  std::vector<std::vector<bool>> stored;
  std::vector<bool> summed;
  Dictionary dictionary;
  IoContext context;
  Evaluator evaluator;
  Cluster* cluster;
  bool cuts_any_file;
  bool is_limited;
  std::map<std::filesystem::path, std::size_t> rdf_files;
  Stage stage = Stage::Loading;
};

Job::Job(Program program, EvaluationOptions options, Accelerator* accelerator, bool strict)
    : state_(std::make_unique<State>(std::move(program), with_serial_callbacks(std::move(options)), accelerator,
                                     strict)) {}

Job::Job(Job&&) noexcept = default;
Job& Job::operator=(Job&&) noexcept = default;
Job::~Job() = default;

void Job::add(std::string_view relation, const std::vector<AnyColumn>& columns) {
  InputTable table;
  for (const AnyColumn& column : columns)
    table.columns.push_back(std::visit([](const auto& values) { return view_of(std::span(values)); }, column));
  // Adding no columns makes a relation without columns hold.
  table.rows = columns.empty() ? 1 : table.columns[0].rows;
  add_table(relation, table);
}

void Job::add_table(std::string_view relation, const InputTable& table) {
  const Directive& input = state_->input(relation);
  Endpoint endpoint = state_->plain_endpoint(input);
  endpoint.filter = row_filter(state_->evaluator.program(), input.relation);
  state_->add(input,
              take_table(table, endpoint, state_->stored[input.relation], context(), state_->evaluator.options()));
}

void Job::add_file(std::string_view relation, const std::filesystem::path& path) {
  const Directive& input = state_->input(relation);
  load(input, locate_given_file(input, attributes(input), path, context()));
}

void Job::add_text(std::string_view relation, std::string text) {
  const Directive& input = state_->input(relation);
  const InputText source(std::move(text), input.name, context());
  state_->add(input, read_delimited(source, state_->plain_endpoint(input), state_->stored[input.relation], context()));
}

void Job::number_file(Endpoint& input) {
  if (input.format != Format::Rdf) return;
  input.rdf_file = state_->rdf_files.try_emplace(resolved_path(input.path), state_->rdf_files.size() + 1).first->second;
}

void Job::load(const Directive& input, Endpoint endpoint) {
  number_file(endpoint);
  endpoint.feeds_sum = state_->feeds_sum(input);
  if (endpoint.format == Format::Parquet) endpoint.filter = row_filter(state_->evaluator.program(), input.relation);
  const std::vector<bool>& stored = state_->stored[input.relation];
  if (state_->cluster == nullptr) return state_->add(input, xlog::read_table(endpoint, stored, context()));
  RankInput read = read_on_ranks(*state_->cluster, endpoint, stored, context(), state_->cuts_any_file);
  state_->add(input, std::move(read.rows), read.is_share);
}

void Job::run() {
  state_->require(State::Stage::Loading);
  state_->stage = State::Stage::Spent;
  state_->evaluator.run();
  state_->stage = State::Stage::Evaluated;
}

void Job::deliver(const std::function<void()>& read) {
  state_->require(State::Stage::Evaluated);
  state_->evaluator.deliver(read);
}

std::string Job::explain() { return format_plan(plan()); }

PlanDescription Job::plan() {
  state_->require(State::Stage::Loading);
  state_->stage = State::Stage::Spent;
  return state_->evaluator.plan();
}

std::uint64_t Job::size(std::string_view relation) const {
  return size(state_->find(relation, Directive::Action::Output, Directive::Action::PrintSize));
}

std::uint64_t Job::size(const Directive& result) const {
  state_->require(State::Stage::Evaluated);
  return state_->evaluator.size(result.relation);
}

RowSource Job::rows(const Directive& output) {
  return [&state = *state_, relation = output.relation, count = size(output)](const SliceConsumer& consume) {
    const auto scan = [&](const SliceConsumer& take) { state.evaluator.scan(relation, take); };
    scan_in_output_order(scan, count, state.attributes[relation], state.context, consume);
  };
}

std::optional<RowSource> Job::copied_rows(const Directive& output) {
  if (state_->is_limited || state_->cluster != nullptr) return std::nullopt;
  const std::uint64_t count = size(output);
  std::vector<HostTable> slices;
  if (count != 0) state_->evaluator.scan(output.relation, [&](const HostTable& slice) { slices.push_back(slice); });
  return
      [&state = *state_, relation = output.relation, count, slices = std::move(slices)](const SliceConsumer& consume) {
        const auto scan = [&](const SliceConsumer& take) { std::ranges::for_each(slices, take); };
        scan_in_output_order(scan, count, state.attributes[relation], state.context, consume);
      };
}

std::vector<AnyColumn> Job::read(std::string_view relation) {
  const std::shared_ptr<PackedTable> table = read_table(relation);
  std::vector<AnyColumn> columns;
  for (PackedColumn& column : table->columns)
    columns.push_back(std::visit([](auto& values) { return unpacked(std::move(values)); }, column.values));
  return columns;
}

std::shared_ptr<PackedTable> Job::read_table(std::string_view relation) {
  const Directive& output = state_->find(relation, Directive::Action::Output);
  return refusing_unprintable(relation, [&] {
    return std::make_shared<PackedTable>(pack_table(rows(output), size(output), attributes(output), context()));
  });
}

std::optional<DeviceTable> Job::read_on_gpu(std::string_view relation) {
  const Directive& output = state_->find(relation, Directive::Action::Output);
  state_->require(State::Stage::Evaluated);
  return state_->evaluator.export_on_gpu(output.relation);
}

std::string Job::read_text(std::string_view relation) {
  const Directive& output = state_->find(relation, Directive::Action::Output);
  return refusing_unprintable(relation, [&] {
    std::string text;
    write_text(rows(output), state_->plain_endpoint(output), context(),
               [&](TextBuffer& block) { text += view(block); });
    return text;
  });
}

Statistics Job::statistics() const { return state_->evaluator.statistics(); }
const Schema& Job::schema() const { return state_->schema; }
const IoContext& Job::context() const { return state_->context; }
const std::vector<Attribute>& Job::attributes(const Directive& directive) const {
  return state_->attributes[directive.relation];
}
bool Job::needs(const Directive& input) const { return state_->needed[input.relation]; }

}  // namespace xlog
