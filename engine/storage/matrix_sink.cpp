// The dense delta: a set of rows as one bit for each row that its bounds allow, or as a hash table of those of its
// bitmaps that are not empty.
#include "engine/backend/kernels/sink_kernels.hpp"
#include "engine/storage/sink.hpp"

#include <bit>
#include <limits>

namespace xlog {
namespace {

struct Matrix {
  SharedLayout layout;
  MatrixShape shape;
  std::uint64_t words = 0;
  Array<Value> data;
  Array<std::uint32_t> pages;

  explicit Matrix(SharedLayout aligned) : layout(std::move(aligned)) {
    const std::uint32_t last = layout->order().back();
    const Field& field = layout->field(last);
    shape = {bit_length(field.mask), (std::max(layout->bounds()[last].high, field.low) - field.low) / 64 + 1};
    shape.words = words = ((layout->last_key() >> shape.last_bits) + 1) * shape.row_words;
  }

  // The host gives memory to a page only when it is first touched.
  void allocate(Backend& backend) {
    const std::uint64_t count = divide_up(words, MatrixShape::page_words) + 1;
    const bool paged = backend.is_host() && words > backend.model().sinks.least_paged_words && count < UINT32_MAX;
    data = backend.allocate(2 * count * MatrixShape::page_words, Backend::Fill::Zero);
    if (paged) shape.pages = (pages = backend.allocate<std::uint32_t>(count, Backend::Fill::Zero)).get();
  }

  // One more cell stays empty, for a search that finds nothing.
  void allocate_hashed(Backend& backend, std::uint64_t cells) {
    shape = {.words = words = cells, .hashed = true};
    data = backend.allocate(3 * (cells + 1), Backend::Fill::Zero);
  }

  Table scan(Backend& backend, Range range, bool publishes) const {
    const Expanded found = expand(backend, range.size(), ScanMatrix{data.get(), shape, range.begin, publishes}, 2);
    return {layout, found.data, found.count, true, !shape.hashed};
  }
};

class MatrixRows final : public Rows {
 public:
  MatrixRows(Matrix matrix, std::uint64_t size, std::vector<Value> sample)
      : matrix_(std::move(matrix)), size_(size), sample_(std::move(sample)) {}

  std::uint64_t size() const override { return size_; }
  std::optional<std::uint32_t> bitmap_column() const override { return matrix_.layout->order().back(); }
  bool compact() const override { return true; }
  std::uint64_t bytes() const override { return (matrix_.shape.hashed ? 3 : 2) * matrix_.words * sizeof(Value); }
  std::vector<Value> sample(Backend& /*backend*/) const override { return sample_; }

  void scan(Backend& backend, const TableVisitor& visit) const override {
    const std::uint64_t row_words = matrix_.shape.hashed ? 1 : matrix_.shape.row_words;
    in_slices(backend, divide_up(backend.model().tables.slice_rows, row_words) * row_words, visit);
  }
  bool scans_whole_sets() const override { return !matrix_.shape.hashed; }

  bool gives_bitmaps(Backend& backend, std::uint32_t column) const override {
    return column == bitmap_column() || can_transpose(backend);
  }

  void scan_for(Backend& backend, std::optional<std::uint32_t> column, const TableVisitor& visit) const override {
    if (!column || column == bitmap_column() || !can_transpose(backend)) return scan(backend, visit);
    const Layout& from = *matrix_.layout;
    const SharedLayout to = layout_for(from.bounds(), *column);
    TransposeMatrix kernel{matrix_.data.get(),
                           matrix_.shape,
                           {from.field(*column), to->field(*column)},
                           {from.field(1 - *column), to->field(1 - *column)}};
    const std::uint64_t squares =
        ((from.bounds()[*column].high - kernel.keys.to.low) / 64 + 1) * matrix_.shape.row_words;
    const std::uint64_t step = divide_up(backend.model().tables.slice_rows, 64);
    for (; kernel.first < squares; kernel.first += step) {
      const Expanded found = expand(backend, std::min(step, squares - kernel.first), kernel, 2);
      if (found.count != 0) visit({to, found.data, found.count, true});
    }
  }

  void scan_sorted(Backend& backend, const RowBounds& bounds, const TableVisitor& visit) const override {
    if (matrix_.shape.hashed || matrix_.layout->order()[0] != 0) return Rows::scan_sorted(backend, bounds, visit);
    const std::uint64_t step =
        backend.model().tables.slice_rows / 64 * std::max<std::uint64_t>(1, 8 * matrix_.words / (size_ + 1));
    if (matrix_.layout->order() == first_columns(bounds.size()))
      return in_slices(backend, step, [&](const Table& words) { visit(expand_bitmaps(backend, words)); });
    // The first column still leads, so slices of whole values of it can be sorted apart.
    const std::uint64_t per_value = matrix_.shape.word_of(Value{1} << matrix_.layout->field(0).shift);
    in_slices(backend, divide_up(step, per_value) * per_value, [&](const Table& words) {
      visit(sorted_copy(backend, {&words, 1}, make_layout(bounds)));
    });
  }

 private:
  bool can_transpose(const Backend& backend) const {
    const Layout& layout = *matrix_.layout;
    return !matrix_.shape.hashed && layout.arity() == 2 && size_ != 0 &&
           layout.bounds()[layout.order()[0]].span() >= backend.model().closures.least_minors_per_bitmap;
  }

  void in_slices(Backend& backend, std::uint64_t step, const TableVisitor& visit) const {
    for (std::uint64_t at = 0; at < matrix_.words; at += step) {
      const Table words = matrix_.scan(backend, {at, std::min(at + step, matrix_.words)}, false);
      if (words.count != 0) visit(words);
    }
  }

  Matrix matrix_;
  std::uint64_t size_;
  std::vector<Value> sample_;
};

class MatrixSink final : public Sink {
 public:
  MatrixSink(Backend& backend, SharedLayout layout, const Table& published, const Table& collected,
             std::uint64_t bitmaps)
      : backend_(backend), matrix_(std::move(layout)), size_(published.count), cells_(bitmaps) {
    bitmaps != 0 ? matrix_.allocate_hashed(backend, std::bit_ceil(3 * bitmaps + 2)) : matrix_.allocate(backend);
    allocate_log();
    backend.for_each(published.count, FillMatrix{published.view(), matrix_.data.get(), matrix_.shape, true});
    backend.for_each(collected.count, FillMatrix{collected.view(), matrix_.data.get(), matrix_.shape, false});
    if (collected.count != 0) logged_ = capacity_ + 1;
    if (published.count != 0) remember(sorted_copy(backend, {&published, 1}, matrix_.layout, true), published.count);
  }

  Operator form() const override { return Operator::DenseDelta; }
  const Layout& key_layout() const override { return *matrix_.layout; }
  bool takes_bitmaps() const override { return true; }
  // A whole matrix never grows.
  std::uint64_t bytes() const override { return matrix_.shape.hashed ? 3 * matrix_.words * sizeof(Value) : 0; }

  SinkView view(Control& control) override {
    control = {.logged = logged_, .changed = cells_};
    return {.form = SinkView::Form::Matrix,
            .log = log_.get(),
            .capacity = capacity_,
            .slots = matrix_.data.get(),
            .matrix = matrix_.shape};
  }

  Status settle(const Control& control, bool /*divisible*/) override {
    logged_ = control.logged;
    cells_ = control.changed;
    if ((control.stop & Control::full) == 0) return {};
    const Matrix old = matrix_;
    matrix_.allocate_hashed(backend_, old.words * backend_.model().sinks.growth);
    backend_.for_each(old.words, FillMatrix{{old.data.get(), old.words, 3, 3}, matrix_.data.get(), matrix_.shape});
    allocate_log();
    return Status::full(Status::Redo::Slice);
  }

  std::uint64_t collected() const override {
    const bool overflowed = logged_ > capacity_;
    const PublishBitmaps count_only{overflowed ? nullptr : log_.get(), matrix_.data.get(), matrix_.shape};
    return logged_ == 0 ? 0 : backend_.count(overflowed ? matrix_.words : logged_, count_only).total;
  }

  Counting* begin_publish() override {
    if (logged_ == 0 || logged_ > capacity_) return nullptr;
    next_delta_ = allocate_table(backend_, matrix_.layout, logged_, true);
    // Only the host sorts in place.
    if (backend_.is_host() && logged_ >= backend_.model().sinks.least_sorted_bitmaps) {
      backend_.sort(log_, logged_, 1, matrix_.layout->bits());
      next_delta_.sorted = true;
    }
    publishing_ = {log_.get(), matrix_.data.get(), matrix_.shape, next_delta_.data.get()};
    counting_.items = logged_;
    return &counting_;
  }

  // Where the log overflowed, the delta is so large a part of the matrix that a scan costs no more.
  Delta publish() override {
    Delta delta{Table{.layout = matrix_.layout, .is_bitmap = true}};
    if (logged_ > capacity_) {
      delta.table = matrix_.scan(backend_, {0, matrix_.words}, true);
      delta.rows = count_rows(backend_, delta.table);
    } else if (logged_ != 0) {
      if (!next_delta_.data) backend_.count_each({begin_publish()});
      delta = {std::exchange(next_delta_, {}), counting_.total};
    }
    delta.table.known_rows = delta.rows;
    logged_ = 0;
    size_ += delta.rows;
    remember(delta.table, delta.rows);
    return delta;
  }

  std::shared_ptr<const Rows> rows() const override {
    if (history_) return history_;
    return std::make_shared<MatrixRows>(matrix_, size_, sample_);
  }

 private:
  // A log that has overflowed stays so.
  void allocate_log() {
    const CostModel::Sinks& model = backend_.model().sinks;
    const std::uint64_t capacity = std::min(matrix_.words / (matrix_.shape.hashed ? 4 : 16), model.most_expected_rows) +
                                   model.least_log_rows / 4 + 1;
    const Array<Value> log = backend_.allocate(capacity);
    if (logged_ > capacity_) logged_ = capacity + 1;
    backend_.copy(log.get(), log_.get(), (logged_ > capacity ? 0 : logged_) * sizeof(Value));
    log_ = log;
    capacity_ = capacity;
  }

  // While the matrix is sparse, its deltas are the cheaper way to read it.
  void remember(const Table& words, std::uint64_t rows) {
    if (!history_) return;
    history_->add(words, rows);
    if (history_->entries() <= std::min(matrix_.words / 32 + 1024, backend_.model().sinks.most_history_entries)) return;
    sample_ = history_->sample(backend_);
    history_ = nullptr;
  }

  Backend& backend_;
  Matrix matrix_;
  std::uint64_t size_;
  std::uint64_t cells_;  // Taken, in a hashed matrix.
  Array<Value> log_;
  std::uint64_t capacity_ = 0;
  std::uint64_t logged_ = 0;
  Table next_delta_;
  PublishBitmaps publishing_;
  Counting counting_{publishing_};
  std::shared_ptr<TableRows> history_ = std::make_shared<TableRows>();
  std::vector<Value> sample_;
};

}  // namespace

std::unique_ptr<Sink> make_matrix_sink(Backend& backend, SharedLayout layout, const Table& published,
                                       const Table& collected, std::uint64_t bitmaps) {
  return std::make_unique<MatrixSink>(backend, std::move(layout), published, collected, bitmaps);
}

}  // namespace xlog
