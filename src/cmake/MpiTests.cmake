# add_mpi_test(NAME RANKS DEVICE TARGET [ARGUMENT...]) runs a program under mpirun. A rank that hangs fails it.
function(add_mpi_test name ranks device target)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${target}> ${ARGN})
  set(environment FUSEVEC_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel_cache FUSEVEC_DEVICE=${device} ${open_mpi_settings})
  list(APPEND environment ASAN_OPTIONS=detect_leaks=0)  # Open MPI leaks, from plugins that it has unloaded by then.
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${environment}" TIMEOUT 600 FAIL_REGULAR_EXPRESSION "[^0-9]0 tests from")
endfunction()

# Open MPI otherwise refuses root and more ranks than cores, and a waiting rank would hold up a compiling one.
set(open_mpi_settings OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
                      OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1)
