// A product of matrices on the GPU. A warp spreads the members of its root rows over its lanes, and then the pairs that
// each member leads to. Members with very many pairs are left to a second launch, which gives each a block.
#pragma once

#include "engine/backend/kernels/product.hpp"
#include "gpu/operators.hpp"
#include "gpu/worker.cuh"

namespace xlog::gpu::products {

inline constexpr std::uint32_t product_threads = 256;
inline constexpr std::uint32_t blocks_per_multiprocessor = 24;

// What one member of a root row leads to.
struct Pairs {
  Value key = 0;  // The part of the head that comes straight from the root.
  Value bits = 0;
  std::uint32_t left = 0;  // The first rows in the two indexes.
  std::uint32_t right = 0;
  std::uint32_t lefts = 0;
  std::uint32_t rights = 0;
};

struct ProductLaunch {
  MatrixProduct product;
  JoinView join;
  Range root;
  Pairs* heavy = nullptr;
  std::uint32_t heavy_capacity = 0;
  std::uint32_t heavy_from = 0;
  std::uint32_t lanes = 32;  // That take a root row. Few rows are spread thinly, since each may have 64 members.
};

template <bool Filtered>
__device__ __forceinline__ Value key_bits(const Field& field, Value value) {
  return Filtered ? bits_or_outside(field, value) : field.bits_of(value);
}

// For the n-th member of a root row.
template <bool Filtered>
__device__ __forceinline__ Pairs pairs_of(const ProductLaunch& launch, std::uint64_t position, Value bits,
                                          std::uint32_t nth) {
  const MatrixProduct& product = launch.product;
  const std::uint32_t member = product.left.expands || product.right.expands ? nth_one(bits, nth) : 0;
  if (Filtered && !product.admits_root(launch.join, Registers<true>{nullptr, threadIdx.x, 0}, position, nth, bits))
    return {};
  const Value* row = product.root[position];
  const Value a = product.left.from.get(row) + (product.left.expands ? member : 0);
  const Value b = product.right.from.get(row) + (product.right.expands ? member : 0);
  const Range left = product.left.find(a);
  const Range right = product.right.find(b);
  Pairs pairs{0,
              bits,
              static_cast<std::uint32_t>(left.begin),
              static_cast<std::uint32_t>(right.begin),
              static_cast<std::uint32_t>(left.size()),
              static_cast<std::uint32_t>(right.size())};
  if (product.left.index.rows.data == nullptr) pairs.key |= key_bits<Filtered>(product.left.to, a);
  if (product.right.index.rows.data == nullptr) pairs.key |= key_bits<Filtered>(product.right.to, b);
  for (std::uint32_t i = 0; i < product.passed.size; ++i)
    pairs.key |= key_bits<Filtered>(product.passed.items[i].to, product.passed.items[i].from.get(row));
  return pairs;
}

// The members of each lane's word that pass the join's last level. Words are uneven, so the lanes share the members.
__device__ __forceinline__ Value admitted_members(const ProductLaunch& launch, Value key, Value word) {
  const JoinView& join = launch.join;
  const Level& last = join.levels[join.level_count - 1];
  const Value own_first = launch.product.right.to.get(&key);
  const std::uint32_t count = count_ones(word);
  const WarpRanges members(count);
  Value kept = word;
  __syncwarp();
  for (std::uint32_t first = 0, total = members.total(); first < total; first += 32) {
    const std::uint32_t item = least(first + lane(), total - 1);
    const std::uint32_t owner = members.owner_of(item);
    const Registers<true> registers{nullptr, threadIdx.x - lane() + owner, last.own};
    const std::uint32_t nth = item - from_lane(members.start(), owner);
    registers[last.own] = from_lane(own_first, owner) + nth_one(from_lane(word, owner), nth);
    const bool fails = !run_steps(join, last, registers) && first + lane() < total;
    for (std::uint32_t rest = __ballot_sync(all_lanes, fails); rest != 0; rest &= rest - 1) {
      const std::uint32_t failed = first + __ffs(rest) - 1 - members.start();
      if (failed < count) kept ^= Value{1} << nth_one(word, failed);
    }
  }
  __syncwarp();
  return kept;
}

// A warp's way into the matrix. Most words bring nothing new, so under a filter the others wait in shared memory until
// there is one for each lane.
template <bool Filtered>
class Output {
 public:
  struct Buffers {
    Value log[WarpLog::capacity];
    Value keys[Filtered ? 64 : 1];
    Value words[Filtered ? 64 : 1];
  };

  __device__ __forceinline__ Output(const ProductLaunch& launch, Buffers& buffers)
      : launch_(launch), buffers_(buffers) {
    log_.use(buffers.log);
    if (Filtered) own_registers<true>(launch.join, nullptr);
  }

  // The whole warp must come here, and lanes without a word give zero.
  __device__ __forceinline__ void add(Value key, Value bits) {
    if (!Filtered) return store(key, bits);
    if (bits != 0) bits = unknown_bits(launch_.join.sink, key, bits);
    const std::uint32_t mask = __ballot_sync(all_lanes, bits != 0);
    if (bits != 0) {
      buffers_.keys[waiting_ + lanes_below(mask)] = key;
      buffers_.words[waiting_ + lanes_below(mask)] = bits;
    }
    waiting_ += __popc(mask);
    if (waiting_ >= 32) filter_waiting(32);
  }

  __device__ __forceinline__ void finish() {
    if (Filtered && waiting_ != 0) filter_waiting(waiting_);
    log_.flush(launch_.join.sink);
  }

 private:
  __device__ __forceinline__ void store(Value key, Value bits) {
    if (bits != 0) log_.add_word(launch_.join.sink, key, bits);
    log_.gather(launch_.join.sink);
  }

  __device__ __forceinline__ void filter_waiting(std::uint32_t count) {
    const MatrixProduct& product = launch_.product;
    __syncwarp();
    waiting_ -= count;
    const Value key = lane() < count ? buffers_.keys[waiting_ + lane()] : 0;
    Value bits = lane() < count ? buffers_.words[waiting_ + lane()] : 0;
    __syncwarp();
    if (bits != 0) bits = product.admitted(launch_.join, Registers<true>{nullptr, threadIdx.x, 0}, key, bits);
    store(key, product.filters_members ? admitted_members(launch_, key, bits) : bits);
  }

  const ProductLaunch& launch_;
  Buffers& buffers_;
  WarpLog log_;
  std::uint32_t waiting_ = 0;
};

// The whole warp must come here. Only the lanes that are `active` have a pair.
template <bool Filtered>
__device__ __forceinline__ void emit_pair(const ProductLaunch& launch, Output<Filtered>& out, bool active, Value key,
                                          Value bits, std::uint32_t left, std::uint32_t right) {
  const MatrixProduct& product = launch.product;
  if (active) {
    if (product.left.index.rows.data != nullptr)
      key |= key_bits<Filtered>(product.left.to, product.left.value_at(left));
    if (product.right.index.rows.data != nullptr)
      key |= key_bits<Filtered>(product.right.to, product.right.value_at(right));
    if (product.bits == MatrixProduct::Bits::OfRight) bits = product.right.index.rows[right][1];
    if (product.bits == MatrixProduct::Bits::One) bits = Value{1} << (key & 63);
  }
  out.add(key, active ? bits : 0);
}

// The pairs of one member, by a group of whole warps in which this thread has the given rank.
template <bool Filtered>
__device__ __forceinline__ void emit_all(const ProductLaunch& launch, Output<Filtered>& out, const Pairs& pairs,
                                         std::uint32_t rank, std::uint32_t threads) {
  const std::uint64_t count = std::uint64_t{pairs.lefts} * pairs.rights;
  std::uint64_t left = rank / pairs.rights;
  std::uint32_t right = rank % pairs.rights;
  for (std::uint64_t first = rank - lane(), turn = 0; first < count; first += threads) {
    emit_pair<Filtered>(launch, out, left < pairs.lefts, pairs.key, pairs.bits, pairs.left + left, pairs.right + right);
    if (++turn % 1024 == 0 && warp_sees_stop(launch.join.sink.control)) return;
    left += (right + threads) / pairs.rights;
    right = (right + threads) % pairs.rights;
  }
}

__device__ __forceinline__ Pairs pairs_from_lane(const Pairs& pairs, std::uint32_t owner) {
  return {from_lane(pairs.key, owner),   from_lane(pairs.bits, owner),  from_lane(pairs.left, owner),
          from_lane(pairs.right, owner), from_lane(pairs.lefts, owner), from_lane(pairs.rights, owner)};
}

template <bool Filtered>
__device__ __forceinline__ void emit_for_warp(const ProductLaunch& launch, Output<Filtered>& out, const Pairs& own) {
  const std::uint64_t count = std::uint64_t{own.lefts} * own.rights;
  const bool heavy = count >= launch.heavy_from;
  const Value place = heavy ? atomic_add(launch.join.sink.control->scheduling + 1, 1) : 0;
  if (heavy && place < launch.heavy_capacity) launch.heavy[place] = own;
  for (std::uint32_t rest = __ballot_sync(all_lanes, place >= launch.heavy_capacity); rest != 0; rest &= rest - 1) {
    emit_all<Filtered>(launch, out, pairs_from_lane(own, __ffs(rest) - 1), lane(), 32);
  }
  const WarpRanges ranges(heavy ? 0 : count);
  for (std::uint32_t first = 0, total = ranges.total(); first < total; first += 32) {
    const std::uint32_t item = first + lane();
    const std::uint32_t owner = ranges.owner_of(item);
    const std::uint32_t pair = item - from_lane(ranges.start(), owner);
    const Pairs pairs = pairs_from_lane(own, owner);
    const std::uint32_t rights = item < total ? pairs.rights : 1;
    emit_pair<Filtered>(launch, out, item < total, pairs.key, pairs.bits, pairs.left + pair / rights,
                        pairs.right + pair % rights);
  }
}

template <bool Filtered>
__global__ void __launch_bounds__(product_threads, Filtered ? 4 : 6)
    multiply_rows(const __grid_constant__ ProductLaunch launch) {
  __shared__ typename Output<Filtered>::Buffers buffers[product_threads / 32];
  Output<Filtered> out(launch, buffers[warp_in_block()]);
  const MatrixProduct& product = launch.product;
  const bool expands = product.left.expands || product.right.expands;
  std::uint32_t turn = 0;
  for (std::uint64_t first = launch.root.begin + thread_in_grid() / 32 * launch.lanes; first < launch.root.end;
       first += threads_in_grid() / 32 * launch.lanes) {
    if (++turn % 16 == 0 && warp_sees_stop(launch.join.sink.control)) break;
    const bool valid = lane() < launch.lanes && first + lane() < launch.root.end;
    const Value own_bits = valid && product.root.is_bitmap() ? product.root[first + lane()][1] : 0;
    const WarpRanges members(expands ? count_ones(own_bits) : valid ? 1 : 0);
    for (std::uint32_t item = lane(), total = members.total(); item - lane() < total; item += 32) {
      const std::uint32_t owner = expands ? members.owner_of(item) : lane();
      const Value bits = from_lane(own_bits, owner);
      const std::uint32_t nth = item - from_lane(members.start(), owner);
      emit_for_warp<Filtered>(launch, out,
                              item < total ? pairs_of<Filtered>(launch, first + owner, bits, nth) : Pairs{});
    }
  }
  out.finish();
}

template <bool Filtered>
__global__ void __launch_bounds__(product_threads)
    multiply_heavy(const __grid_constant__ ProductLaunch launch, std::uint32_t count) {
  __shared__ typename Output<Filtered>::Buffers buffers[product_threads / 32];
  Output<Filtered> out(launch, buffers[warp_in_block()]);
  for (std::uint32_t i = blockIdx.x; i < count; i += gridDim.x)
    emit_all<Filtered>(launch, out, launch.heavy[i], threadIdx.x, product_threads);
  out.finish();
}

template <bool Filtered>
Control multiply(const Device& device, const ProductJoin& multiplied) {
  const auto& [join, root] = multiplied.join;
  const CostModel::Kernels& model = device.model();
  const std::uint32_t bank_bytes = Filtered ? join.registers * product_threads * sizeof(Value) : 0;
  if (bank_bytes + 18432 > device.most_shared_bytes()) return run(device, multiplied.join);
  const std::uint32_t capacity = std::min<std::uint64_t>(model.most_deferred, device.backend().available() / 1024 + 1);
  const Array<Pairs> heavy = device.backend().allocate<Pairs>(capacity);
  const std::uint32_t warps = device.multiprocessors() * blocks_per_multiprocessor * product_threads / 32;
  const std::uint32_t lanes = device.lanes_for(root.size(), warps);
  const std::uint32_t heavy_from = model.heavy_pairs * (root.size() < 1 << 18 ? 1 : 8);
  const ProductLaunch rows{multiplied.product, join, root, heavy.get(), capacity, heavy_from, lanes};
  const std::uint32_t blocks = device.blocks_for(root.size(), product_threads / 32 * lanes, blocks_per_multiprocessor);
  launch(device, multiply_rows<Filtered>, {blocks, product_threads, bank_bytes}, rows);
  const Control control = device.finish(join.sink.control);
  const std::uint32_t count = std::min<Value>(control.scheduling[1], capacity);
  if (count == 0 || control.stop != 0) return control;
  launch(device, multiply_heavy<Filtered>, {device.blocks_for(count, 1, 32), product_threads, bank_bytes}, rows, count);
  return device.finish(join.sink.control);
}

}  // namespace xlog::gpu::products
