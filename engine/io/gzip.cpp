#include "engine/io/gzip.hpp"

#define ZLIB_CONST
#include <fmt/format.h>
#include <libdeflate.h>
#include <tbb/task_group.h>
#include <zlib.h>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "engine/base/parallel.hpp"

namespace xlog {

namespace {

constexpr int gzip_window = 16 + MAX_WBITS;
constexpr std::size_t member_bytes = 1 << 20;

using StreamGuard = std::unique_ptr<z_stream, int (*)(z_stream*)>;

void aim(z_stream& stream, std::string_view in, std::string& out) {
  stream.next_in = reinterpret_cast<const Bytef*>(in.data());
  stream.avail_in = static_cast<uInt>(in.size());
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = static_cast<uInt>(out.size());
}

// libdeflate packs a whole buffer several times as fast as zlib, but cannot unpack a stream of unknown length.
std::string gzip_member(std::string_view text) {
  constexpr int level = 3;
  const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor(
      libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  std::string packed(libdeflate_gzip_compress_bound(compressor.get(), text.size()), '\0');
  packed.resize(libdeflate_gzip_compress(compressor.get(), text.data(), text.size(), packed.data(), packed.size()));
  return packed;
}

}  // namespace

std::string gunzip(std::string_view bytes, const std::string& name, const Checkpoint& checkpoint) {
  z_stream stream{};
  if (inflateInit2(&stream, gzip_window) != Z_OK) throw std::bad_alloc();
  const StreamGuard guard(&stream, inflateEnd);
  std::string text;
  for (std::string piece(std::min(member_bytes, 8 * bytes.size()), '\0');; checkpoint()) {
    const std::string_view offered = bytes.substr(0, member_bytes);
    aim(stream, offered, piece);
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status != Z_OK && status != Z_STREAM_END) {
      throw ProgramError(fmt::format("{}: error: the gzip data is {}; fetch or compress the file again", name,
                                     status == Z_BUF_ERROR ? "cut short" : "damaged"));
    }
    bytes.remove_prefix(offered.size() - stream.avail_in);
    text.append(piece, 0, piece.size() - stream.avail_out);
    if (status != Z_STREAM_END) continue;
    // Archivers pad with zeros.
    if (bytes.find_first_not_of('\0') == std::string_view::npos) return text;
    inflateReset(&stream);
  }
}

// Some members, which are packed while the text of the next is gathered.
struct GzipWriter::Packing {
  std::vector<Member> texts;
  std::vector<std::string> members;
  tbb::task_group_context context{tbb::task_group_context::isolated};  // It outlives the loops that give it text.
  tbb::task_group tasks{context};
};

GzipWriter::GzipWriter(const Descriptor& file) : file_(file), packing_(std::make_unique<Packing>()) {}

// Only after an error is anything left, and no other may replace that.
GzipWriter::~GzipWriter() {
  packing_->tasks.cancel();
  try {
    packing_->tasks.wait();
  } catch (const std::bad_alloc&) {
    packing_->members.clear();
  }
}

// Something is always left, so that finish() adds an empty member only to an empty file.
void GzipWriter::write(TextBuffer&& text) {
  const auto owner = std::make_shared<const TextBuffer>(std::move(text));
  for (std::string_view rest = view(*owner); !rest.empty();) {
    if (last_bytes_ == member_bytes) {
      if (pending_.size() == thread_count()) start_packing();
      pending_.emplace_back();
      last_bytes_ = 0;
    }
    const std::size_t taken =
        pending_.back().emplace_back(Piece{owner, rest.substr(0, member_bytes - last_bytes_)}).text.size();
    last_bytes_ += taken;
    rest.remove_prefix(taken);
  }
}

void GzipWriter::finish() {
  start_packing();
  write_packed();
}

void GzipWriter::start_packing() {
  write_packed();
  Packing& packing = *packing_;
  packing.texts = std::exchange(pending_, {});
  packing.members.resize(packing.texts.size());
  for (std::size_t i = 0; i < packing.members.size(); ++i) {
    packing.tasks.run([&packing, i] {
      std::string text;
      text.reserve(member_bytes);
      for (const Piece& piece : std::exchange(packing.texts[i], {})) text += piece.text;
      packing.members[i] = gzip_member(text);
    });
  }
}

void GzipWriter::write_packed() {
  packing_->tasks.wait();
  for (const std::string& member : std::exchange(packing_->members, {})) file_.write(member);
}

}  // namespace xlog
