execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(xlog_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_compile_definitions(xlog_python PRIVATE XLOG_VERSION="${PROJECT_VERSION}")
target_link_libraries(xlog_python PRIVATE xlog_engine_live xlog_gpu)
# Other modules of the process may bring their own CUDA runtime, so this one shows none of its libraries' symbols.
target_link_options(xlog_python PRIVATE LINKER:--exclude-libs,ALL)

# With PYTHONPATH=build/python, the package can be imported from the build folder.
set(package ${PROJECT_BINARY_DIR}/python/xlog)
set_target_properties(xlog_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/xlog xlog/*.py xlog/*.pyi xlog/py.typed)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/xlog/${module} ${package}/${module} SYMBOLIC)
endforeach()

install(TARGETS xlog_python DESTINATION xlog COMPONENT python EXCLUDE_FROM_ALL)
install(FILES ${XLOG_NOTICES} DESTINATION xlog COMPONENT python EXCLUDE_FROM_ALL)
