find_package(nlohmann_json REQUIRED)
target_link_libraries(test_cli PRIVATE nlohmann_json::nlohmann_json)
add_dependencies(test_cli xlog)
set_target_properties(test_cli PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
