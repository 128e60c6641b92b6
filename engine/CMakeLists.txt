find_package(FastFloat REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(TBB REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(FFI REQUIRED IMPORTED_TARGET libffi)
pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8)

xlog_library(engine)
set_source_files_properties(cpu/simd.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(xlog_engine
  PUBLIC xlog_planner spdlog::spdlog TBB::tbb
  PRIVATE FastFloat::fast_float hwy::hwy nlohmann_json::nlohmann_json PkgConfig::FFI PkgConfig::PCRE2 SQLite::SQLite3 ZLIB::ZLIB
          ${CMAKE_DL_LIBS})
