// Fused aggregates: a cell of accumulators for each group, found by its key directly or through a hash table.
#include <bit>
#include <cmath>

#include "engine/backend/kernels/private_groups.hpp"
#include "engine/backend/kernels/sink_kernels.hpp"
#include "engine/base/parallel.hpp"
#include "engine/storage/hash_table.hpp"
#include "engine/storage/sink.hpp"

namespace xlog {
namespace {

RowBounds key_bounds(const RowBounds& bounds, const std::vector<Aggregate>& aggregates) {
  RowBounds key;
  for (std::size_t c = 0; c < bounds.size(); ++c) {
    if (aggregates[c] == Aggregate::None) key.push_back(bounds[c]);
  }
  return key;
}

// All the cells, and the way from a cell to a row.
struct Cells {
  SharedLayout layout;
  SinkView sink;
  std::vector<GroupColumn> columns;
  std::uint64_t count = 0;
  std::uint32_t copy = 0;

  // Of the `listed` groups, or else of all. The list is that of the changed ones.
  Table rows(Backend& backend, Value flag, const Value* listed = nullptr, std::uint64_t listed_count = 0) const {
    GroupRows kernel{.sink = sink, .listed = listed, .flag = flag, .copy = copy, .words = layout->words()};
    const auto spilled = fill_small_array(backend, kernel.columns, columns);
    if (listed == nullptr || flag != group_changed) {
      const Expanded found = expand(backend, listed != nullptr ? listed_count : count, kernel, layout->words());
      const auto is_key = [](const GroupColumn& column) { return column.accumulator.aggregate == Aggregate::None; };
      return {layout, found.data, found.count, false,
              listed == nullptr && sink.form == SinkView::Form::DenseGroups &&
                  std::ranges::is_partitioned(columns, is_key)};
    }
    Table table = allocate_table(backend, layout, listed_count);
    kernel.out = table.data.get();
    backend.for_each(listed_count, kernel);
    return table;
  }
};

class AggregateSink final : public Sink {
 public:
  AggregateSink(Backend& backend, const SinkPlan& plan)
      : backend_(backend),
        layout_(make_layout(plan.bounds)),
        key_layout_(make_layout(key_bounds(plan.bounds, plan.aggregates))),
        aggregates_(plan.aggregates),
        kinds_(plan.kinds),
        sums_(plan.merge == MergeRule::Sum || plan.merge == MergeRule::GrowingSum),
        lasting_(plan.loses_rows()),
        has_one_query_(plan.has_one_query),
        widens_(plan.may_widen && std::ranges::count(kinds_, Kind::Float) != 0) {
    // Many groups gain more from small cells than they risk by a fresh start. Lasting ones keep their limbs' places.
    if (!lasting_ && plan.expected_rows > backend.model().tables.small_rows) window_ = SumWindow::narrowest();
    expect(plan.expected_rows);
  }

  Operator form() const override { return Operator::FusedAggregate; }
  const Layout& key_layout() const override { return *key_layout_; }

  std::uint64_t bytes() const override {
    return (cells_ ? capacity() * cell_words() * sizeof(Value) : 0) + sealed_.bytes();
  }

  std::vector<Accumulator> accumulators() const override {
    std::vector<Accumulator> result;
    std::uint32_t offset = 1;
    for (std::size_t c = 0; c < aggregates_.size(); ++c) {
      if (aggregates_[c] == Aggregate::None) continue;
      result.push_back({aggregates_[c], kinds_[c], offset});
      offset += width(c);
    }
    return result;
  }

  void expect(std::uint64_t rows) override {
    if (cells_ || private_ || rows == 0) return;
    const CostModel& model = backend_.model();
    hint_ = std::min({rows, model.sinks.most_hinted_rows, model.sinks.most_expected_rows});
    const double keys = key_layout_->words() == 1 ? static_cast<double>(key_layout_->last_key()) + 1 : 1e30;
    const double dense_bytes = keys * cell_words() * sizeof(Value);
    const double worth = model.sinks.groups_per_row * static_cast<double>(rows) + model.sinks.free_groups;
    if (!widens_ && keys <= worth && dense_bytes <= static_cast<double>(backend_.available()) / 4) {
      table_.reset();
    } else {
      table_.emplace(backend_, key_layout_, SinkView::Form::HashGroups);
      table_->reserve(
          std::max(last_capacity_, std::min({rows, model.tables.small_rows, model.sinks.most_expected_rows})));
    }
    allocate_cells(0);
  }

  SinkView view(Control& control) override {
    expect(1);
    control = {.logged = table_ ? table_->size() : 0, .changed = changed_count_};
    SinkView sink = current_sink();
    if (private_) {
      private_->columns = cells().columns;
      sink.private_groups = &*private_;
    }
    return sink;
  }

  Status settle(const Control& control, bool /*divisible*/) override {
    if (private_) return settle_private(control);
    if (table_) table_->note(control);
    changed_count_ = control.changed;
    if ((control.stop & (Control::full | Control::narrow_window)) == 0) return {};
    const SumWindow window = (control.stop & Control::narrow_window) != 0 ? window_.wider() : window_;
    const std::uint64_t old_capacity = capacity();
    if (sums_ && !lasting_) {
      cells_ = nullptr;
      if (table_) table_->clear();
    }
    const bool takes_hint = hint_ * cell_words() * sizeof(Value) < backend_.available() / 16;
    const std::uint64_t more = std::max(4 * old_capacity, takes_hint ? hint_ : 0);
    if (table_) table_->reserve(last_capacity_ = (control.stop & Control::full) != 0 ? more : old_capacity);
    if (sums_) {
      restart(lasting_ ? old_capacity : 0, window);
    } else {
      allocate_cells(old_capacity);
    }
    return Status::full(sums_ ? Status::Redo::AllQueries : Status::Redo::Slice);
  }

  std::uint64_t collected() const override {
    if (!cells_ || lasting_) return changed_count_ + sealed_.size();
    return table_ ? table_->size() : backend_.count(capacity(), GroupRows{.sink = current_sink()}).total;
  }

  bool takes_repeats() const override { return !sums_; }
  // Estimates of groups are poor, so a sum's table must first have grown to many slices. That of a minimum grows
  // without a fresh start, so there is no later time to ask.
  bool seals(double work) const override {
    constexpr std::uint64_t least_slices = 8;
    const std::uint64_t least = least_slices * backend_.model().sinks.sealed_groups;
    if (!has_one_query_) return false;
    if (sums_) return cells_ && table_ && capacity() >= least;
    return !lasting_ && work >= static_cast<double>(least) &&
           (key_layout_->words() > 1 || key_layout_->last_key() >= least);
  }

  std::uint64_t sealed() const override { return sealed_.size(); }

  void seal() override {
    if (!cells_) return;
    const Table groups = cells().rows(backend_, group_changed);
    sealed_.add(groups, groups.count);
    last_capacity_ = std::min(2 * backend_.model().sinks.sealed_groups, 8 * groups.count);
    cells_ = nullptr;
    table_.reset();
  }

  bool begin_private_groups(std::uint32_t key_column) override {
    if (!has_one_query_ || lasting_ || key_layout_->words() != 1) return false;
    const CostModel::Sinks& model = backend_.model().sinks;
    const std::uint32_t other_bits = key_layout_->bits()[0] - std::bit_width(key_layout_->field(key_column).mask);
    const double bytes = std::ldexp((cell_words() + 1) * sizeof(Value), static_cast<int>(other_bits));
    if (static_cast<double>(key_layout_->last_key()) < model.least_private_keys || bytes > model.most_private_bytes ||
        bytes * static_cast<double>(thread_count()) > static_cast<double>(backend_.available()) / 8)
      return false;
    discard();
    private_.emplace();
    private_->key_column = key_column;
    private_->words = layout_->words();
    return true;
  }

  void end_private_groups(bool is_complete) override {
    private_.reset();
    if (!is_complete) discard();
  }

  void discard() override {
    sealed_ = {};
    if (lasting_ && cells_) return restart(capacity(), window_);
    last_capacity_ = table_ ? table_->capacity() : 0;
    cells_ = nullptr;
    table_.reset();
  }

  Table superseded() const override {
    return changed_count_ == 0 ? Table{layout_}
                               : cells().rows(backend_, group_published, changed_.get(), changed_count_);
  }

  Delta publish() override {
    if (sealed_.size() != 0) {
      // No rule reads such a relation before it is complete, so its delta is only counted.
      XLOG_ASSERT(!cells_ && finished_->size() == 0);
      finished_ = std::make_shared<TableRows>(std::exchange(sealed_, {}));
      return {Table{layout_}, finished_->size()};
    }
    if (!cells_ || (lasting_ && changed_count_ == 0)) return {Table{layout_}};
    const Table delta = cells().rows(backend_, group_changed, changed_.get(), changed_count_);
    changed_count_ = 0;
    if (lasting_) {
      published_ = std::make_shared<Lasting>(*this);
    } else {
      finished_->add(delta, delta.count);
      cells_ = nullptr;
      last_capacity_ = 0;
    }
    return {delta, delta.count};
  }

  // Rows hold rounded sums of floats, so the cells stay, and only their keys are packed anew.
  bool widen(const RowBounds& bounds) override {
    if (!widens_) return false;
    layout_ = make_layout(bounds);
    key_layout_ = make_layout(key_bounds(bounds, aggregates_));
    if (table_) table_->repack(key_layout_);
    if (published_) published_ = std::make_shared<Lasting>(*this);
    return true;
  }

  std::shared_ptr<const Rows> rows() const override { return published_ ? published_ : finished_; }

  std::shared_ptr<const Rows> finish() override {
    return published_ ? std::make_shared<TableRows>(cells().rows(backend_, group_published)) : rows();
  }

 private:
  // Reads the groups only if someone asks, so that a round of a linear recursion costs no more than its delta.
  class Lasting final : public Rows {
   public:
    explicit Lasting(const AggregateSink& groups) : groups_(groups) {}

    std::uint64_t size() const override { return table().count; }
    void scan(Backend& /*backend*/, const TableVisitor& visit) const override { visit(table()); }
    std::vector<Value> sample(Backend& backend) const override { return sample_rows(backend, table()); }

   private:
    const Table& table() const {
      if (!table_.layout) table_ = groups_.cells().rows(groups_.backend_, group_published);
      return table_;
    }

    const AggregateSink& groups_;
    mutable Table table_;
  };

  Status settle_private(const Control& control) {
    for (const auto& [data, count] : std::exchange(private_->blocks, {})) {
      if (control.stop == 0) sealed_.add({layout_, data, count}, count);
    }
    if ((control.stop & Control::narrow_window) == 0) return {};
    window_ = window_.wider();
    return Status::full(Status::Redo::Slice);
  }

  std::uint32_t width(std::size_t column) const {
    return aggregates_[column] == Aggregate::None                                   ? 0
           : aggregates_[column] == Aggregate::Sum && kinds_[column] == Kind::Float ? window_.words()
                                                                                    : 1;
  }

  std::uint32_t accumulator_words() const {
    std::uint32_t words = 0;
    for (std::size_t c = 0; c < aggregates_.size(); ++c) words += width(c);
    return words;
  }

  std::uint32_t cell_words() const { return 1 + accumulator_words() * (lasting_ ? 2 : 1); }
  std::uint64_t capacity() const { return table_ ? table_->capacity() : key_layout_->last_key() + 1; }

  // Keeps the first `kept` cells, and the list of changed ones.
  void allocate_cells(std::uint64_t kept) {
    const Array<Value> cells = backend_.allocate(capacity() * cell_words(), Backend::Fill::Zero);
    backend_.copy(cells.get(), cells_.get(), kept * cell_words() * sizeof(Value));
    cells_ = cells;
    if (!lasting_) return;
    const Array<Value> changed = backend_.allocate(capacity());
    backend_.copy(changed.get(), changed_.get(), changed_count_ * sizeof(Value));
    changed_ = changed;
  }

  // Drops what the round has added to the sums. The first `kept` cells hold what they have published.
  void restart(std::uint64_t kept, SumWindow window) {
    const Array<Value> old_cells = std::exchange(cells_, nullptr);
    const std::uint32_t old_words = accumulator_words();
    const SumWindow old_window = std::exchange(window_, window);
    changed_count_ = 0;
    allocate_cells(0);
    if (kept == 0) return;
    RestoreGroups kernel{.from = old_cells.get(), .from_copy = old_words, .to = cells_.get()};
    const auto spilled = fill_small_array(backend_, kernel.sources, word_sources(old_window));
    backend_.for_each(kept, kernel);
  }

  // A wider window has zeros below the limbs of a narrower one, and their sign above.
  std::vector<WordSource> word_sources(SumWindow narrower) const {
    std::vector<WordSource> sources(accumulator_words());
    std::uint32_t old_word = 0;
    for (const Accumulator& accumulator : accumulators()) {
      const bool has_limbs = accumulator.aggregate == Aggregate::Sum && accumulator.kind == Kind::Float;
      std::uint32_t at = accumulator.offset - 1 + (has_limbs ? (narrower.first - window_.first) / 64 : 0);
      for (const std::uint32_t end = at + (has_limbs ? narrower.words() : 1); at < end; ++at)
        sources[at] = {WordSource::Take::Word, old_word++};
      for (; has_limbs && at < accumulator.offset - 1 + window_.limbs; ++at)
        sources[at] = {WordSource::Take::Sign, old_word - 1};
    }
    return sources;
  }

  SinkView current_sink() const {
    SinkView sink = table_ ? table_->view() : SinkView{.form = SinkView::Form::DenseGroups};
    const std::vector<Accumulator> all = accumulators();
    sink.combines = sink.words == 1 && all.size() == 1 && all[0].is_plain();
    sink.has_few_groups = !table_ && capacity() <= backend_.model().sinks.few_groups;
    sink.cells = cells_.get();
    sink.changed = changed_.get();
    sink.cell_words = cell_words();
    sink.window = window_;
    return sink;
  }

  Cells cells() const {
    Cells result{layout_, current_sink(), {}, table_ ? table_->size() : capacity(), lasting_ ? accumulator_words() : 0};
    const std::vector<Accumulator> all = accumulators();
    for (std::uint32_t c = 0, key = 0; c < aggregates_.size(); ++c) {
      if (aggregates_[c] == Aggregate::None) {
        result.columns.push_back({key_layout_->field(key++), {Aggregate::None}, layout_->field(c)});
      } else {
        result.columns.push_back({{}, all[c - key], layout_->field(c)});
      }
    }
    return result;
  }

  Backend& backend_;
  SharedLayout layout_;
  SharedLayout key_layout_;
  std::vector<Aggregate> aggregates_;
  std::vector<Kind> kinds_;
  bool sums_;  // A sum cannot take a contribution twice.
  bool lasting_;
  bool has_one_query_;
  bool widens_;  // In place, which takes a hash table.
  SumWindow window_;
  std::optional<HashTable> table_;
  std::uint64_t hint_ = 0;
  std::uint64_t last_capacity_ = 0;
  Array<Value> cells_;
  Array<Value> changed_;
  std::uint64_t changed_count_ = 0;
  TableRows sealed_;
  std::optional<PrivateGroups> private_;
  std::shared_ptr<TableRows> finished_ = std::make_shared<TableRows>();
  std::shared_ptr<const Rows> published_;
};

}  // namespace

std::unique_ptr<Sink> make_aggregate_sink(Backend& backend, const SinkPlan& plan) {
  return std::make_unique<AggregateSink>(backend, plan);
}

}  // namespace xlog
