# xlog_parquet.so, which xlog loads when a program first uses Parquet. Apache Arrow comes from its CMake package, or else
# from the pyarrow that Python has.
add_library(xlog_parquet MODULE parquet.cpp)
target_include_directories(xlog_parquet PRIVATE ${PROJECT_SOURCE_DIR})
set_target_properties(xlog_parquet PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                              CXX_VISIBILITY_PRESET hidden INSTALL_RPATH_USE_LINK_PATH ON)
add_dependencies(xlog xlog_parquet)
install(TARGETS xlog_parquet DESTINATION lib/xlog COMPONENT runtime)

find_program(XLOG_PYARROW_PYTHON python3 DOC "A Python that has pyarrow")
execute_process(COMMAND ${XLOG_PYARROW_PYTHON} -c "import pyarrow; print(pyarrow.__path__[0], end='')"
                OUTPUT_VARIABLE pyarrow ERROR_QUIET)
file(GLOB pyarrow_libraries "${pyarrow}/libarrow.so.*" "${pyarrow}/libparquet.so.*")
find_package(Parquet QUIET)
if(Parquet_FOUND)
  target_link_libraries(xlog_parquet PRIVATE Parquet::parquet_shared)
elseif(pyarrow AND pyarrow_libraries)
  target_include_directories(xlog_parquet SYSTEM PRIVATE ${pyarrow}/include)
  target_link_libraries(xlog_parquet PRIVATE ${pyarrow_libraries})
else()
  message(FATAL_ERROR "XLOG_PARQUET needs Apache Arrow: install its C++ package with Parquet, or `pip install pyarrow`. "
                      "XLOG_PYARROW_PYTHON names the Python to ask.")
endif()

if(XLOG_TESTS)
  add_test(NAME parquet COMMAND ${XLOG_PYARROW_PYTHON} ${PROJECT_SOURCE_DIR}/tests/files/parquet.py $<TARGET_FILE:xlog>)
  set_tests_properties(parquet PROPERTIES SKIP_RETURN_CODE 77)
endif()
