// Reads a delimited file in waves of pieces. The pieces of a wave are parsed in parallel, their symbols are numbered
// in file order, and their values go straight to the columns.
#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <tuple>

#include "engine/base/parallel.hpp"
#include "engine/base/wording.hpp"
#include "engine/io/merged_rows.hpp"
#include "engine/io/readers.hpp"
#include "engine/io/table_builder.hpp"
#include "engine/io/text/layout.hpp"
#include "engine/io/text/matrix_market.hpp"
#include "engine/io/text/row_parser.hpp"

namespace xlog {

namespace {

// Small enough that a piece and its values stay in a core's cache.
constexpr std::uint64_t most_piece_bytes = 1 << 18;
constexpr std::uint64_t least_piece_bytes = 1 << 15;  // Repay a parser of their own.
constexpr std::size_t pieces_per_thread = 4;

struct Piece {
  Piece(const TextLayout& layout, Dictionary& dictionary, SymbolBatch::Access access)
      : parser(layout.shape, layout.dialect, dictionary, access) {}

  std::uint64_t offset_of(const TextFault& fault) const { return begin + (fault.at - buffer.data()); }

  RowParser parser;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  std::string buffer;
  ParsedRows* parsed = nullptr;
};

TextLayout layout_of_directive(const Endpoint& endpoint, const std::vector<bool>& stored, const IoContext& context) {
  return {{.delimiter = endpoint.delimiter_or_default(),
           .quoted = endpoint.rfc4180,
           .strict = context.strict,
           .comments = endpoint.comment.value_or(""),
           .numbers = {.zero_fractions = !context.strict,
                       .thousands_as_fractions = endpoint.decimal_comma.has_value(),
                       .decimal_comma = endpoint.decimal_comma.value_or(false)}},
          {context.schema, endpoint, stored}};
}

class DelimitedReader {
 public:
  DelimitedReader(const InputText& text, const Endpoint& endpoint, const std::vector<bool>& stored,
                  const IoContext& context)
      : DelimitedReader(text, layout_of_directive(endpoint, stored, context), stored, context) {}

  // False where a line need not be a row, or where rows cannot be read apart.
  bool is_divisible() const {
    if (shape_.has(Kind::Record)) return false;
    return !layout_.dialect.quoted || !text_.contains('"', layout_.begin, context_.share);
  }

  HostTable read() {
    while (next_ < end_) {
      context_.checkpoint();
      const std::size_t count = cut_wave();
      for_each_index(count, true, [&](std::size_t p) { parse(pieces_[p]); });
      for (std::size_t p = 0; p < count; ++p) check(pieces_[p]);
      number_symbols(count);
      store(count);
    }
    has_surplus_ = context_.share.sum('\t', has_surplus_ ? 1 : 0) > 0;
    check_evenness();
    if (matrix_) matrix_->check_count(text_, context_.share.sum('\n', lines_));
    HostTable table = builder_.finish();
    if (skips_fields()) warn_of_merged_rows(table, shape_.endpoint, text_.name(), context_);
    return table;
  }

 private:
  DelimitedReader(const InputText& text, const TextLayout& given, const std::vector<bool>& stored,
                  const IoContext& context)
      : text_(text),
        context_(context),
        matrix_(MatrixMarket::recognise(text, given)),
        layout_(matrix_ ? matrix_->layout() : find_layout(text, given, context)),
        rows_per_line_(shape_.values() > stored.size() ? 2 : 1),
        builder_(stored) {
    std::tie(begin_, end_) = text.stretch(layout_.begin, context.share);
    next_ = begin_;
    // Records are numbered as they are parsed, and with them their symbols, so one thread must do it.
    if (thread_count() > 1 && !shape_.has(Kind::Record)) wave_size_ = pieces_per_thread * thread_count();
  }

  std::size_t cut_wave() {
    const auto access = wave_size_ == 1 ? SymbolBatch::Access::Alone : SymbolBatch::Access::Shared;
    const std::uint64_t piece_bytes =
        wave_size_ == 1 ? most_piece_bytes
                        : std::clamp((end_ - begin_) / thread_count() + 1, least_piece_bytes, most_piece_bytes);
    std::size_t count = 0;
    for (; count < wave_size_ && next_ < end_; ++count) {
      if (count == pieces_.size()) pieces_.emplace_back(layout_, context_.dictionary, access);
      pieces_[count].begin = next_;
      pieces_[count].end = next_ = std::min(end_, piece_end(text_, next_, piece_bytes, layout_.dialect));
    }
    return count;
  }

  void parse(Piece& piece) const {
    piece.parsed = &piece.parser.parse(text_.lines(piece.begin, piece.end, piece.buffer));
    if (matrix_) matrix_->negate_mirrored(*piece.parsed);
  }

  void check(const Piece& piece) {
    const ParsedRows& parsed = *piece.parsed;
    if (parsed.uneven && !uneven_) uneven_ = {piece.offset_of(*parsed.uneven), parsed.uneven->message};
    has_surplus_ = has_surplus_ || parsed.has_surplus;
    check_evenness();
    lines_ += parsed.rows;
    if (!parsed.fault) return;
    const bool first_row = begin_ == layout_.begin && lines_ == 0 && !layout_.header && !shape_.endpoint.headers;
    refuse(piece.offset_of(*parsed.fault),
           parsed.fault->message + (first_row && !matrix_ ? "; if this line is a header, give headers=true" : ""));
  }

  void check_evenness() const {
    if (uneven_ && has_surplus_ && shape_.surplus == Surplus::IgnoredIfEven) refuse(uneven_->first, uneven_->second);
  }

  [[noreturn]] void refuse(std::uint64_t offset, std::string message) const {
    // A comment that was taken for the first row sets the count of fields, so the fault may show only later.
    std::string buffer;
    for (const std::uint64_t start : {text_.line_start(offset), layout_.begin}) {
      const std::string_view line = text_.lines(start, std::min(text_.next_line(start), start + 80), buffer);
      if (!starts_like_comment(line)) continue;
      message += fmt::format("; if lines that start with {0} are comments, give comment=\"{0}\"",
                             line[line.find_first_of("#%")]);
      break;
    }
    throw ProgramError(text_.render(offset, "error", message));
  }

  bool skips_fields() const {
    if (rows_per_line_ > 1) return false;  // The diagonal is its own mirror image, so rows repeat anyway.
    const auto is_read = [&](std::size_t field) { return std::ranges::count(shape_.picks, field, &Pick::field) != 0; };
    for (std::size_t field = 0; field < shape_.least; ++field) {
      if (!is_read(field)) return true;
    }
    return has_surplus_ || layout_.header_fields > shape_.width();
  }

  void number_symbols(std::size_t count) {
    std::vector<SymbolBatch*> batches(count);
    for (std::size_t p = 0; p < count; ++p) batches[p] = &pieces_[p].parsed->symbols;
    SymbolBatch::intern(context_.dictionary.symbols, batches);
  }

  void store(std::size_t count) {
    std::vector<TableBuilder::Block> blocks(count);
    for (std::size_t p = 0; p < count; ++p)
      blocks[p] = {pieces_[p].parsed->values.data(), pieces_[p].parsed->rows * rows_per_line_};
    builder_.append(blocks, static_cast<double>(next_ - begin_) / static_cast<double>(end_ - begin_));
  }

  const InputText& text_;
  const IoContext& context_;
  std::optional<MatrixMarket> matrix_;
  TextLayout layout_;
  const RowShape& shape_ = layout_.shape;
  std::size_t rows_per_line_;
  TableBuilder builder_;
  std::uint64_t begin_ = 0;
  std::uint64_t next_ = 0;
  std::uint64_t end_ = 0;
  std::uint64_t lines_ = 0;  // That were rows.
  bool has_surplus_ = false;
  std::optional<std::pair<std::uint64_t, std::string>> uneven_;  // The first such row, and its error.
  std::size_t wave_size_ = 1;
  std::deque<Piece> pieces_;
};

}  // namespace

HostTable read_delimited(const InputText& text, const Endpoint& endpoint, const std::vector<bool>& stored,
                         const IoContext& context) {
  return DelimitedReader(text, endpoint, stored, context).read();
}

std::optional<HostTable> read_share(const Endpoint& endpoint, const std::vector<bool>& stored, const IoContext& context,
                                    std::uint64_t least_bytes) {
  if (endpoint.format != Format::Delimited || endpoint.standard_stream) return std::nullopt;
  if (std::error_code error; std::filesystem::file_size(endpoint.path, error) < least_bytes || error)
    return std::nullopt;
  std::vector<std::string> notes;
  IoContext quiet = context;
  quiet.warn = [&](const std::string& note) { notes.push_back(note); };
  const InputText text(Descriptor::open_for_reading(endpoint.path, context.checkpoint), quiet);
  DelimitedReader reader(text, endpoint, stored, quiet);
  if (!reader.is_divisible()) return std::nullopt;
  quiet.warn = context.warn;
  for (const std::string& note : notes) context.warn(note);
  return reader.read();
}

}  // namespace xlog
