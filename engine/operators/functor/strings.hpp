// What the functors on strings make of their bytes.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace xlog::host {

enum class Case { Lower, Upper };

// Maps each character of UTF-8 by Unicode's simple case mapping. Any other byte stays.
std::string in_case(Case wanted, std::string_view text);

// The pieces between the separators, from the left, with the empty ones. An empty separator gives each character of
// UTF-8, and each other byte.
void for_each_piece(std::string_view text, std::string_view separator,
                    const std::function<void(std::string_view)>& visit);

}  // namespace xlog::host
