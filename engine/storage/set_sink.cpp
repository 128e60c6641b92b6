// A set of rows that changes its form as it fills, as far as its plan allows.
//
// It starts as a hash set, the sparse delta. It becomes a bit matrix once that is small beside the rows that it holds,
// a hash table of bitmaps if its rows lie close together in a column that passes through its rules, and sorted runs if
// a larger hash table would not fit the budget.
#include <algorithm>
#include "engine/storage/hash_table.hpp"
#include "engine/storage/partition_rows.hpp"
#include "engine/storage/sink.hpp"
#include "planner/plan/bit_matrix.hpp"

namespace xlog {
namespace {

class SetSink final : public Sink {
 public:
  SetSink(Backend& backend, const SinkPlan& plan)
      : backend_(backend),
        model_(backend.model().sinks),
        form_(plan.forms[0]),
        recurs_(plan.recursive),
        passing_(plan.may_become(Operator::DenseDelta) ? plan.passing_columns : Columns{}),
        matrix_bytes_(plan.may_become(Operator::DenseDelta) &&
                              matrix_bytes(plan.bounds, passing_, plan.may_reorder) <= model_.most_matrix_bytes
                          ? matrix_bytes(plan.bounds, passing_, plan.may_reorder)
                          : CostModel::never),
        layout_(may_be_matrix() ? make_layout(plan.bounds, matrix_order(plan.bounds, passing_, plan.may_reorder), true)
                                : make_layout(plan.bounds)) {
    if (form_ == Operator::SortedRuns) {
      successor_ = make_sorted_runs(backend, layout_, {}, {});
      return;
    }
    const bool one_word = layout_->words() == 1 && layout_->bits()[0] < 64;
    table_.emplace(backend, layout_, one_word ? SinkView::Form::KeySet : SinkView::Form::WideSet);
  }

  Operator form() const override { return form_; }
  const Layout& key_layout() const override { return successor_ ? successor_->key_layout() : *layout_; }
  bool takes_bitmaps() const override { return successor_ && successor_->takes_bitmaps(); }
  std::uint64_t bytes() const override {
    return successor_ ? successor_->bytes() : table_->bytes_for(table_->capacity());
  }

  // Witnesses may far outnumber rows, so a hint alone never makes a large table, nor asks for memory.
  void expect(std::uint64_t rows) override {
    hint_ = std::min(rows, model_.most_expected_rows);
    if (!successor_) {
      const std::uint64_t guess = std::min(backend_.model().tables.small_rows, backend_.available() / 1024);
      const std::uint64_t wanted =
          table_->size() + std::min({rows, 2 * table_->size() + guess, model_.most_expected_rows});
      if (wanted > table_->capacity() || table_->capacity() == 0) static_cast<void>(make_room(wanted));
    }
    if (successor_) successor_->expect(rows);
  }

  SinkView view(Control& control) override {
    if (successor_) return successor_->view(control);
    control = {.logged = table_->size()};
    return table_->view();
  }

  Status settle(const Control& control, bool divisible) override {
    if (successor_) return successor_->settle(control, divisible);
    table_->note(control);
    work_ += static_cast<double>(control.work);
    if ((control.stop & Control::full) == 0)
      return is_worked_hard() && change_form() ? Status::full(Status::Redo::Query) : Status{};
    const std::uint64_t wanted = std::max<std::uint64_t>(model_.growth * table_->capacity(),
                                                         recurs_ ? 0 : std::min(hint_, model_.most_hinted_rows));
    const std::uint64_t most_bytes =
        std::min(backend_.available() / 16, recurs_ ? model_.most_grown_bytes : UINT64_MAX);
    return make_room(table_->bytes_for(wanted) < most_bytes ? wanted : 2 * table_->capacity());
  }

  std::uint64_t collected() const override {
    return successor_ ? successor_->collected() : table_->size() - published_;
  }

  Counting* begin_publish() override { return successor_ ? successor_->begin_publish() : nullptr; }

  Delta publish() override {
    if (successor_) return successor_->publish();
    const Table delta = table_->keys({published_, table_->size()});
    published_ = table_->size();
    return {delta, delta.count};
  }

  std::shared_ptr<const Rows> rows() const override {
    return successor_ ? successor_->rows() : std::make_shared<TableRows>(table_->keys({0, published_}));
  }

  std::shared_ptr<const Rows> finish() override {
    if (successor_) return successor_->finish();
    const Table keys = table_->keys({0, published_});
    const bool wasteful = table_->capacity() > 2 * published_ + 8192;
    table_.reset();
    return std::make_shared<TableRows>(wasteful ? gather_tables(backend_, {&keys, 1}, layout_) : keys);
  }

 private:
  bool may_be_matrix() const { return matrix_bytes_ != CostModel::never; }

  // A matrix must leave room for the rest of the SCC. It may take more where slices could cure a wrong guess, and most
  // where the hash set would not fit either.
  double matrix_room(bool hash_fits) const {
    const auto available = static_cast<double>(backend_.available());
    return available * (matrix_bytes_ > available / 4 && can_partition() ? 0.55 : hash_fits ? 0.25 : 0.8);
  }

  // A matrix is quicker, so this is for a set that will not soon have one, nor ever one with bitmaps of a passing
  // column.
  bool hash_bitmaps(double rows_per_bitmap) {
    const bool is_near =
        matrix_bytes_ <= model_.matrix_bytes_per_row * static_cast<double>(model_.growth * table_->size());
    const bool matrix_suits = matrix_bytes_ <= static_cast<double>(backend_.available()) / 4 &&
                              (is_near || std::ranges::count(passing_, layout_->order().back()) != 0);
    if (table_->size() <= model_.least_bitmap_rows || table_->view().form != SinkView::Form::KeySet || matrix_suits)
      return false;
    SharedLayout layout;
    double most = rows_per_bitmap;
    for (const std::uint32_t column : passing_) {
      SharedLayout candidate = layout_for(layout_->bounds(), column);
      const double rows = candidate->words() == 1 && candidate->bits()[0] < 64 ? table_->rows_per_bitmap(column) : 0;
      if (rows > most) std::tie(layout, most) = std::pair(std::move(candidate), rows);
    }
    if (!layout) return false;
    const Table all = table_->keys({0, table_->size()});
    table_.reset();
    const Table rows = gather_tables(backend_, {&all, 1}, layout);
    const std::uint64_t bitmaps = sorted_copy(backend_, {&rows, 1}, layout, true).count;
    successor_ =
        make_matrix_sink(backend_, layout, rows.slice({0, published_}), rows.slice({published_, rows.count}), bitmaps);
    form_ = Operator::DenseDelta;
    return true;
  }

  // Where each row is found many times, bitmaps save more than the rows held would suggest. It is asked each time that
  // the work has doubled.
  bool is_worked_hard() {
    if (work_ < next_look_ || work_ < model_.hard_work_per_row * static_cast<double>(table_->size())) return false;
    next_look_ = 2 * work_;
    return true;
  }

  bool change_form() {
    if (matrix_bytes_ > std::min(model_.matrix_bytes_per_step * work_, static_cast<double>(backend_.available()) / 16))
      return !passing_.empty() && hash_bitmaps(model_.rows_per_bitmap / 4);
    succeed(true);
    return true;
  }

  Status make_room(std::uint64_t rows) {
    if (!passing_.empty() && hash_bitmaps(model_.rows_per_bitmap)) return Status::full(Status::Redo::Query);
    const std::uint64_t hash_bytes = table_->bytes_for(table_->capacity_for(rows));
    const bool hash_fits = hash_bytes <= backend_.available() / 2;
    const bool is_burst = recurs_ && table_->size() > 4 * published_;
    const double per_row = is_burst ? model_.burst_bytes_per_row : model_.matrix_bytes_per_row;
    const double worth = std::max(
        {model_.free_matrix_bytes, static_cast<double>(hash_bytes), per_row * static_cast<double>(table_->size())});
    const bool dense = matrix_bytes_ <= worth && matrix_bytes_ <= matrix_room(hash_fits);
    if (!dense && hash_fits) {
      table_->reserve(rows);
      form_ = Operator::SparseDelta;
      return Status::full(Status::Redo::Slice);
    }
    if (!dense && table_->capacity() != 0 && can_partition()) {
      const double excess = matrix_bytes_ / matrix_room(false);
      return Status::needs_memory(excess > 1 && excess < 64 ? excess : 4);
    }
    succeed(dense);
    return Status::full(dense ? Status::Redo::Query : Status::Redo::Slice);
  }

  void succeed(bool dense) {
    const Table published = table_->keys({0, published_});
    const Table collected = table_->keys({published_, table_->size()});
    table_.reset();
    successor_ = dense ? make_matrix_sink(backend_, layout_, published, collected)
                       : make_sorted_runs(backend_, layout_, published, collected);
    form_ = successor_->form();
  }

  Backend& backend_;
  const CostModel::Sinks& model_;
  Operator form_;
  bool recurs_;
  Columns passing_;
  double matrix_bytes_;
  SharedLayout layout_;
  std::optional<HashTable> table_;
  std::uint64_t published_ = 0;
  std::uint64_t hint_ = 0;
  std::unique_ptr<Sink> successor_;
  double work_ = 0;  // Of the joins into it.
  double next_look_ = model_.least_hard_work;
};

}  // namespace

std::unique_ptr<Sink> make_set_sink(Backend& backend, const SinkPlan& plan) {
  return std::make_unique<SetSink>(backend, plan);
}

}  // namespace xlog
