# The scoreboards, which only tests/bench/run and a smoke test build, and checks of their GPU kernels.
find_package(fmt REQUIRED)
include_directories(${CMAKE_CURRENT_SOURCE_DIR})
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-O2;-ffp-contract=off>")

add_library(bench_workloads STATIC EXCLUDE_FROM_ALL data.cpp workloads.cpp)
target_link_libraries(bench_workloads PUBLIC fusevec::fusevec)

add_library(bench_driver OBJECT EXCLUDE_FROM_ALL
  main.cpp measure.cpp scoreboard.cpp overhead.cpp first_evaluation.cpp)
target_link_libraries(bench_driver PUBLIC bench_workloads fmt::fmt-header-only)

find_package(Eigen3 3.4 CONFIG QUIET)
find_package(OpenMP QUIET COMPONENTS CXX)
find_package(hwy CONFIG REQUIRED)
if(Eigen3_FOUND AND OpenMP_FOUND)
  add_executable(scoreboard_cpu EXCLUDE_FROM_ALL platform_cpu.cpp
    peers/eigen.cpp peers/openmp.cpp peers/openmp_merge.cpp peers/standard.cpp peers/vqsort.cpp)
  target_compile_options(scoreboard_cpu PRIVATE -O3 -march=native -fno-math-errno -fno-trapping-math)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    target_compile_options(scoreboard_cpu PRIVATE -mprefer-vector-width=512)  # As fusevec's kernels are built.
  endif()
  target_compile_definitions(scoreboard_cpu PRIVATE NDEBUG)
  target_link_libraries(scoreboard_cpu PRIVATE bench_driver Eigen3::Eigen OpenMP::OpenMP_CXX hwy::hwy_contrib)
  # g++ 12 warns about its own AVX-512 header.
  set_source_files_properties(peers/eigen.cpp PROPERTIES
    COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized;-Wno-maybe-uninitialized>")

  add_test(NAME bench.build COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target scoreboard_cpu
                                    --parallel 2)
  set_tests_properties(bench.build PROPERTIES FIXTURES_SETUP scoreboard RUN_SERIAL ON LABELS bench)
  add_test(NAME bench.smoke COMMAND scoreboard_cpu --log2-n 14 --budget-ms 1)
  set_tests_properties(bench.smoke PROPERTIES
    FIXTURES_REQUIRED scoreboard ENVIRONMENT "${test_environment}" LABELS bench)
else()
  message(STATUS "The CPU scoreboard is left out: it needs Eigen 3.4 and OpenMP")
endif()

# The peers use algorithms that CUB has only since CUDA 13, and sm_120 needs a recent NVRTC too.
if(FUSEVEC_CUDA AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 13)
  add_executable(scoreboard_gpu EXCLUDE_FROM_ALL platform_gpu.cpp peers/cub.cu peers/cuda.cu peers/thrust.cu)
  list(GET CMAKE_CUDA_ARCHITECTURES 0 first_architecture)
  set_target_properties(scoreboard_gpu PROPERTIES CUDA_ARCHITECTURES ${first_architecture})
  target_compile_options(scoreboard_gpu PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-O3;-DNDEBUG;--extended-lambda>")
  set_source_files_properties(peers/cuda.cu PROPERTIES COMPILE_OPTIONS --fmad=false)
  target_link_libraries(scoreboard_gpu PRIVATE bench_driver CUDA::cudart_static)

  add_executable(kernels_tests kernels_test.cpp)
  target_link_libraries(kernels_tests PRIVATE bench_workloads CUDA::nvrtc GTest::gmock GTest::gtest_main)
  foreach(architecture 75 90 120)
    add_test(NAME kernels.sm${architecture} COMMAND kernels_tests --gtest_brief=1)
    # NVRTC's own cache would hide what ptxas reports.
    set_tests_properties(kernels.sm${architecture} PROPERTIES
      ENVIRONMENT "FUSEVEC_SIMULATOR_ARCH=${architecture};CUDA_CACHE_DISABLE=1" LABELS bench)
  endforeach()
else()
  message(STATUS "The GPU scoreboard is left out: it needs the CUDA Toolkit 13")
endif()
