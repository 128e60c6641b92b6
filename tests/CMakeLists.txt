# Each folder that holds Catch2 tests becomes the executable test_<folder>, beside xlog.
find_package(Catch2 REQUIRED)

# Catch2 itself is slow to optimise and to instrument, and no test spends time in it.
add_library(xlog_catch STATIC support/session.cpp)
target_include_directories(xlog_catch PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(xlog_catch PRIVATE -O0 -fno-sanitize=all)
target_link_libraries(xlog_catch PUBLIC Catch2::Catch2)

add_library(xlog_plain_main STATIC support/plain_main.cpp)
target_link_libraries(xlog_plain_main PUBLIC xlog_catch xlog_planner_rewrite xlog_planner_plan)

add_library(xlog_test_support STATIC support/backend_main.cpp support/environment.cpp support/run.cpp)
target_link_libraries(xlog_test_support PUBLIC xlog_catch xlog_engine_live xlog_gpu)

# Runs the command once for each backend. Status 77 says that there is no GPU.
function(xlog_backend_test name)
  foreach(backend cpu gpu)
    add_test(NAME ${name}.${backend} COMMAND ${ARGN})
    set_tests_properties(${name}.${backend} PROPERTIES ENVIRONMENT XLOG_TEST_BACKEND=${backend} LABELS ${backend})
  endforeach()
  set_tests_properties(${name}.gpu PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

add_test(NAME installed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/prefix ${PROJECT_BINARY_DIR})
set_tests_properties(installed PROPERTIES
  ENVIRONMENT "CMAKE_GENERATOR=${CMAKE_GENERATOR};CXX=${CMAKE_CXX_COMPILER};CXXFLAGS=${CMAKE_CXX_FLAGS}")

get_property(layers GLOBAL PROPERTY XLOG_LAYERS)
list(TRANSFORM layers REPLACE ".+" "$<JOIN:$<TARGET_PROPERTY:\\0,XLOG_VISIBLE>,$<COMMA>>")
add_test(NAME layers WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND tests/layers/check ${layers})

if(XLOG_PYTHON)
  xlog_backend_test(python ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/python)
  add_test(NAME docs WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND ${Python_EXECUTABLE} tests/docs/snippets.py docs/live.md docs/python.md docs/recipes.md
                   docs/seeing.md docs/tutorial.md)
  add_test(NAME benchmark.python
           COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/benchmark/from_python.py --rows 20000 --runs 1)
  set_tests_properties(python.cpu python.gpu docs benchmark.python PROPERTIES TIMEOUT 600 ENVIRONMENT_MODIFICATION
    "PATH=path_list_prepend:${PROJECT_BINARY_DIR};PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/python")
endif()

add_subdirectory(benchmark)
add_subdirectory(fuzz)

set(areas_without_engine parser check plan)

file(GLOB areas CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
list(REMOVE_ITEM areas CMakeLists.txt benchmark fuzz oracle support)
foreach(area IN LISTS areas)
  file(GLOB sources CONFIGURE_DEPENDS ${area}/*.cpp)
  if(NOT sources)
    continue()
  endif()
  add_executable(test_${area} ${sources})
  target_compile_options(test_${area} PRIVATE $<$<CONFIG:Release>:-O1>)  # Assertions are slow to optimise.
  if(area IN_LIST areas_without_engine)
    target_link_libraries(test_${area} PRIVATE xlog_plain_main)
    add_test(NAME ${area} COMMAND test_${area})
  else()
    target_link_libraries(test_${area} PRIVATE xlog_test_support)
    xlog_backend_test(${area} test_${area})
  endif()
  # What else the area needs: libraries, helper targets, the xlog binary.
  include(${CMAKE_CURRENT_SOURCE_DIR}/${area}/extra.cmake OPTIONAL)
endforeach()
