#include "engine/io/rdf/triple_parser.hpp"

#include <fmt/format.h>
#include <serd/serd.h>

#include <cstdio>
#include <exception>
#include <memory>

#include "engine/base/encoding.hpp"
#include "engine/base/wording.hpp"

namespace xlog {
namespace {

// Serd descends into `[ ]` and `( )` by recursion, with no limit of its own. It reports a triple on each level.
constexpr std::uintptr_t most_stack_bytes = 1 << 20;

std::uintptr_t stack_place() { return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)); }

const std::uint8_t* serd_bytes(const std::string& text) { return reinterpret_cast<const std::uint8_t*>(text.c_str()); }

std::string_view text_of(const SerdNode& node) { return {reinterpret_cast<const char*>(node.buf), node.n_bytes}; }

class OwnedNode {
 public:
  explicit OwnedNode(SerdNode node) : node_(node) {}
  OwnedNode(const OwnedNode&) = delete;
  OwnedNode& operator=(const OwnedNode&) = delete;
  ~OwnedNode() { serd_node_free(&node_); }

  const SerdNode& get() const { return node_; }

 private:
  SerdNode node_;
};

void append_code(char byte, std::string& out) { out += fmt::format("\\u{:04X}", static_cast<int>(byte)); }

void append_iri_text(std::string_view iri, std::string& out) {
  for (const char c : iri) {
    const bool is_barred = static_cast<unsigned char>(c) <= ' ' || c == '<' || c == '>' || c == '"' || c == '{' ||
                           c == '}' || c == '|' || c == '^' || c == '`' || c == '\\';
    is_barred ? append_code(c, out) : out.push_back(c);
  }
}

void append_literal_text(std::string_view text, std::string& out) {
  for (const char c : text) {
    if (static_cast<unsigned char>(c) >= ' ' && c != '"' && c != '\\' && c != '\x7f') {
      out += c;
    } else if (const std::size_t escape = std::string_view("\"\\\b\t\n\f\r").find(c);
               escape != std::string_view::npos) {
      out += {'\\', "\"\\btnfr"[escape]};
    } else {
      append_code(c, out);
    }
  }
}

// As in RFC 3986, 5.2.4. Serd removes only those with which a relative IRI starts.
std::string without_dot_segments(const std::string& iri) {
  SerdURI parts;
  serd_uri_parse(serd_bytes(iri), &parts);
  const std::string_view path(reinterpret_cast<const char*>(parts.path.buf), parts.path.len);
  if (!path.starts_with('/') || path.find("/.") == std::string_view::npos) return iri;
  std::string clean;
  for (std::size_t at = 0, end = 0; at < path.size(); at = end) {
    end = std::min(path.find('/', at + 1), path.size());
    const std::string_view segment = path.substr(at, end - at);
    if (segment == "/.." && !clean.empty()) clean.resize(clean.rfind('/'));
    clean += segment != "/." && segment != "/.." ? segment : end == path.size() ? "/" : "";
  }
  return std::string(iri).replace(path.data() - iri.data(), path.size(), clean);
}

class TripleParser {
 public:
  TripleParser(const RdfDocument& document, const std::function<void(Triple&)>& visit)
      : document_(document), visit_(visit) {}

  void run() {
    const SerdNode base = serd_node_from_string(SERD_URI, serd_bytes(document_.base));
    environment_.reset(serd_env_new(document_.base.empty() ? nullptr : &base));
    const std::unique_ptr<SerdReader, void (*)(SerdReader*)> reader(
        serd_reader_new(document_.is_turtle ? SERD_TURTLE : SERD_NTRIPLES, this, nullptr, on_base, on_prefix,
                        on_statement, nullptr),
        serd_reader_free);
    serd_reader_set_strict(reader.get(), true);
    serd_reader_set_error_sink(reader.get(), on_error, this);
    // Byte by byte, so that the offset is known where a triple is at fault.
    const SerdStatus status = serd_reader_read_source(
        reader.get(), on_read, [](void*) { return 0; }, this, serd_bytes(document_.base), 1);
    if (failure_) std::rethrow_exception(failure_);
    if (status > SERD_FAILURE || !at_end_) throw invalid("a statement cannot go on like this");
  }

 private:
  // No exception may pass through Serd, which is C. The first is kept, and ends the input.
  template <class Work>
  static SerdStatus guarded(void* handle, const Work& work) {
    TripleParser& parser = *static_cast<TripleParser*>(handle);
    try {
      if (!parser.failure_) work(parser);
    } catch (...) {
      parser.failure_ = std::current_exception();
    }
    return parser.failure_ ? SERD_ERR_UNKNOWN : SERD_SUCCESS;
  }

  static std::size_t on_read(void* byte, std::size_t /*size*/, std::size_t /*count*/, void* handle) {
    TripleParser& parser = *static_cast<TripleParser*>(handle);
    if (parser.piece_.empty() && !parser.at_end_)
      guarded(handle, [](TripleParser& self) { self.piece_ = self.document_.next_piece(); });
    parser.at_end_ = parser.piece_.empty() || parser.failure_;
    if (parser.at_end_) return 0;
    *static_cast<char*>(byte) = parser.take_byte();
    return 1;
  }

  static SerdStatus on_error(void* handle, const SerdError* error) {
    return guarded(handle, [&](const TripleParser& self) {
      std::array<char, 200> reason{};
      std::vsnprintf(reason.data(), reason.size(), error->fmt, *error->args);
      throw self.invalid(self.at_end_ ? "the text ends inside a statement"
                                      : printable(as_utf8(std::string(trim(reason.data(), "\n")))));
    });
  }

  static SerdStatus on_base(void* handle, const SerdNode* iri) {
    return guarded(handle, [&](TripleParser& self) {
      const std::string whole = self.resolved(*iri);
      const SerdNode base = serd_node_from_string(SERD_URI, serd_bytes(whole));
      serd_env_set_base_uri(self.environment_.get(), &base);
    });
  }

  static SerdStatus on_prefix(void* handle, const SerdNode* name, const SerdNode* iri) {
    return guarded(handle, [&](TripleParser& self) {
      serd_env_set_prefix_from_strings(self.environment_.get(), name->buf, serd_bytes(self.resolved(*iri)));
    });
  }

  static SerdStatus on_statement(void* handle, SerdStatementFlags /*flags*/, const SerdNode* graph,
                                 const SerdNode* subject, const SerdNode* predicate, const SerdNode* object,
                                 const SerdNode* datatype, const SerdNode* language) {
    return guarded(handle, [&](TripleParser& self) {
      if (stack_place() + most_stack_bytes < self.stack_start_) throw self.fault("this is nested too deeply");
      if (graph != nullptr && graph->buf != nullptr) throw self.invalid("it names a graph");
      auto& terms = self.triple_.terms;
      self.spell(*subject, terms[0]);
      self.spell(*predicate, terms[1]);
      self.spell(*object, terms[2]);
      if (object->type == SERD_LITERAL) self.append_suffix(datatype, language, terms[2]);
      for (const std::string& term : terms) {
        if (!is_utf8(term)) throw self.invalid("a term is not UTF-8, or has an escape that is no character");
      }
      self.triple_.end = self.offset();
      self.visit_(self.triple_);
    });
  }

  char take_byte() {
    recent_ = {recent_[1], recent_[2], recent_[3], piece_.front()};
    piece_.remove_prefix(1);
    ++bytes_read_;
    if (recent_[0] == '_' && recent_[1] == ':' && recent_[3] >= '0' && recent_[3] <= '9') {
      has_lower_label_ = has_lower_label_ || recent_[2] == 'b';
      has_upper_label_ = has_upper_label_ || recent_[2] == 'B';
    }
    return recent_[3];
  }

  // Serd looks one byte ahead.
  std::uint64_t offset() const { return bytes_read_ == 0 ? 0 : bytes_read_ - 1; }

  RdfFault fault(std::string message) const { return {offset(), std::move(message)}; }

  RdfFault invalid(std::string_view reason) const {
    return fault(fmt::format("this is not valid {}: {}", document_.is_turtle ? "Turtle" : "N-Triples", reason));
  }

  void spell(const SerdNode& node, std::string& term) const {
    term.clear();
    if (node.type == SERD_BLANK) {
      // In Turtle, Serd turns a written `_:b1` into `_:B1`, and notices a clash only if the latter comes second.
      if (document_.is_turtle && has_lower_label_ && has_upper_label_ && text_of(node).starts_with('B'))
        throw fault("labels like `_:b1` and like `_:B1` cannot be told apart in Turtle; rename one kind");
      term.append("_:").append(text_of(node));
    } else if (node.type == SERD_LITERAL) {
      term += '"';
      append_literal_text(text_of(node), term);
      term += '"';
    } else {
      append_iri(node, term);
    }
  }

  static bool is_absolute(const SerdNode& node) {
    return node.type == SERD_URI && serd_uri_string_has_scheme(node.buf);
  }

  std::string resolved(const SerdNode& node) const {
    if (is_absolute(node)) return std::string(text_of(node));
    const OwnedNode whole(serd_env_expand_node(environment_.get(), &node));
    if (whole.get().buf == nullptr)
      throw invalid(fmt::format("the prefix of {} is not declared", in_quotes(text_of(node))));
    const std::string iri(text_of(whole.get()));
    return node.type == SERD_URI ? without_dot_segments(iri) : iri;
  }

  void append_iri(const SerdNode& node, std::string& out) const {
    out += '<';
    is_absolute(node) ? append_iri_text(text_of(node), out) : append_iri_text(resolved(node), out);
    out += '>';
  }

  void append_suffix(const SerdNode* datatype, const SerdNode* language, std::string& literal) const {
    if (language != nullptr && language->buf != nullptr) literal.append("@").append(lower_case(text_of(*language)));
    if (datatype == nullptr || datatype->buf == nullptr) {
      // Serd gives no type to an integer that touches the final dot. Any other plain literal ends with a quote.
      if (recent_[2] == '.' && literal.ends_with('"')) literal += "^^<http://www.w3.org/2001/XMLSchema#integer>";
      return;
    }
    const std::size_t plain = literal.size();
    append_iri(*datatype, literal.append("^^"));
    if (std::string_view(literal).substr(plain) == "^^<http://www.w3.org/2001/XMLSchema#string>") literal.resize(plain);
  }

  const RdfDocument& document_;
  const std::function<void(Triple&)>& visit_;
  std::unique_ptr<SerdEnv, void (*)(SerdEnv*)> environment_{nullptr, serd_env_free};
  std::uintptr_t stack_start_ = stack_place();
  std::string_view piece_;
  std::uint64_t bytes_read_ = 0;
  std::array<char, 4> recent_{};  // The last bytes that were read.
  bool has_lower_label_ = false;
  bool has_upper_label_ = false;
  bool at_end_ = false;
  Triple triple_;
  std::exception_ptr failure_;
};

}  // namespace

void parse_triples(const RdfDocument& document, const std::function<void(Triple&)>& visit) {
  TripleParser(document, visit).run();
}

std::string file_iri(const std::string& path) {
  return std::string(text_of(OwnedNode(serd_node_new_file_uri(serd_bytes(path), nullptr, nullptr, true)).get()));
}

}  // namespace xlog
