// Any fact file is read, or is refused with a ProgramError. What was read survives being written and read again. The
// first byte picks the columns and the options.
#include <tbb/task_arena.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "engine/io/readers.hpp"
#include "engine/io/text/text_writer.hpp"
#include "parser/error.hpp"
#include "planner/rewrite/compile.hpp"

namespace xlog {
namespace {

Program every_kind_of_input() {
  constexpr std::array columns = {"",
                                  "s: symbol",
                                  "x: number, y: number",
                                  "s: symbol, f: float, u: unsigned",
                                  "l: List, s: symbol",
                                  "x: number, t: Tree",
                                  "f: float",
                                  "s: symbol, t: symbol"};
  constexpr std::array options = {"", "(rfc4180=true)", "(delimiter=\",\", headers=true)", "(delimiter=\"::\")",
                                  "(IO=jsonfile)"};
  std::string text = ".type List = [s: symbol, rest: List]\n.type Tree = Leaf {} | Node {f: float, l: List, t: Tree}\n";
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::string name = std::string("r").append(std::to_string(i));
    text.append(".decl ").append(name).append("(").append(columns[i]).append(")\n");
    for (const char* option : options) text.append(".input ").append(name).append(option).append("\n");
  }
  return compile_text(text + ".input r2(columns=\"2:0\")\n", "program.dl", {.keep_all_relations = true}).program;
}

void write_and_read_again(const HostTable& table, const Endpoint& source, const IoContext& given) {
  const IoContext context = {given.schema, given.dictionary, /*strict=*/true};
  Endpoint endpoint{source.name, source.attributes, source.location};
  endpoint.rfc4180 = true;
  std::string text;
  write_text([&](const SliceConsumer& consume) { consume(table); }, endpoint, context,
             [&](TextBuffer& block) { text += view(block); });
  const HostTable again = read_table(std::move(text), endpoint, std::vector(table.columns.size(), true), context);
  if (again.rows != table.rows) std::abort();
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    for (std::uint64_t row = 0; row < table.rows; ++row) {
      if (again.columns[c][row] != table.columns[c][row]) std::abort();
    }
  }
}

void read_as(std::uint8_t choice, std::string bytes) {
  static const Program program = every_kind_of_input();
  const Directive& directive = program.schema.directives[choice / 2 % program.schema.directives.size()];
  Dictionary dictionary(program.schema);
  Diagnostics diagnostics;
  const IoContext context = {program.schema, dictionary, choice % 2 == 1};
  const Endpoint endpoint =
      make_endpoint(directive, program.relations[directive.relation].columns, program.schema, ".", diagnostics);
  HostTable table;
  try {
    table = read_table(std::move(bytes), endpoint, std::vector(endpoint.attributes.size(), true), context);
  } catch (const ProgramError&) {
    return;
  }
  write_and_read_again(table, endpoint, context);
}

}  // namespace
}  // namespace xlog

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static tbb::task_arena one_thread(1);
  if (size != 0) one_thread.execute([&] { xlog::read_as(bytes[0], std::string(bytes + 1, bytes + size)); });
  return 0;
}
