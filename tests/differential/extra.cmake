# The oracle links nothing of xlog.
file(GLOB oracle_sources CONFIGURE_DEPENDS oracle/*.cpp)
add_library(xlog_oracle STATIC ${oracle_sources})
target_include_directories(xlog_oracle PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(test_differential PRIVATE xlog_oracle)
set_target_properties(xlog_oracle test_differential PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(differential/updates_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
