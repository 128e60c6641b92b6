# The tests on several ranks, where the build has MPI.
find_program(XLOG_MPIRUN mpirun)
if(NOT TARGET xlog_mpi OR NOT XLOG_MPIRUN)
  return()
endif()
add_dependencies(test_scale xlog_mpi)

# Status 77 says that there is no GPU.
function(xlog_ranks_test name backend ranks)
  add_test(NAME ${name}.${ranks}-ranks.${backend} COMMAND ${ARGN})
  set_tests_properties(${name}.${ranks}-ranks.${backend} PROPERTIES LABELS "${backend};ranks" SKIP_RETURN_CODE 77
    TIMEOUT 600 ENVIRONMENT "XLOG_TEST_BACKEND=${backend};XLOG_TEST_PROGRAMS=18;XLOG_TEST_ROUTES=3")
endfunction()

foreach(run cpu:1 cpu:2 cpu:3 gpu:2)
  string(REPLACE : ";" run ${run})
  list(GET run 0 backend)
  list(GET run 1 ranks)
  set(launch ${CMAKE_CURRENT_LIST_DIR}/mpirun ${ranks})
  xlog_ranks_test(commands ${run} ${CMAKE_CURRENT_LIST_DIR}/commands ${PROJECT_BINARY_DIR}/xlog ${run})
  xlog_ranks_test(differential ${run} ${launch} ${PROJECT_BINARY_DIR}/test_differential ~[heavy]~[generator])
  if(ranks EQUAL 2)
    xlog_ranks_test(scale ${run} ${launch} ${PROJECT_BINARY_DIR}/test_scale [ranks])
  endif()
endforeach()
