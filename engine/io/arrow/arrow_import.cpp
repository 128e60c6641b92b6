#include <algorithm>
#include <cstring>
#include <deque>

#include "engine/io/arrow.hpp"
#include "engine/io/arrow/arrow_cells.hpp"
#include "parser/error.hpp"

namespace xlog {

namespace {

// Arrow's structs may be moved by copying them, if the source is then marked as released.
template <class Struct>
class ArrowOwner : public Struct {
 public:
  ArrowOwner() : Struct{} {}
  explicit ArrowOwner(Struct* source) : Struct(*source) { source->release = nullptr; }
  ArrowOwner(const ArrowOwner&) = delete;
  ArrowOwner& operator=(const ArrowOwner&) = delete;
  ~ArrowOwner() {
    if (this->release != nullptr) this->release(this);
  }
};

class ArrowBatches {
 public:
  explicit ArrowBatches(ArrowSchema* schema) : schema_(schema) {}

  void add(ArrowArray* batch) { starts_.push_back(rows() + batches_.emplace_back(batch).length); }

  std::uint64_t rows() const { return starts_.back(); }
  std::int64_t columns() const { return is_table() ? schema_.n_children : 1; }
  const ArrowSchema& type(std::int64_t column) const {
    if (is_table()) return *schema_.children[column];
    return schema_;
  }

  void read(std::int64_t column, std::uint64_t first, std::span<Cell> cells) const {
    for (std::size_t b = batch_of(first); !cells.empty(); ++b) {
      const std::size_t count = std::min<std::uint64_t>(cells.size(), starts_[b + 1] - first);
      read_batch(batches_[b], column, static_cast<std::int64_t>(first - starts_[b]), cells.first(count));
      cells = cells.subspan(count);
      first += count;
    }
  }

  NumberRun numbers(std::int64_t column, std::uint64_t first, std::uint64_t most) const {
    const std::size_t b = batch_of(first);
    const ArrowArray& batch = batches_[b];
    const std::int64_t row = static_cast<std::int64_t>(first - starts_[b]) + (is_table() ? batch.offset : 0);
    const std::optional<NumberView> found = arrow_numbers(type(column), array_of(batch, column), row);
    return found && !may_have_arrow_nulls(batch) ? NumberRun{*found, std::min(most, starts_[b + 1] - first)}
                                                 : NumberRun{};
  }

  bool has_only_texts(std::int64_t column) const {
    return std::ranges::all_of(batches_, [&](const ArrowArray& batch) {
      return !may_have_arrow_nulls(batch) && has_only_arrow_texts(type(column), array_of(batch, column));
    });
  }

 private:
  std::size_t batch_of(std::uint64_t row) const { return std::ranges::upper_bound(starts_, row) - starts_.begin() - 1; }
  const ArrowArray& array_of(const ArrowArray& batch, std::int64_t column) const {
    return *(is_table() ? batch.children[column] : &batch);
  }
  bool is_table() const { return std::string_view(schema_.format) == "+s"; }

  void read_batch(const ArrowArray& batch, std::int64_t column, std::int64_t first, std::span<Cell> cells) const {
    if (!is_table()) return read_arrow_cells(schema_, batch, first, cells);
    read_arrow_cells(type(column), *batch.children[column], batch.offset + first, cells);
    mark_arrow_nulls(batch, first, cells);
  }

  ArrowOwner<ArrowSchema> schema_;
  std::deque<ArrowOwner<ArrowArray>> batches_;
  std::vector<std::uint64_t> starts_{0};
};

InputTable view_of_batches(const std::shared_ptr<const ArrowBatches>& batches) {
  InputTable table{.rows = batches->rows()};
  for (std::int64_t c = 0; c < batches->columns(); ++c) {
    const char* name = batches->type(c).name;
    table.columns.push_back(
        {name != nullptr ? name : "", table.rows,
         [batches, c](std::uint64_t first, std::span<Cell> cells) { batches->read(c, first, cells); },
         [batches, c](std::uint64_t first, std::uint64_t most) { return batches->numbers(c, first, most); },
         batches->has_only_texts(c)});
  }
  return table;
}

void check_arrow_stream(int code, ArrowArrayStream& stream) {
  if (code == 0) return;
  const char* reason = stream.get_last_error(&stream);
  throw ProgramError(std::string("error: cannot read the Arrow stream: ") +
                     (reason != nullptr ? reason : std::strerror(code)));
}

void require_unreleased(bool unreleased) {
  if (!unreleased) throw UsageError("error: this Arrow data has been read or released before");
}

}  // namespace

InputTable import_arrow(ArrowArrayStream* stream, const std::function<void()>& between_batches) {
  require_unreleased(stream->release != nullptr);
  ArrowOwner<ArrowArrayStream> source(stream);
  ArrowSchema schema{};
  check_arrow_stream(source.get_schema(&source, &schema), source);
  const auto batches = std::make_shared<ArrowBatches>(&schema);
  for (;;) {
    if (between_batches) between_batches();
    ArrowArray batch{};
    check_arrow_stream(source.get_next(&source, &batch), source);
    if (batch.release == nullptr) return view_of_batches(batches);
    batches->add(&batch);
  }
}

InputTable import_arrow(ArrowSchema* schema, ArrowArray* array) {
  require_unreleased(schema->release != nullptr && array->release != nullptr);
  const auto batches = std::make_shared<ArrowBatches>(schema);
  batches->add(array);
  return view_of_batches(batches);
}

}  // namespace xlog
