// From a value to its text.
#pragma once

#include <fmt/format.h>

#include <functional>
#include <string_view>
#include <vector>

#include "engine/base/dictionary.hpp"

namespace xlog {

using TextBuffer = fmt::memory_buffer;
// Gets a text block by block, from one thread at a time. It may move from the block.
using BlockSink = std::function<void(TextBuffer&)>;

enum class Notation {
  Plain,          // [1, a] and $Branch(1, a), with quotes only where a symbol needs them to read back.
  QuotedSymbols,  // [1, "a"]
  JsonLists,      // [1, "a"] and null. A branch is a string in QuotedSymbols.
  JsonObjects,    // {"n": 1, "s": "a"}, and the rest likewise.
};

// A value that has no text in the notation, or that would read back as something else.
struct Unprintable {
  std::string reason;
};

// Throws Unprintable for an id that is not in the dictionary, or not of that type.
[[noreturn]] void refuse_cast(Value id, std::string_view type);

// One for each thread. Records may nest to any depth.
class ValuePrinter {
 public:
  ValuePrinter(const Schema& schema, const Dictionary& dictionary, Notation notation)
      : schema_(schema), dictionary_(dictionary), notation_(notation) {}

  // Both throw Unprintable.
  void print(TypeId type, Value value, TextBuffer& out);
  std::string_view symbol(Value id) const;

 private:
  struct Open {
    std::span<const Attribute> fields;
    std::span<const Value> values;
    Value id;
    char closer;
    std::size_t next = 0;
  };

  bool json() const { return notation_ == Notation::JsonLists || notation_ == Notation::JsonObjects; }
  void begin_value(TypeId type, Value value, TextBuffer& out);
  void print_number(Kind kind, Value value, TextBuffer& out) const;
  void print_symbol(std::string_view text, TextBuffer& out) const;
  void begin_record(TypeId type, Value id, TextBuffer& out);

  const Schema& schema_;
  const Dictionary& dictionary_;
  Notation notation_;
  std::vector<Open> open_;
};

inline void append(TextBuffer& out, std::string_view text) {
  const std::size_t start = out.size();
  out.resize(start + text.size());
  text.copy(out.data() + start, text.size());
}
inline std::string_view view(const TextBuffer& text) { return {text.data(), text.size()}; }

// Throws Unprintable unless the text is UTF-8.
void append_json_string(TextBuffer& out, std::string_view text);

}  // namespace xlog
