#include "engine/operators/functor/strings.hpp"

#include <utf8proc.h>

#include <array>

namespace xlog::host {
namespace {

struct Character {
  std::string_view bytes;
  utf8proc_int32_t code = -1;  // Negative for a byte that is no part of UTF-8.
};

Character take_character(std::string_view& text) {
  Character first;
  const utf8proc_ssize_t length =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &first.code);
  first.bytes = text.substr(0, length > 0 ? length : 1);
  text.remove_prefix(first.bytes.size());
  return first;
}

}  // namespace

std::string in_case(Case wanted, std::string_view text) {
  std::string mapped;
  while (!text.empty()) {
    const auto [bytes, code] = take_character(text);
    if (code < 0) {
      mapped += bytes;
      continue;
    }
    std::array<utf8proc_uint8_t, 4> encoded{};
    const utf8proc_int32_t other = wanted == Case::Lower ? utf8proc_tolower(code) : utf8proc_toupper(code);
    const utf8proc_ssize_t length = utf8proc_encode_char(other, encoded.data());
    mapped.append(reinterpret_cast<const char*>(encoded.data()), length);
  }
  return mapped;
}

void for_each_piece(std::string_view text, std::string_view separator,
                    const std::function<void(std::string_view)>& visit) {
  if (separator.empty()) {
    while (!text.empty()) visit(take_character(text).bytes);
    return;
  }
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;
       text.remove_prefix(end + separator.size()))
    visit(text.substr(0, end));
  visit(text);
}

}  // namespace xlog::host
