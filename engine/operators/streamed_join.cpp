#include "engine/operators/streamed_join.hpp"

#include <algorithm>
#include <array>

#include "engine/backend/kernels/streams.hpp"
#include "engine/base/monitor.hpp"
#include "engine/operators/bound_join.hpp"
#include "engine/operators/continuation.hpp"

namespace xlog {
namespace {

using Yield = StreamPlan::Yield;

static_assert(StreamedLevel::most_sides <= std::extent_v<decltype(Postponing::sides)> &&
              StreamedLevel::most_sides <= 2 + std::extent_v<decltype(Streams::further_keys)>);

const Access& access_of(const QueryPlan& plan, std::uint32_t side) {
  return plan.join.accesses[plan.join.levels[plan.streamed->level].first_access + plan.streamed->sides[side]];
}

IndexedRows& input_of(const QueryPlan& plan, const Inputs& inputs, std::uint32_t side) {
  return *inputs[plan.join.readers[access_of(plan, side).reader].input];
}

std::uint32_t key_column(const QueryPlan& plan, std::uint32_t side) {
  return access_of(plan, side).columns[access_of(plan, side).prefix].column;
}

Bounds key_bounds(const QueryPlan& plan, const Inputs& inputs) {
  Bounds keys;
  for (std::uint32_t side = 0; side < plan.streamed->sides.size(); ++side)
    keys = keys | input_of(plan, inputs, side).bounds()[key_column(plan, side)];
  return keys;
}

class StreamedRun {
 public:
  StreamedRun(Context& context, const QueryPlan& plan, const Inputs& inputs, Output out)
      : context_(context),
        backend_(context.backend()),
        plan_(plan),
        inputs_(inputs),
        out_(out),
        indexes_(whole_indexes(plan.join, inputs)),
        keys_(key_bounds(plan, inputs)),
        streams_(plan_streams(plan.query, plan.order, *plan.streamed, {repeats(0), repeats(1)}, inputs.size())),
        rest_(context, streams_.rest, inputs, out),
        layout_(make_layout(row_bounds())) {
    for (std::uint32_t c = 0; c < saved(); ++c)
      columns_.push_back({layout_->field(c), plan.streamed->progress.registers[streams_.bindings.head[c].id()]});
  }

  // In slices whose bindings should just fill the list. Those that find no room are finished by searching.
  Status run(const Table& root) {
    const CostModel::Streams& model = backend_.model().streams;
    const std::uint64_t bytes_per_binding = (layout_->words() + 6 + further_sides()) * sizeof(Value);
    const bool is_below_root = plan_.streamed->level == 1;
    const Workload workload(backend_.options().monitor, root.count);
    double per_root = is_below_root ? 1 : 4 * plan_.streamed->bindings_per_root;
    for (Range roots{0, root.count}; !roots.empty();) {
      const auto most = static_cast<double>(
          std::clamp<std::uint64_t>(backend_.available() / 4 / bytes_per_binding, 1, model.most_postponed));
      const auto size = static_cast<std::uint64_t>(std::clamp(most / per_root, 1.0, static_cast<double>(roots.size())));
      const auto capacity = static_cast<std::uint64_t>(std::clamp(per_root * static_cast<double>(size), 1.0, most));
      Postponed list{allocate_rows(capacity), backend_.allocate(2 * capacity),
                     backend_.allocate(further_sides() * capacity)};
      Status status = walk(root, {roots.begin, roots.begin + size}, list);
      if (!is_below_root)
        per_root = std::max(per_root / 4, 1.5 * static_cast<double>(list.wanted) / static_cast<double>(size));
      if (status.done() && list.rows.count != 0) status = finish(std::move(list));
      if (!status.done()) return status;
      roots.begin += size;
      workload.advance(size);
    }
    return {};
  }

 private:
  struct Postponed {
    Table rows;
    Array<Value> ranges;
    Array<Value> further_ranges;
    std::uint64_t wanted = 0;  // Places, which may be more than it had.
  };

  const Index& index_of(std::uint32_t side) const { return indexes_[access_of(plan_, side).reader - 1]; }
  bool repeats(std::uint32_t side) const { return index_of(side).repeats(backend_, key_column(plan_, side)); }
  std::uint32_t further_sides() const { return plan_.streamed->sides.size() - 2; }
  std::uint32_t saved() const { return streams_.bindings.head.size(); }

  Table allocate_rows(std::uint64_t count) const {
    return {.layout = layout_, .data = backend_.allocate(count * layout_->words()), .count = count, .may_repeat = true};
  }

  RowBounds row_bounds() const {
    RowBounds bounds = context_.head_bounds(streams_.bindings, inputs_);
    bounds.push_back(streams_.yield == Yield::Matches ? keys_ : Bounds{0, backend_.model().streams.most_streamed});
    if (streams_.yield == Yield::Sums) bounds.push_back(Bounds::all());
    for (const StreamPlan::Label& label : streams_.labels) {
      if (streams_.yield == Yield::Matches)
        bounds.push_back(input_of(plan_, inputs_, label.side).bounds()[label.column]);
    }
    return bounds;
  }

  // A slice that runs again loses the bindings that it had postponed. One that goes on from a checkpoint keeps them,
  // since its sink takes a row twice.
  Status walk(const Table& root, Range roots, Postponed& list) {
    const CostModel::Streams& model = backend_.model().streams;
    PostponedLevel postponed{plan_.streamed->level,
                             {model.least_postponed, model.most_streamed, columns_.data(), saved(), layout_->words(),
                              list.rows.data.get(), list.ranges.get(), list.rows.count, list.further_ranges.get()}};
    std::ranges::copy(plan_.streamed->sides, postponed.list.sides);
    const std::vector<Source> sources = sources_of(&root, indexes_);
    std::uint64_t last_begin = roots.begin;
    const auto launch = [&](Range slice) {
      if (std::exchange(last_begin, slice.begin) != slice.begin) postponed.count = list.wanted;
      const BoundJoin bound = bind_join(context_, plan_.query, plan_.join, sources, &out_.sink, &postponed);
      Join join{bound.view, slice};
      join.view.work_limit = out_.effort.left();
      const Control control = backend_.launch(join);
      list.wanted = control.postponed;
      return control;
    };
    out_.sink.expect(2 * roots.size() + 1024);
    const Status status =
        run_slices(backend_, out_.sink, roots, static_cast<double>(roots.size()), false, out_.effort, launch);
    list.rows.count = std::min(list.rows.count, list.wanted);
    return status;
  }

  const NodeId* narrow_keys(std::uint32_t side, std::uint32_t below = 0) const {
    return index_of(side).narrow_keys(backend_, key_column(plan_, side), keys_.low, below).get();
  }

  TrieLevel trie_level(std::uint32_t side) const {
    const Index& index = index_of(side);
    const Access& access = access_of(plan_, side);
    return {narrow_keys(side), index.table().view(),
            access.prefix == 0 ? Field{} : index.table().field(access.columns[access.prefix - 1].column),
            repeats(side)};
  }

  // A sum or a product of the same column on both sides does not depend on which is which.
  bool reads_sides_alike() const {
    const auto& labels = streams_.labels;
    return labels.empty() ||
           (streams_.yield == Yield::Sums && labels.size() == 2 && labels[0].column == labels[1].column);
  }

  // Returns the bindings in the order of their marked ranges.
  Array<Value> group(const Streams& kernel, Value* ranges) const {
    const std::uint64_t count = kernel.items.size();
    const Limits limits = access_of(plan_, 0).limits;
    const TrieLevel* sides = kernel.sides;
    Array<Value> order = backend_.allocate(count);
    const ChooseSides choose{.sides = {sides[0], sides[1]},
                             .ranges = ranges,
                             .order = order.get(),
                             .binding_bits = kernel.binding_bits,
                             .least_marked = kernel.least_marked,
                             .is_limited = limits.lower != no_register || limits.upper != no_register,
                             .are_alike = sides[0].keys == sides[1].keys && reads_sides_alike()};
    backend_.for_each(count, choose);
    const std::uint64_t rows = std::max(sides[0].rows.count, sides[1].rows.count);
    backend_.sort(order, count, 1,
                  std::array{bit_length((rows >> choose.dropped_bits()) + 1) + 1 + kernel.binding_bits});
    return order;
  }

  std::uint32_t labelled_sides() const {
    std::uint32_t sides = 0;
    for (const StreamPlan::Label& label : streams_.labels) sides |= 1U << label.side;
    return sides;
  }

  // The bits of each row from its key down to its label. Without a label, that is the key alone.
  LabelledKeys labelled_keys(std::uint32_t side, const Field& label) const {
    if ((labelled_sides() >> side & 1) == 0) return {narrow_keys(side)};
    const Field key = index_of(side).table().field(key_column(plan_, side));
    const std::uint32_t shift = key.shift - label.shift;
    if (key.word != label.word || key.shift <= label.shift || shift + bit_length(keys_.high - keys_.low + 1) > 32)
      return {};
    return {narrow_keys(side, shift), shift};
  }

  LabelSum label_sum() const {
    LabelSum sum{.bias = streams_.kind == Kind::Signed ? sign_bit : 0, .multiplies = streams_.op == Op::Multiply};
    sum.labels[0] = sum.labels[1] = {sum.bias + (sum.multiplies ? 1 : 0)};
    for (const StreamPlan::Label& label : streams_.labels)
      sum.labels[label.side] = index_of(label.side).table().field(label.column);
    for (std::uint32_t side = 0; side < 2 && backend_.is_host() && further_sides() == 0; ++side)
      sum.streamed[side] = labelled_keys(side, sum.labels[side]);
    return sum;
  }

  Status launch(Streams kernel) {
    const double work_per_key = backend_.model().streams.work_per_key;
    kernel.most_keys =
        static_cast<std::uint64_t>(std::min(static_cast<double>(out_.effort.left()) / work_per_key, 0x1p63));
    const Control control = backend_.launch(kernel);
    backend_.poll();
    out_.effort.work += static_cast<std::uint64_t>(work_per_key * static_cast<double>(control.work)) + 1;
    return {(control.stop & Control::over_limit) != 0 ? Status::Code::OverLimit : Status::Code::Done};
  }

  Status finish(Postponed list) {
    Streams kernel{.sides = {trie_level(0), trie_level(1)},
                   .key_count = static_cast<std::uint32_t>(keys_.span()),
                   .ranges = list.ranges.get(),
                   .binding_bits = bit_length(list.rows.count),
                   .least_marked = backend_.model().streams.least_marked,
                   .items = {0, list.rows.count},
                   .further_sides = further_sides(),
                   .further_ranges = list.further_ranges.get(),
                   .rows = list.rows.data.get(),
                   .words = layout_->words()};
    for (std::uint32_t s = 0; s < further_sides(); ++s) kernel.further_keys[s] = narrow_keys(2 + s);
    Array<Value> order = group(kernel, list.ranges.get());
    kernel.order = order.get();
    if (streams_.yield == Yield::Matches) return list_matches(kernel);

    kernel.count = layout_->field(saved());
    if (streams_.yield == Yield::Sums) {
      kernel.task = Streams::Task::Sum;
      kernel.total = layout_->field(saved() + 1);
      kernel.sum = label_sum();
      kernel.labelled_sides = labelled_sides();
    }
    const Status status = launch(kernel);
    order = list.ranges = list.further_ranges = nullptr;
    return status.done() ? rest_.run(list.rows) : status;
  }

  // They are counted first, and then go through the rest in batches of a bounded size.
  Status list_matches(Streams kernel) {
    const std::uint64_t items = kernel.items.size();
    const Array<Value> sizes = backend_.allocate(items, Backend::Fill::Zero);
    kernel.sizes = sizes.get();
    Status status = launch(kernel);
    if (!status.done()) return status;
    const Array<Value> starts = backend_.allocate(items);
    PrefixSums sums{sizes.get(), starts.get(), listed_at_once(backend_, *layout_)};
    const Counted counted = backend_.count(items, sums);
    const std::uint64_t cut_words = 2 * (counted.total / sums.step + 1);
    const Array<Value> cut_places = backend_.allocate(cut_words, Backend::Fill::Zero);
    sums.cuts = cut_places.get();
    backend_.write(items, sums, counted);
    std::vector<Value> cuts = backend_.to_host(sums.cuts, cut_words);
    cuts.insert(cuts.end(), {items, counted.total});

    std::vector<LabelMove> moves;
    moves.reserve(streams_.labels.size());
    for (const StreamPlan::Label& label : streams_.labels) {
      moves.push_back(
          {label.side, index_of(label.side).table().field(label.column), layout_->field(saved() + 1 + moves.size())});
    }
    const Array<LabelMove> spilled = fill_small_array(backend_, kernel.labels, moves);
    kernel.task = Streams::Task::List;
    kernel.labelled_sides = labelled_sides();
    kernel.key = layout_->field(saved());
    kernel.starts = starts.get();
    for (std::size_t c = 0; c < cuts.size() && status.done(); c += 2) {
      if (cuts[c + 1] <= kernel.first_match) continue;
      const Table matches = allocate_rows(cuts[c + 1] - kernel.first_match);
      kernel.items.end = cuts[c];
      kernel.matches = matches.data.get();
      status = launch(kernel);
      if (status.done()) status = rest_.run(matches);
      kernel.items.begin = cuts[c];
      kernel.first_match = cuts[c + 1];
    }
    return status;
  }

  Context& context_;
  Backend& backend_;
  const QueryPlan& plan_;
  const Inputs& inputs_;
  Output out_;
  std::vector<Index> indexes_;
  Bounds keys_;
  StreamPlan streams_;
  Continuation rest_;
  SharedLayout layout_;          // Of the rest's root.
  std::vector<Column> columns_;  // Its first ones, which the join fills.
};

}  // namespace

bool takes_streams(const QueryPlan& plan, const Inputs& inputs) {
  if (!plan.streamed) return false;
  const IndexedRows& root = *inputs[plan.join.readers[0].input];
  const CostModel& model = root.backend().model();
  std::uint64_t rows = 0;
  for (std::uint32_t side = 0; side < plan.streamed->sides.size(); ++side)
    rows = std::max(rows, input_of(plan, inputs, side).size());
  return static_cast<double>(root.size()) * plan.streamed->work_per_root >=
             std::max(model.streams.least_work, model.streams.work_per_row * static_cast<double>(rows)) &&
         rows < most_edges && model.suits_array(key_bounds(plan, inputs).span(), rows) &&
         32 * rows < root.backend().available();
}

Status run_streamed(Context& context, const QueryPlan& plan, const Inputs& inputs, Output out) {
  StreamedRun run(context, plan, inputs, out);
  Status status;
  inputs[plan.join.readers[0].input]->scan([&](const Table& root) {
    if (status.done()) status = run.run(root);
  });
  return status;
}

}  // namespace xlog
