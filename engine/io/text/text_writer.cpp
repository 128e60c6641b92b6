#include "engine/io/text/text_writer.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "engine/base/parallel.hpp"
#include "engine/io/rdf/rdf_writer.hpp"
#include "engine/io/text/row_printer.hpp"

namespace xlog {

namespace {

constexpr std::uint64_t values_per_block = 1 << 14;
constexpr std::size_t blocks_per_thread = 3;
constexpr std::string_view table_rule = "===============\n";

struct PrintedBlock {
  PrintedBlock(const Endpoint& endpoint, const IoContext& context) : printer(endpoint, context) {}

  RowPrinter printer;
  TextBuffer text;
  std::size_t last_size = 0;
  std::optional<Unprintable> refusal;  // Thrown in order, so that the message is the same on every run.
};

void write_rows(const RowSource& rows, const Endpoint& endpoint, const IoContext& context, const BlockSink& sink) {
  const std::uint64_t block_rows = values_per_block / std::max<std::size_t>(endpoint.attributes.size(), 1) + 1;
  const std::size_t threads = context.writes_alone ? thread_count() : thread_count() / 4 + 1;
  const std::size_t most_blocks = threads == 1 ? 1 : blocks_per_thread * threads;
  std::deque<PrintedBlock> blocks;
  rows([&](const HostTable& slice) {
    const std::size_t count = (slice.rows + block_rows - 1) / block_rows;
    const std::size_t slots = std::min(count, most_blocks);
    while (blocks.size() < slots) blocks.emplace_back(endpoint, context);
    const auto print = [&](std::size_t index, std::size_t slot) {
      PrintedBlock& block = blocks[slot];
      block.text.clear();
      block.text.reserve(block.last_size + block.last_size / 8);
      try {
        block.printer.print(slice, index * block_rows, std::min(slice.rows, (index + 1) * block_rows), block.text);
      } catch (const Unprintable& refusal) {
        block.refusal = refusal;
      }
    };
    for_each_in_order(count, slots, print, [&](std::size_t slot) {
      if (blocks[slot].refusal) throw Unprintable{blocks[slot].refusal->reason};
      context.checkpoint();
      blocks[slot].last_size = blocks[slot].text.size();
      sink(blocks[slot].text);
    });
  });
  if (std::ranges::none_of(blocks, [](const PrintedBlock& block) { return block.printer.wrote_blank_line(); })) return;
  context.warn_of(
      Warning::FinalNewline,
      fmt::format("a symbol of {} ends with a newline, so the result will not "
                  "read back as the same rows; give rfc4180=true to quote it",
                  endpoint.name),
      [&](const std::string& named) { return context.schema.sources->render(endpoint.location, "warning", named); });
}

void write_piece(std::string_view text, const BlockSink& sink) {
  TextBuffer block;
  append(block, text);
  sink(block);
}

void write_json(const RowSource& rows, const Endpoint& endpoint, const IoContext& context, const BlockSink& sink) {
  bool empty = true;
  write_rows(rows, endpoint, context, [&](TextBuffer& block) {
    if (std::exchange(empty, false)) block[0] = '[';  // In place of the comma that each row has before it.
    sink(block);
  });
  write_piece(empty ? "[]\n" : "\n]\n", sink);
}

}  // namespace

void write_text(const RowSource& rows, const Endpoint& endpoint, const IoContext& context, const BlockSink& sink) {
  if (endpoint.format == Format::Rdf) return write_triples(rows, endpoint, context, sink);
  if (endpoint.format == Format::Json) return write_json(rows, endpoint, context, sink);
  TextBuffer top;
  if (endpoint.standard_stream) append(top, fmt::format("---------------\n{}\n", endpoint.name));
  if (endpoint.headers == true) RowPrinter(endpoint, context).print_header(top);
  if (endpoint.standard_stream) append(top, table_rule);
  sink(top);
  write_rows(rows, endpoint, context, sink);
  if (endpoint.standard_stream) write_piece(table_rule, sink);
}

}  // namespace xlog
