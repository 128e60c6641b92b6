// Functors as a Soufflé user would write them.
#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace {
std::vector<const char*> remembered;
}

extern "C" {

std::int64_t minus(std::int64_t a, std::int64_t b) { return a - b; }
std::int32_t narrow_minus(std::int32_t a, std::int32_t b) { return a - b; }
float narrow_half(float x) { return x / 2; }
double scaled(double x, std::uint64_t times) { return x * static_cast<double>(times); }
std::int64_t answer() { return 42; }
std::int64_t ticket(std::int64_t) {
  static std::int64_t tickets = 0;
  return ++tickets;
}
std::int64_t hundred_over(std::int64_t x) { return 100 / x; }
const char* no_text(std::int64_t) { return nullptr; }

// The place of a pointer among those seen so far, and the text there.
std::int64_t remember(const char* text) {
  if (std::ranges::count(remembered, text) == 0) remembered.push_back(text);
  return std::ranges::find(remembered, text) - remembered.begin();
}
const char* recall(std::int64_t place) { return remembered.at(place); }

const char* repeated(const char* text, std::int64_t times) {
  static std::string result;
  result.clear();
  for (; times > 0; --times) result += text;
  return result.c_str();
}
}
