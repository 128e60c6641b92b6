#include "engine/job/table_input.hpp"

#include <fmt/format.h>

#include "engine/io/columns.hpp"
#include "engine/io/merged_rows.hpp"
#include "engine/storage/device_columns.hpp"

namespace xlog {
namespace {

// Nothing, where the host must read the table. It names any error in a value.
std::optional<HostTable> take_on_gpu(const InputTable& table, std::span<const std::size_t> chosen,
                                     const Endpoint& relation, const IoContext& context,
                                     const EvaluationOptions& options) {
  if (options.backend == BackendChoice::Cpu || options.cluster != nullptr || chosen.empty() || table.rows == 0)
    return std::nullopt;
  DeviceTable columns;
  std::vector<Kind> kinds;
  for (std::size_t c = 0; c < chosen.size(); ++c) {
    kinds.push_back(context.schema.kind(relation.attributes[c]));
    if (!table.columns[chosen[c]].on_gpu || kinds[c] >= Kind::Symbol) return std::nullopt;
    columns.columns.push_back(*table.columns[chosen[c]].on_gpu);
  }
  try {
    const std::unique_ptr<Backend> backend = columns.columns[0].memory->open(options);
    std::optional<HostTable> rows = import_columns(*backend, columns, kinds, context.schema.word_size);
    const auto count_repeats = [&] {
      const StagedTable staged = stage(*backend, *rows);
      return table.rows - sort_owned(*backend, pack(*backend, {&staged, 1}, kinds.size())).count;
    };
    if (rows && table.columns.size() > chosen.size())
      warn_of_merged_rows(count_repeats, relation, relation.name, context);
    return rows;
  } catch (const OutOfMemory& lack) {
    options.log(fmt::format("{}, so {} is read on the host", lack.what(), relation.name));
    return std::nullopt;
  }
}

}  // namespace

HostTable take_table(const InputTable& table, const Endpoint& relation, const std::vector<bool>& stored,
                     const IoContext& context, const EvaluationOptions& options) {
  const std::vector<std::size_t> chosen = choose_columns(table, relation, context);
  try {
    if (std::optional<HostTable> rows = take_on_gpu(table, chosen, relation, context, options)) return std::move(*rows);
    return encode_table(table, chosen, relation, stored, context);
  } catch (const Halt& halt) {
    throw LimitError(fmt::format("error: {}", halt.what()));
  }
}

}  // namespace xlog
