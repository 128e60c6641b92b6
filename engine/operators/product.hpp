// Recognises a join plan that is a product of matrices.
#pragma once

#include "engine/backend/kernels/product.hpp"
#include "engine/operators/bound_join.hpp"

namespace xlog {

// The sink is a bit matrix whose key has the layout `head`.
std::optional<MatrixProduct> as_product(const JoinPlan& plan, std::span<const Source> sources, const Layout& head);

}  // namespace xlog
