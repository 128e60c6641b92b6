find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)

add_executable(generate_graph generate.cpp)
target_link_libraries(generate_graph PRIVATE CLI11::CLI11 fmt::fmt)

add_executable(time_updates time_updates.cpp)
target_link_libraries(time_updates PRIVATE xlog_engine_live xlog_gpu CLI11::CLI11)

# Keeps the benchmark working. It checks the answers, and no time.
add_test(NAME benchmark.cpu
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.py ${PROJECT_BINARY_DIR}/xlog --small --backend cpu --no-duckdb)
add_test(NAME benchmark.updates.cpu
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.py ${PROJECT_BINARY_DIR}/xlog --small --backend cpu --updates
                 analysis-* shortest-paths triangles)
set_tests_properties(benchmark.cpu benchmark.updates.cpu PROPERTIES LABELS cpu)
