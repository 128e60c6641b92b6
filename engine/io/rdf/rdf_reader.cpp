// Reads N-Triples or Turtle into three columns of symbols.
#include <fmt/format.h>

#include <utility>

#include "engine/io/rdf/triple_parser.hpp"
#include "engine/io/readers.hpp"
#include "engine/io/table_builder.hpp"
#include "parser/error.hpp"

namespace xlog {
namespace {

constexpr std::uint64_t rdf_piece_bytes = 1 << 20;

// A label means a node only within its file, so those of file 2 start with `f2_`, and so on. The first file keeps its
// labels, but for those that look like another's.
void scope_blank_node(std::size_t file, std::string& term) {
  if (!term.starts_with("_:")) return;
  const std::size_t digits_end = term.find_first_not_of("0123456789", 3);
  const bool looks_scoped =
      term.starts_with("_:f") && digits_end > 3 && digits_end < term.size() && term[digits_end] == '_';
  if (file > 1 || looks_scoped) term.insert(2, fmt::format("f{}_", file));
}

}  // namespace

HostTable read_rdf(const InputText& text, const Endpoint& endpoint, const std::vector<bool>& stored,
                   const IoContext& context) {
  TableBuilder table(stored);
  std::vector<Value> values;
  std::uint64_t offset = 0;
  const auto store = [&] {
    if (values.empty()) return;
    const TableBuilder::Block block{values.data(), values.size() / 3};
    table.append({&block, 1}, static_cast<double>(offset) / static_cast<double>(text.size()));
    values.clear();
  };
  std::string buffer;
  const auto next_piece = [&] {
    store();
    context.checkpoint();
    const std::uint64_t begin = std::exchange(offset, text.next_line(offset + rdf_piece_bytes));
    return text.lines(begin, offset, buffer);
  };
  // Turtle takes in N-Triples, but it would take a relative IRI too, and Serd renames some of its blank nodes.
  const RdfDocument document{unpacked_extension(endpoint.path) != ".nt",
                             file_iri(std::filesystem::absolute(endpoint.path).lexically_normal().string()),
                             next_piece};
  try {
    parse_triples(document, [&](Triple& triple) {
      for (std::size_t c = 0; c < triple.terms.size(); ++c) {
        scope_blank_node(endpoint.rdf_file, triple.terms[c]);
        values.push_back(stored[c] ? context.dictionary.symbols.intern(triple.terms[c]) : 0);
      }
    });
  } catch (const RdfFault& fault) {
    throw ProgramError(text.render(fault.offset, "error", fault.message));
  }
  store();
  return table.finish();
}

}  // namespace xlog
