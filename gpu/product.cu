#include "gpu/product.cuh"

namespace xlog::gpu {

Control run(const Device& device, const ProductJoin& multiplied) {
  if (multiplied.join.root.size() < device.model().least_product_roots) return run(device, multiplied.join);
  return multiplied.product.filtered() ? multiply_filtered(device, multiplied)
                                       : products::multiply<false>(device, multiplied);
}

}  // namespace xlog::gpu
