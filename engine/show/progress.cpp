#include "engine/show/progress.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace xlog {
namespace {

struct ProgressPart {
  std::string text;  // ASCII, so that a byte is a column.
  int importance = 0;
  bool bold = false;
};

std::string progress_bar(double share) {
  constexpr int cells = 10;
  const int percent = std::clamp(static_cast<int>(100 * share), 0, 100);
  return fmt::format("[{:-<{}}] {:2}%", std::string(percent * cells / 100, '#'), cells, percent);
}

std::vector<ProgressPart> parts_of(const ProgressReading& reading) {
  const Activity& now = reading.activity;
  const auto seconds = static_cast<std::uint64_t>(reading.seconds);
  std::vector<ProgressPart> parts{{fmt::format("{}:{:02}", seconds / 60, seconds % 60), 9}};
  if (now.stratum != 0) parts.push_back({fmt::format("stratum {}/{}", now.stratum, now.strata), 8});
  parts.push_back({now.subject, now.round == 0 ? 8 : 2, true});
  if (now.round != 0) {
    const auto rows = static_cast<double>(now.total_rows);
    parts.push_back({(now.iterates ? "iteration " : "round ") + with_commas(now.round + 1), 7});
    parts.push_back({fmt::format("+{}", brief_count(static_cast<double>(now.new_rows))), 4});
    parts.push_back({brief_count(rows) + " rows", 6});
    parts.push_back({brief_count(rows / std::max(now.stratum_seconds, 1e-6)) + "/s", 3});
  }
  parts.push_back(
      {now.device_bytes != 0 ? "GPU " + brief_bytes(now.device_bytes) : brief_bytes(reading.host_bytes), 5});
  if (reading.share_done) parts.push_back({progress_bar(*reading.share_done), now.round == 0 ? 6 : 1});
  return parts;
}

}  // namespace

std::string progress_line(const ProgressReading& reading, std::size_t width, Style style) {
  std::vector<ProgressPart> parts = parts_of(reading);
  std::size_t length = 0;
  for (const ProgressPart& part : parts) length += part.text.size() + 2;
  while (!parts.empty() && length - 2 > width) {
    const auto least = std::ranges::min_element(parts, {}, &ProgressPart::importance);
    length -= least->text.size() + 2;
    parts.erase(least);
  }
  std::string line;
  for (const ProgressPart& part : parts)
    line += (line.empty() ? "" : "  ") + (part.bold ? style.bold(part.text) : part.text);
  return line;
}

}  // namespace xlog
