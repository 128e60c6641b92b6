#include "engine/operators/bound_join.hpp"

#include <algorithm>
#include <array>

#include "engine/base/monitor.hpp"

namespace xlog {
namespace {

// Small arrays that point to each other, gathered so that one transfer carries them all.
class Parcel {
 public:
  Parcel(Backend& backend, std::size_t capacity)
      : backend_(backend), storage_(backend.allocate<char>(capacity)), capacity_(capacity) {
    if (!backend.is_host()) staged_.resize(capacity);
  }

  // Room for items that the host writes, and where they will lie.
  template <class T>
  std::pair<T*, T*> reserve(std::size_t count) {
    const std::size_t at = size_;
    size_ += divide_up(count * sizeof(T), 8) * 8;
    XLOG_ASSERT(size_ <= capacity_);
    char* const written = backend_.is_host() ? storage_.get() : staged_.data();
    return {reinterpret_cast<T*>(written + at), reinterpret_cast<T*>(storage_.get() + at)};
  }

  template <class T>
  T* add(std::span<const T> items) {
    const auto [written, place] = reserve<T>(items.size());
    std::ranges::copy(items, written);
    return place;
  }

  std::size_t size() const { return size_; }

  Array<char> send() {
    if (!backend_.is_host()) backend_.upload(storage_.get(), staged_.data(), size_);
    return storage_;
  }

 private:
  Backend& backend_;
  Array<char> storage_;
  std::size_t capacity_;
  std::size_t size_ = 0;
  std::vector<char> staged_;
};

// The control block has cache lines to itself, since every worker writes to it.
struct PaddedControl {
  Control control;
  char padding[256 - sizeof(Control)] = {};
};

std::size_t parcel_size(const JoinPlan& plan, std::size_t root_columns) {
  std::size_t columns = plan.head.size();
  for (const Access& access : plan.accesses) columns += access.columns.size();
  return sizeof(PaddedControl) + columns * sizeof(Column) + plan.accesses.size() * sizeof(AccessView) +
         plan.levels.size() * sizeof(Level) + plan.steps.size() * sizeof(Step) +
         plan.constants.size() * sizeof(ConstantView) + plan.head.size() * sizeof(Accumulator) +
         root_columns * sizeof(Register) + plan.operands.size() * sizeof(Operand) + 2 * sizeof(InternTable) + 64;
}

bool needs_ranks(const Query& query, const JoinPlan& plan) {
  for (std::size_t c = 0; c < query.aggregates.size(); ++c) {
    if (query.aggregates[c] != Aggregate::None && query.kinds[c] == Kind::Symbol) return true;
  }
  return plan.has_step(Step::Action::CompareSymbols);
}

void add_head(Parcel& parcel, const Query& query, const JoinPlan& plan, const Sink& sink, SinkView& view) {
  std::vector<Accumulator> accumulators = sink.accumulators();
  const auto [key, key_place] = parcel.reserve<Column>(plan.head.size());
  const Layout& layout = sink.key_layout();
  std::uint32_t keys = 0;
  for (std::size_t c = 0; c < plan.head.size(); ++c) {
    if (query.aggregates.empty() || query.aggregates[c] == Aggregate::None) {
      key[keys] = {layout.field(keys), plan.head[c]};
      ++keys;
    } else {
      accumulators[c - keys].reg = plan.head[c];
    }
  }
  view.columns = key_place;
  view.key_columns = keys;
  view.accumulators = parcel.add<Accumulator>(accumulators);
  view.accumulator_count = accumulators.size();
  view.key_reg = plan.registers;
  view.bits_reg = plan.head_bits;
  view.weight_reg = plan.float_weight;
}

const AccessView* add_accesses(Parcel& parcel, const JoinPlan& plan, std::span<const Source> sources) {
  const auto [views, place] = parcel.reserve<AccessView>(plan.accesses.size());
  for (AccessView* view = views; const Access& access : plan.accesses) {
    const Source& source = sources[access.reader];
    const std::uint32_t count = source.table != nullptr ? access.columns.size() : 0;
    const auto [columns, columns_place] = parcel.reserve<Column>(count);
    for (std::uint32_t c = 0; c < count; ++c)
      columns[c] = {source.table->field(access.columns[c].column), access.columns[c].reg};
    *view = {source.view, columns_place, access.prefix, count, access.limits};
    if (plan.readers[access.reader].index.hashed_level != access.prefix) view->table.hashed = nullptr;
    ++view;
  }
  return place;
}

// The view has its sink already.
void add_plan(Parcel& parcel, Context& context, const Query& query, const JoinPlan& plan,
              std::span<const Source> sources, const Sink* sink, JoinView& view) {
  const std::size_t start = parcel.size();
  view.plan = parcel.add<char>({});
  view.domains = context.domain_values();
  view.level_count = plan.levels.size();
  view.deciding_levels = std::max(1U, plan.deciding_levels);
  view.constant_count = plan.constants.size();
  if (sink != nullptr) add_head(parcel, query, plan, *sink, view.sink);
  if (needs_ranks(query, plan)) context.dictionary().add_order(view.sink.symbols);
  if (plan.has_step(Step::Action::Text)) context.dictionary().add_texts(view.sink.symbols);
  if (plan.has_step(Step::Action::Make)) {
    std::array<InternTable, 2> tables;
    for (const Step& step : plan.steps) {
      if (step.action == Step::Action::Make)
        tables[step.kind == Kind::Record ? 1 : 0] = context.dictionary().table(step.kind);
    }
    view.dictionary = parcel.add<InternTable>(tables);
    view.operands = parcel.add<Operand>(plan.operands);
  }
  view.registers = plan.registers + (view.sink.words > 1 ? view.sink.words : 0);

  const auto [constants, constants_place] = parcel.reserve<ConstantView>(plan.constants.size());
  for (ConstantView* constant = constants; const auto& [reg, value] : plan.constants) *constant++ = {value, reg};
  view.constants = constants_place;
  view.levels = parcel.add<Level>(plan.levels);
  view.steps = parcel.add<Step>(plan.steps);
  view.accesses = add_accesses(parcel, plan, sources);
  view.plan_bytes = parcel.size() - start;
}

}  // namespace

BoundJoins bind_joins(Context& context, std::span<const JoinToBind> joins) {
  BoundJoins bound;
  std::vector<Control> controls;
  std::vector<SinkView> views;
  bound.joins.reserve(joins.size());
  std::size_t size = 0;
  for (const JoinToBind& join : joins) {
    size += parcel_size(*join.plan, 0) + 3 * sizeof(Value);
    if (bound.sinks.empty() || bound.sinks.back() != join.sink)
      views.push_back(bound.sinks.emplace_back(join.sink)->view(controls.emplace_back()));
  }
  Parcel parcel(context.backend(), size);
  Control* const first = parcel.add<Control>(controls);
  Value* work = parcel.add<Value>(std::vector<Value>(3 * joins.size()));
  bound.results = &first->stop;
  bound.result_words = parcel.size() / sizeof(Value);
  std::size_t s = 0;
  for (const JoinToBind& join : joins) {
    s += bound.sinks[s] != join.sink ? 1 : 0;
    JoinView& view = bound.joins
                         .emplace_back(Join{{.work = work++, .work_limit = join.work_limit, .sink = views[s]},
                                            {0, join.sources[0].table->count}})
                         .view;
    view.sink.control = first + s;
    add_plan(parcel, context, *join.query, *join.plan, join.sources, join.sink, view);
  }

  bound.storage = parcel.send();
  return bound;
}

BoundJoin bind_join(Context& context, const Query& query, const JoinPlan& plan, std::span<const Source> sources,
                    Sink* sink, const PostponedLevel* postponed) {
  const std::size_t root_columns = sources[0].table == nullptr ? query.atoms[*query.root].terms.size() : 0;
  const std::size_t list_size =
      postponed != nullptr ? sizeof(Postponing) + postponed->list.column_count * sizeof(Column) : 0;
  Parcel parcel(context.backend(), parcel_size(plan, root_columns) + list_size);
  JoinView view;
  PaddedControl padded;
  if (sink != nullptr) view.sink = sink->view(padded.control);
  padded.control.postponed = postponed != nullptr ? postponed->count : 0;
  view.sink.control = &parcel.add<PaddedControl>({&padded, 1})->control;
  view.work = &view.sink.control->work;
  if (postponed != nullptr) {
    Postponing list = postponed->list;
    list.columns = parcel.add<Column>({list.columns, list.column_count});
    view.postponing = parcel.add<Postponing>({&list, 1});
    view.streamed_level = postponed->level;
  }
  add_plan(parcel, context, query, plan, sources, sink, view);

  std::vector<Register> registers(root_columns, no_register);
  for (const Access::Column& column : plan.accesses[0].columns) {
    if (root_columns != 0) registers[column.column] = column.reg;
  }
  const Remainder remainder{view, parcel.add<Register>(registers)};
  return {parcel.send(), view, remainder};
}

RemainderPlan plan_remainder(const Query& query, const Inputs& inputs) {
  const std::vector<InputProfile> profiles(inputs.size() + 1);
  RemainderPlan result{compile_join(query, {Move{{*query.root}}}, profiles, std::nullopt)};
  result.indexes = whole_indexes(result.plan, inputs);
  result.sources = sources_of(nullptr, result.indexes);
  return result;
}

std::vector<Index> whole_indexes(const JoinPlan& plan, const Inputs& inputs) {
  std::vector<Index> indexes;
  for (const Reader& reader : std::span(plan.readers).subspan(1))
    indexes.push_back(inputs[reader.input]->index(reader.index)[0]);
  return indexes;
}

std::vector<Source> sources_of(const Table* root, const std::vector<Index>& indexes) {
  std::vector<Source> sources;
  sources.reserve(1 + indexes.size());
  sources.push_back(root != nullptr ? Source{root, {root->view()}} : Source{});
  for (const Index& index : indexes) sources.push_back({&index.table(), index.view()});
  return sources;
}

Status run_slices(Backend& backend, Sink& sink, Range range, double step, bool replans, Effort& effort,
                  const std::function<Control(Range)>& launch) {
  std::uint64_t most = backend.model().joins.most_slice_roots;
  auto size = static_cast<std::uint64_t>(std::clamp(step, 1.0, static_cast<double>(most)));
  Workload workload(backend.options().monitor, range.size());
  while (!range.empty()) {
    const Range slice{range.begin, std::min(range.begin + size, range.end)};
    const Control control = launch(slice);
    backend.poll();
    const Status status = sink.settle(control, slice.size() > 1);
    effort.work += control.work;
    effort.started_outside = effort.started_outside || control.started_outside != 0;
    if (status.code == Status::Code::NeedsMemory) return status;
    if ((control.stop & Control::needs_ids) != 0) return {Status::Code::NeedsIds};
    if ((control.stop & Control::over_limit) != 0) return {Status::Code::OverLimit};
    if (status.done()) {
      range.begin = slice.end;
      workload.advance(slice.size());
      if (!workload.steps_are_slow()) size = std::min(2 * size, most);
    } else if (status.asks_for(Status::Redo::SliceInParts)) {
      size = most = divide_up(slice.size(), 4);
    } else if (!status.asks_for(Status::Redo::Slice) && (replans || !status.asks_for(Status::Redo::Query))) {
      return status;
    } else {
      range.begin += control.roots_done;
      workload.advance(control.roots_done);
    }
  }
  return {};
}

}  // namespace xlog
