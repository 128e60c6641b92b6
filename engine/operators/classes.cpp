#include "engine/operators/classes.hpp"

#include "engine/backend/kernels/component_kernels.hpp"

namespace xlog {

std::optional<Classes> find_classes(Backend& backend, const IndexedRows& links) {
  const Bounds values = links.bounds()[0] | links.bounds()[1];
  if (values.span() > static_cast<double>(std::min(backend.model().tables.ids_per_row * links.size(), most_edges)))
    return std::nullopt;
  const std::uint64_t nodes = values.high - values.low + 1;
  const Array<std::uint32_t> drops = backend.allocate<std::uint32_t>(nodes, Backend::Fill::Zero);
  const Array<Value> members = backend.allocate(divide_up(nodes, 64), Backend::Fill::Zero);
  const Forest forest{drops.get()};
  links.scan([&](const Table& table) {
    const Table rows = expand_bitmaps(backend, table);
    backend.for_each(rows.count,
                     LinkValues{forest, rows.view(), rows.field(0), rows.field(1), values.low, members.get()});
  });
  const SharedLayout layout = make_layout({values, values});
  const Array<Value> sizes = backend.allocate(nodes, Backend::Fill::Zero);
  const Expanded found =
      expand(backend, nodes, ListClasses{forest, members.get(), layout->field(0).shift, sizes.get()}, 1);
  return Classes{{layout, found.data, found.count, false, true}, backend.count(nodes, ClassPairs{sizes.get()}).total};
}

}  // namespace xlog
