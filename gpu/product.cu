#include "gpu/product.cuh"

namespace xlog::gpu {

Control run(const Device& device, const ProductJoin& multiplied) {
  // This kernel does not count its work, by which the analyses with such wide relations find their equal sets.
  const bool is_wide = multiplied.product.left.is_wide || multiplied.product.right.is_wide;
  if (is_wide || multiplied.join.root.size() < device.model().least_product_roots) return run(device, multiplied.join);
  return multiplied.product.filtered() ? multiply_filtered(device, multiplied)
                                       : products::multiply<false>(device, multiplied);
}

}  // namespace xlog::gpu
