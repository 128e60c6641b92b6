// The product whose rule has filters.
#include "gpu/product.cuh"

namespace xlog::gpu {

Control multiply_filtered(const Device& device, const ProductJoin& product) {
  return products::multiply<true>(device, product);
}

}  // namespace xlog::gpu
