find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp shell/*.cpp)
add_executable(xlog ${sources})
target_compile_definitions(xlog PRIVATE XLOG_VERSION="${PROJECT_VERSION}")
target_link_libraries(xlog PRIVATE xlog_engine_live xlog_gpu CLI11::CLI11 spdlog::spdlog)
# Only the shell edits lines. As shared libraries, these four would slow the start of every run.
target_link_libraries(xlog PRIVATE -l:libedit.a -l:libtinfo.a -l:libbsd.a -l:libmd.a)

# Small rules run as parallel tasks, and allocate often. A sanitizer brings an allocator of its own.
if(NOT CMAKE_CXX_FLAGS MATCHES sanitize)
  find_package(mimalloc REQUIRED)
  target_link_libraries(xlog PRIVATE mimalloc)
  target_compile_definitions(xlog PRIVATE XLOG_MIMALLOC)
endif()

# Where `xlog --functor-headers` finds them.
set(functor_headers ${PROJECT_SOURCE_DIR}/engine/operators/functor/include)
file(CREATE_LINK ${functor_headers} ${PROJECT_BINARY_DIR}/functor-headers SYMBOLIC)
install(DIRECTORY ${functor_headers}/ DESTINATION lib/xlog/functor-headers COMPONENT runtime)

include(${PROJECT_SOURCE_DIR}/cmake/Install.cmake)
