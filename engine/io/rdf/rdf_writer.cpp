#include "engine/io/rdf/rdf_writer.hpp"

#include <fmt/format.h>

#include <optional>
#include <unordered_map>
#include <utility>

#include "engine/base/value_printer.hpp"
#include "engine/base/wording.hpp"
#include "engine/io/rdf/triple_parser.hpp"

namespace xlog {
namespace {

// The canonical spelling of the text, if Serd reads all of it as one term.
std::optional<std::string> canonical_term(std::string_view text) {
  const std::string line = fmt::format("<a:s> <a:p> {} .\n", text);
  std::string_view unread = line;
  std::optional<std::string> term;
  try {
    parse_triples({.next_piece = [&] { return std::exchange(unread, {}); }}, [&](Triple& triple) {
      if (triple.end + std::string_view(" .\n").size() < line.size()) throw RdfFault{};
      term = std::move(triple.terms[2]);
    });
  } catch (const RdfFault&) {
    return std::nullopt;
  }
  return term;
}

// Parses each symbol once.
class TermSpeller {
 public:
  TermSpeller(const Endpoint& endpoint, const IoContext& context)
      : endpoint_(endpoint),
        printer_(context.schema, context.dictionary, Notation::Plain),
        is_canonical_(context.dictionary.symbols.size()) {}

  std::string_view spell(Value symbol, std::size_t column) {
    const std::string_view text = printer_.symbol(symbol);
    const std::string_view term = is_canonical_[symbol] ? text : respell(symbol, text, column);
    if (column == 0 && term.starts_with('"'))
      refuse(text, column, "is a literal, which cannot be a subject; leave such rows out");
    if (column == 1 && !term.starts_with('<'))
      refuse(text, column, "is no IRI, as a predicate must be; leave such rows out");
    return term;
  }

 private:
  std::string_view respell(Value symbol, std::string_view text, std::size_t column) {
    if (const auto known = respelled_.find(symbol); known != respelled_.end()) return known->second;
    std::optional<std::string> term = canonical_term(text);
    if (!term)
      refuse(text, column,
             R"(is no RDF term; spell it as <http://a/b>, _:label, "text", "text"@en or "1"^^<http://a/type>)");
    if (*term != text) return respelled_[symbol] = std::move(*term);
    is_canonical_[symbol] = true;
    return text;
  }

  [[noreturn]] void refuse(std::string_view text, std::size_t column, std::string_view problem) const {
    throw Unprintable{fmt::format("{} in column {} {}", in_quotes(text), endpoint_.attributes[column].name, problem)};
  }

  const Endpoint& endpoint_;
  ValuePrinter printer_;
  std::vector<bool> is_canonical_;
  std::unordered_map<Value, std::string> respelled_;
};

}  // namespace

void write_triples(const RowSource& rows, const Endpoint& endpoint, const IoContext& context, const BlockSink& sink) {
  constexpr std::size_t piece_bytes = 1 << 18;
  TermSpeller terms(endpoint, context);
  TextBuffer piece;
  rows([&](const HostTable& slice) {
    for (std::uint64_t row = 0; row < slice.rows; ++row) {
      for (std::size_t c = 0; c < slice.columns.size(); ++c) {
        append(piece, terms.spell(slice.columns[c][row], c));
        piece.push_back(' ');
      }
      append(piece, ".\n");
      if (piece.size() < piece_bytes) continue;
      context.checkpoint();
      sink(piece);
      piece.clear();
    }
  });
  sink(piece);
}

}  // namespace xlog
