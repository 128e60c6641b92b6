#include "engine/io/arrow/parquet.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "engine/base/encoding.hpp"
#include "engine/base/plugins.hpp"
#include "engine/base/value_printer.hpp"
#include "engine/base/wording.hpp"
#include "engine/io/arrow.hpp"
#include "engine/io/arrow/parquet_plugin.hpp"
#include "engine/io/columns.hpp"
#include "engine/io/merged_rows.hpp"
#include "engine/io/packing.hpp"
#include "parser/error.hpp"

namespace xlog {

namespace {

[[noreturn]] void refuse_parquet(const Endpoint& endpoint, std::string_view reason) {
  throw ProgramError(fmt::format("{}: error: {}", endpoint.path.string(), reason));
}

// It is never unloaded, since Arrow keeps threads and pools.
const ParquetPlugin& load_parquet(const Endpoint& endpoint) {
  const std::optional<std::filesystem::path> file = find_plugin("xlog_parquet.so");
  if (!file)
    refuse_parquet(endpoint,
                   "this build of xlog has no Parquet support; build it with -DXLOG_PARQUET=ON, or use another format");
  void* library = dlopen(file->c_str(), RTLD_LAZY | RTLD_LOCAL);
  const void* plugin = library != nullptr ? dlsym(library, "xlog_parquet_1") : nullptr;
  if (plugin == nullptr) refuse_parquet(endpoint, fmt::format("cannot load the Parquet plug-in: {}", dlerror()));
  return *static_cast<const ParquetPlugin*>(plugin);
}

std::vector<std::size_t> parquet_columns(const std::vector<std::string>& names, const Endpoint& endpoint,
                                         const IoContext& context) {
  if (endpoint.fields.empty()) return choose_columns(names, endpoint, context);
  if (std::ranges::max(endpoint.fields) < names.size()) return endpoint.fields;
  throw ProgramError(fmt::format("error: columns=\"{}\" needs more than the file's {}", fmt::join(endpoint.fields, ":"),
                                 counted(names.size(), "column")));
}

HostTable read_batches(ParquetSource& source, const Endpoint& endpoint, const std::vector<bool>& stored,
                       const IoContext& context) {
  const auto check = [](const std::string& problem) {
    if (!problem.empty()) throw ProgramError(fmt::format("error: cannot read it as Parquet: {}", printable(problem)));
  };
  std::vector<std::string> names;
  std::uint64_t total = 0;
  check(source.open(endpoint.path.string(), names, total));
  const std::vector<std::size_t> chosen = parquet_columns(names, endpoint, context);
  std::vector<std::size_t> read = chosen;
  std::ranges::sort(read);
  read.erase(std::unique(read.begin(), read.end()), read.end());
  check(source.select(read));
  std::vector<std::size_t> places(chosen.size());
  for (std::size_t c = 0; c < chosen.size(); ++c) places[c] = std::ranges::lower_bound(read, chosen[c]) - read.begin();

  TableEncoder encoder(endpoint, stored, context);
  for (;;) {
    ArrowSchema schema{};
    ArrowArray batch{};
    check(source.next(schema, batch));
    if (batch.release == nullptr) break;
    encoder.add(import_arrow(&schema, &batch), places, false);
  }
  HostTable table = encoder.finish();
  if (encoder.rows_given() != total) check(fmt::format("it lists {} rows, but holds {}", total, encoder.rows_given()));
  if (names.size() > read.size()) warn_of_merged_rows(table, endpoint, endpoint.path.string(), context);
  return table;
}

void require_utf8(const PackedTable& table) {
  for (const PackedColumn& column : table.columns) {
    const auto* texts = std::get_if<PackedTexts>(&column.values);
    for (std::size_t row = 0; texts != nullptr && !texts->utf8 && row < texts->size(); ++row) {
      if (is_utf8((*texts)[row])) continue;
      throw Unprintable{fmt::format("{} in column {} is not UTF-8, which Parquet's strings need",
                                    in_quotes((*texts)[row]), column.name)};
    }
  }
}

}  // namespace

void require_parquet(const Endpoint& endpoint) { load_parquet(endpoint); }

HostTable read_parquet(const Endpoint& endpoint, const std::vector<bool>& stored, const IoContext& context) {
  const std::unique_ptr<ParquetSource> source = load_parquet(endpoint).make_source();
  try {
    return read_batches(*source, endpoint, stored, context);
  } catch (const ProgramError& error) {
    throw ProgramError(fmt::format("{}: {}", endpoint.path.string(), error.what()));
  }
}

void write_parquet(const RowSource& rows, const Endpoint& endpoint, const IoContext& context, const TextSink& sink) {
  std::exception_ptr failure;
  const std::unique_ptr<ParquetSink> file = load_parquet(endpoint).make_sink([&](std::string_view bytes) {
    try {
      if (!failure) sink(bytes);
    } catch (...) {
      failure = std::current_exception();
    }
    return !failure;
  });
  const auto check = [&](const std::string& problem) {
    if (failure) std::rethrow_exception(failure);
    if (!problem.empty()) throw Unprintable{problem};
  };
  const auto write = [&](const RowSource& part, std::uint64_t count) {
    auto table = std::make_shared<const PackedTable>(pack_table(part, count, endpoint.attributes, context));
    require_utf8(*table);
    ArrowArrayStream stream{};
    export_arrow(std::move(table), &stream);
    check(file->write(stream));
  };
  write([](const SliceConsumer&) {}, 0);  // An empty relation has its columns too.
  rows([&](const HostTable& slice) { write([&](const SliceConsumer& consume) { consume(slice); }, slice.rows); });
  check(file->finish());
}

}  // namespace xlog
