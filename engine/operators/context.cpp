#include "engine/operators/context.hpp"

#include "engine/base/dictionary.hpp"

namespace xlog {

Context::Context(Backend& backend, Dictionary& dictionary) : backend_(backend), dictionary_(backend, dictionary) {}

void Context::set_domains(std::vector<std::optional<Domain>> domains) {
  std::vector<Bounds> bounds;
  std::vector<RowsView> values;
  for (std::optional<Domain>& domain : domains) {
    bounds.push_back(domain ? domain->bounds : Bounds{});
    values.push_back(domain ? RowsView{domain->values.get(), domain->size} : RowsView{});
    if (domain) domain->distances.reset();
  }
  if (std::ranges::count(values, nullptr, &RowsView::data) != std::ssize(values))
    domain_values_ = backend_.to_backend(values);
  domains_ = std::move(domains);
  domain_bounds_ = std::move(bounds);
}

RowBounds Context::head_bounds(const Query& query, const Inputs& inputs) const {
  return xlog::head_bounds(
      query, known_bounds([&](std::size_t input) -> const RowBounds& { return inputs[input]->bounds(); }));
}

Table Context::unit() const { return {make_layout({}), backend_.allocate(1, Backend::Fill::Zero), 1, false, true}; }

}  // namespace xlog
