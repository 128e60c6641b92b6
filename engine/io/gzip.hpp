// Reads and writes gzip.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "engine/io/descriptor.hpp"

namespace xlog {

inline bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

// Every member of the file. Throws ProgramError, with `name`, where it is damaged or cut short.
std::string gunzip(std::string_view bytes, const std::string& name, const Checkpoint& checkpoint);

// Packs members of a fixed size in parallel, so the bytes depend neither on the threads nor on how the text arrives.
class GzipWriter {
 public:
  explicit GzipWriter(const Descriptor& file);
  ~GzipWriter();

  void write(std::string_view text);
  void finish();

 private:
  struct Packing;

  void start_packing();
  void write_packed();

  const Descriptor& file_;
  std::string pending_;
  std::unique_ptr<Packing> packing_;
};

}  // namespace xlog
