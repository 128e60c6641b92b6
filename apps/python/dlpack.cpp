// Columns in and out through DLPack, wherever they lie.
#include <fmt/format.h>

#include <bit>

#include "apps/python/bindings.hpp"
#include "apps/python/process_gpu.hpp"
#include "engine/io/input_table.hpp"
#include "parser/error.hpp"

namespace xlog::python {

namespace {

using Code = nb::dlpack::dtype_code;

NumberType type_of(nb::dlpack::dtype type) {
  const auto code = static_cast<Code>(type.code);
  const bool is_plain = type.lanes == 1 && std::has_single_bit(type.bits) && type.bits >= 8 && type.bits <= 64;
  if (is_plain && code == Code::Float && type.bits >= 32)
    return type.bits == 32 ? NumberType::Float32 : NumberType::Float64;
  if (!is_plain || (code != Code::Int && code != Code::UInt && code != Code::Bool))
    throw ProgramError("error: the array has a type that xlog does not read; cast it to integers, float32 or float64");
  const NumberType smallest = code == Code::Int ? NumberType::Int8 : NumberType::UInt8;
  return static_cast<NumberType>(static_cast<int>(smallest) + std::countr_zero(type.bits / 8U));
}

std::shared_ptr<DeviceMemory> memory_of(const nb::ndarray<nb::ro>& array, const ProcessGpu& gpu) {
  if (array.device_type() != nb::device::cuda::value && array.device_type() != nb::device::cuda_managed::value)
    throw UsageError("error: the array lies on a device that is not CUDA's; copy it to the host");
  Accelerator* accelerator = gpu.shared().accelerator();
  const std::string problem = accelerator == nullptr ? "this build of xlog has no CUDA backend" : accelerator->wait();
  if (accelerator == nullptr || !problem.empty())
    throw LimitError(fmt::format("error: cannot read an array on the GPU: {}; copy it to the host", problem));
  std::shared_ptr<DeviceMemory> memory = accelerator->memory();
  if (memory->number() == array.device_id()) return memory;
  throw UsageError(fmt::format("error: the array lies on cuda:{}, but xlog works on cuda:{}; move it there",
                               array.device_id(), memory->number()));
}

nb::object exported(const PackedTexts& /*texts*/, nb::handle /*owner*/) { return nb::none(); }

template <class Number>
nb::object exported(const std::vector<Number>& numbers, nb::handle owner) {
  return nb::cast(nb::ndarray<nb::array_api, const Number>(numbers.data(), {numbers.size()}, owner));
}

}  // namespace

InputTable view_of_dlpack(nb::handle array, const ProcessGpu& gpu) {
  const auto owner = std::make_shared<nb::ndarray<nb::ro>>();
  if (!nb::try_cast(array, *owner, false))
    throw ProgramError(
        fmt::format("error: this {} does not give its values through DLPack", nb::inst_name(array).c_str()));
  const nb::gil_scoped_release unlocked;
  if (owner->ndim() != 1 && owner->ndim() != 2)
    throw ProgramError(fmt::format("error: the array has {} dimensions, but a table has two", owner->ndim()));
  const NumberType type = type_of(owner->dtype());
  const bool is_on_host =
      owner->device_type() == nb::device::cpu::value || owner->device_type() == nb::device::cuda_host::value;
  const std::shared_ptr<DeviceMemory> memory = is_on_host ? nullptr : memory_of(*owner, gpu);
  const bool is_matrix = owner->ndim() == 2;
  const NumberView first_row{owner->data(), type, is_matrix ? owner->stride(1) * width_of(type) : 0};
  InputTable table{.rows = owner->shape(0)};
  for (std::size_t c = 0; c < (is_matrix ? owner->shape(1) : 1); ++c) {
    const NumberView values{first_row.address(c), type, owner->stride(0) * width_of(type)};
    table.columns.push_back(is_on_host ? view_of(values, table.rows, owner)
                                       : view_of(DeviceColumn{"", table.rows, values, memory, owner}));
  }
  return table;
}

nb::object column_to_dlpack(const nb::handle_t<Rows>& rows, std::size_t column) {
  const Rows& table = nb::cast<const Rows&>(rows);
  if (!table.on_gpu())
    return std::visit([&](const auto& values) { return exported(values, rows); },
                      table.on_host()->columns.at(column).values);
  const DeviceColumn& numbers = table.on_gpu()->columns.at(column);
  const nb::dlpack::dtype type = numbers.values.type == NumberType::Int64    ? nb::dtype<std::int64_t>()
                                 : numbers.values.type == NumberType::UInt64 ? nb::dtype<std::uint64_t>()
                                                                             : nb::dtype<double>();
  // It is not marked as read-only, since the GPU's libraries have no such arrays.
  return nb::cast(nb::ndarray<nb::array_api>(const_cast<void*>(numbers.values.data), {numbers.rows}, rows, {}, type,
                                             nb::device::cuda::value, numbers.memory->number()));
}

}  // namespace xlog::python
