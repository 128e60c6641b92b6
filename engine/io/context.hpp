// What every reader and writer of one run shares.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "engine/base/dictionary.hpp"

namespace xlog {

// Called between pieces of long work. Throws where the run must end.
using Checkpoint = std::function<void()>;

// Gets a text piece by piece, from one thread at a time.
using TextSink = std::function<void(std::string_view)>;

// One of `count` processes that read a file together, each its own stretch.
struct Share {
  std::size_t index = 0;
  std::size_t count = 1;
  // Adds up what each has found. The character names the question. All ask the same, in the same order.
  std::function<std::uint64_t(char, std::uint64_t)> sum = [](char, std::uint64_t found) { return found; };
};

struct IoContext {
  // `render` makes the text to print from the message.
  template <class Render>
  void warn_of(Warning kind, std::string_view message, const Render& render) const {
    if (!schema.silenced.contains(kind)) warn(render(with_name(message, kind)));
  }
  void warn_of(Warning kind, std::string_view line) const { warn_of(kind, line, std::identity()); }

  const Schema& schema;
  Dictionary& dictionary;
  bool strict = false;  // Guess nothing about a fact file.
  std::function<void(const std::string&)> warn = [](const std::string&) {};
  Checkpoint checkpoint = [] {};
  Share share{};
  bool writes_alone = true;  // Else other results are being written, and take threads and buffers too.
};

}  // namespace xlog
