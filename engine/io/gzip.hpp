// Reads and writes gzip.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/value_printer.hpp"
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

  // It leaves the copying to the threads that pack, so that one caller can keep many of them busy.
  void write(TextBuffer&& text);
  void finish();

 private:
  struct Packing;
  struct Piece {
    std::shared_ptr<const TextBuffer> owner;
    std::string_view text;
  };
  using Member = std::vector<Piece>;

  void start_packing();
  void write_packed();

  const Descriptor& file_;
  std::vector<Member> pending_ = std::vector<Member>(1);
  std::size_t last_bytes_ = 0;  // Of the last pending member.
  std::unique_ptr<Packing> packing_;
};

}  // namespace xlog
