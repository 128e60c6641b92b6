#include "engine/live/reading.hpp"

#include <fmt/format.h>

#include "engine/base/value_printer.hpp"
#include "engine/io/output_order.hpp"
#include "engine/io/packing.hpp"
#include "engine/storage/partitioned_rows.hpp"
#include "engine/storage/transfer.hpp"

namespace xlog::live {
namespace {

template <class Read>
auto printing(const Relation& relation, const Read& read) {
  try {
    return read();
  } catch (const Unprintable& refusal) {
    throw ProgramError(fmt::format("error: cannot read the rows of {}: {}", relation.name, refusal.reason));
  }
}

}  // namespace

RowSource rows_by_value(const SharedVersion& version) {
  return [flat = version->flattened()](const SliceConsumer& consume) {
    Backend& backend = flat->base().backend();
    const std::uint64_t step = backend.model().tables.slice_rows;
    scan_in_order(backend, flat->base(), [&](const Table& table) {
      for (std::uint64_t at = 0; at < table.count; at += step) {
        backend.poll();
        consume(unpack(backend, table.slice({at, std::min(at + step, table.count)})));
      }
    });
  };
}

void scan_as_output(const SharedVersion& version, const Relation& relation, const IoContext& context,
                    const SliceConsumer& consume) {
  if (version->size() == 0) return;
  printing(relation,
           [&] { scan_in_output_order(rows_by_value(version), version->size(), relation.columns, context, consume); });
}

std::shared_ptr<PackedTable> packed(const SharedVersion& version, const Relation& relation, const IoContext& context) {
  const RowSource rows = [&](const SliceConsumer& consume) { scan_as_output(version, relation, context, consume); };
  return printing(relation, [&] {
    return std::make_shared<PackedTable>(pack_table(rows, version->size(), relation.columns, context));
  });
}

}  // namespace xlog::live
