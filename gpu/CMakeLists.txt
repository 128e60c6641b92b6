include(CheckLanguage)
if(XLOG_CUDA)
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    find_program(CMAKE_CUDA_COMPILER nvcc PATHS /usr/local/cuda/bin)
  endif()
  if(NOT CMAKE_CUDA_COMPILER AND DEFINED ENV{CUDACXX})
    check_language(CUDA)
  endif()
endif()

# An older toolkit, as some distributions have, does not know C++20.
set(cuda_release 0)
if(XLOG_CUDA AND CMAKE_CUDA_COMPILER)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE cuda_banner)
  if(cuda_banner MATCHES "release ([0-9]+)")
    set(cuda_release ${CMAKE_MATCH_1})
  endif()
endif()

if(cuda_release LESS 12)
  message(STATUS "xlog: building without the GPU backend, which needs CUDA 12 or later")
  xlog_layer(gpu USES engine/backend SOURCES absent.cpp)
  return()
endif()

# The code for sm_80 also runs on sm_86 to sm_89. The PTX of sm_90 serves later GPUs, after a compile by their driver.
if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90 CACHE STRING "GPUs to compile for")
endif()
enable_language(CUDA)
find_package(CUDAToolkit 12 REQUIRED)

xlog_layer(gpu USES engine/backend SOURCES
  accelerator.cpp device.cpp device_memory.cpp gpu_backend.cpp memory_pool.cpp upload.cpp
  bit_closure.cu common.cu cycle_counts.cu cycle_paths.cu guard_filter.cu join_alone.cu join_spilled.cu
  label_search.cu long_tail.cu neighbourhood_lists.cu neighbourhoods.cu probe.cu product.cu product_filtered.cu rare_tables.cu
  search_closure.cu sort_pairs.cu stream_lists.cu stream_sums.cu)
# CMake 3.22 does not know nvcc's flag for C++20. Contraction is off for the reason given in cmake/Toolchain.cmake.
set_target_properties(xlog_gpu PROPERTIES CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED OFF)
target_compile_options(xlog_gpu PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;--fmad=false;--expt-relaxed-constexpr>")
# The static runtime loads the driver only when asked, so the program starts on a machine without one.
target_link_libraries(xlog_gpu PRIVATE CUDA::cudart_static)
