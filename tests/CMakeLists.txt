find_package(GTest QUIET)

# Every test shares one disk cache, because compiling kernels is most of what the suites cost.
set(test_environment FUSEVEC_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel_cache)

foreach(folder compile_errors fuzz numpy bench cost snapshot package)
  add_subdirectory(${folder})
endforeach()

if(NOT TARGET GTest::gmock)
  message(NOTICE "Left out: the unit, conformance and docs tests and the GPU kit, which need GoogleTest and GoogleMock")
  return()
endif()

# Making and comparing test data is the only host work worth optimising.
add_library(test_support OBJECT support/data.cpp support/errors.cpp support/lengths.cpp support/passes.cpp)
target_compile_options(test_support PRIVATE -O2)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC fusevec_objects GTest::gmock)

# Builds FOLDER/*.cpp into FOLDER_tests. It links the library's objects, so tests can reach its internals.
function(add_suite folder precompiled_header)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources} ${ARGN})
  target_compile_options(${folder}_tests PRIVATE -O0 -ffp-contract=off)
  target_precompile_headers(${folder}_tests PRIVATE ${precompiled_header})
  target_link_libraries(${folder}_tests PRIVATE test_support fusevec_objects)
endfunction()

# Runs a suite, or the part of it that FILTER selects, as SHARDS tests that CTest can run side by side.
function(add_run name suite)
  cmake_parse_arguments(PARSE_ARGV 2 run "" "SHARDS;FILTER;LABEL" "ENVIRONMENT")
  set(environment ${test_environment} ${run_ENVIRONMENT} GTEST_TOTAL_SHARDS=${run_SHARDS})
  math(EXPR last "${run_SHARDS} - 1")
  foreach(shard RANGE ${last})
    add_test(NAME ${name}.${shard} COMMAND ${suite}_tests --gtest_brief=1 "--gtest_filter=${run_FILTER}")
    set_tests_properties(${name}.${shard} PROPERTIES
      ENVIRONMENT "${environment};GTEST_SHARD_INDEX=${shard}" LABELS ${run_LABEL} SKIP_RETURN_CODE 77
      TIMEOUT 1200)
  endforeach()
endfunction()

add_suite(unit <gmock/gmock.h>)
target_link_libraries(unit_tests PRIVATE GTest::gtest_main)
if(FUSEVEC_CUDA AND TARGET CUDA::cublas)
  set_source_files_properties(unit/blas_test.cpp PROPERTIES COMPILE_DEFINITIONS FUSEVEC_HAS_CUBLAS_HEADER)
  target_include_directories(unit_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()
add_run(unit unit SHARDS 2 FILTER * LABEL unit)

# The CUDA device over the mock driver, which it finds already loaded.
if(FUSEVEC_CUDA)
  add_suite(mock_gpu support/harness.hpp)
  target_link_libraries(mock_gpu_tests PRIVATE mock_driver)
  add_run(mock_gpu mock_gpu SHARDS 1 FILTER * LABEL unit)
endif()

add_suite(conformance support/harness.hpp support/main.cpp)
foreach(device cpu cuda)
  add_run(conformance.${device} conformance SHARDS 4 FILTER * LABEL ${device}
          ENVIRONMENT FUSEVEC_DEVICE=${device})
endforeach()
add_run(conformance.simulator conformance SHARDS 4 FILTER * LABEL simulator
        ENVIRONMENT FUSEVEC_DEVICE=simulator FUSEVEC_SIMULATOR_NVRTC=1)

# The other host compiler.
find_program(FUSEVEC_CLANGXX clang++)
if(FUSEVEC_CLANGXX)
  add_run(conformance.cpu.clang conformance SHARDS 1 LABEL cpu
          FILTER *OneOfEachSkeleton.*/Few:Random.EveryDevice*:StreamedStores.OfMaps*
          ENVIRONMENT FUSEVEC_DEVICE=cpu FUSEVEC_CXX=${FUSEVEC_CLANGXX})
endif()

# Blocks that look back at each other must agree in whatever order they run.
foreach(seed 2 3)
  add_run(conformance.simulator.seed${seed} conformance SHARDS 1 LABEL simulator
          FILTER ScanSweep.*:CompactSweep.*:SegmentsSweep.*
          ENVIRONMENT FUSEVEC_DEVICE=simulator FUSEVEC_SIMULATOR_SEED=${seed})
endforeach()

# The tiles of a real GPU, and the faults that only an optimiser brings out. Folds along lines have the same
# tiles everywhere, so one of each will do.
add_run(conformance.simulator.sm90 conformance SHARDS 2 LABEL simulator
        FILTER *Sweep.*:*OneOfEachSkeleton.*-LinesSweep.*:SegmentsSweep.RowsOfEveryWidth
        ENVIRONMENT FUSEVEC_DEVICE=simulator FUSEVEC_SIMULATOR_OPTIMIZE=1 FUSEVEC_SIMULATOR_ARCH=90)

# The tiles of a GPU with 64 KiB of shared memory.
add_run(conformance.simulator.sm75 conformance SHARDS 1 LABEL simulator
        FILTER *OneOfEachSkeleton.*:WideItems*:Matmul.SixteenBit*
        ENVIRONMENT FUSEVEC_DEVICE=simulator FUSEVEC_SIMULATOR_ARCH=75)

add_test(NAME timeouts COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR}
                               -P ${CMAKE_CURRENT_SOURCE_DIR}/support/check_timeouts.cmake)
set_tests_properties(timeouts PROPERTIES LABELS unit)

foreach(folder processes eigen docs gpu)
  add_subdirectory(${folder})
endforeach()

if(TARGET fusevec::mpi)
  add_subdirectory(mpi)
endif()

limit_test_times()
