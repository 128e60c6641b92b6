// Parses N-Triples or Turtle with Serd, and spells each term as canonical N-Triples (RDF 1.2).
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace xlog {

struct RdfDocument {
  bool is_turtle = false;
  std::string base;                              // The IRI against which relative ones are resolved.
  std::function<std::string_view()> next_piece;  // Of the text. It is empty at the end, and lasts until the next call.
};

struct RdfFault {
  std::uint64_t offset = 0;
  std::string message;
};

struct Triple {
  std::array<std::string, 3> terms;
  std::uint64_t end = 0;  // The offset at which the parser had read all of it.
};

// Calls `visit` for each triple in turn. Throws RdfFault at the first mistake, and whatever the two functions throw.
// An IRI is only ever a name: nothing is loaded from it.
void parse_triples(const RdfDocument& document, const std::function<void(Triple&)>& visit);

// As a `file:` IRI. The path is absolute.
std::string file_iri(const std::string& path);

}  // namespace xlog
