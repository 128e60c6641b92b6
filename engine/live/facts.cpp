#include "engine/live/facts.hpp"

namespace xlog {

Facts& Facts::add(std::string relation, std::vector<AnyColumn> columns) {
  const auto owned = std::make_shared<const std::vector<AnyColumn>>(std::move(columns));
  InputTable table;
  for (const AnyColumn& column : *owned)
    table.columns.push_back(std::visit([&](const auto& values) { return view_of(std::span(values), owned); }, column));
  // No columns make a relation without columns hold.
  table.rows = owned->empty() ? 1 : table.columns[0].rows;
  return add_table(std::move(relation), std::move(table));
}

}  // namespace xlog
