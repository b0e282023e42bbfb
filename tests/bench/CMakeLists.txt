# The scoreboards, which only tests/bench/run and a smoke test build, and checks of their GPU kernels.
find_package(fmt REQUIRED)
include_directories(${CMAKE_CURRENT_SOURCE_DIR})
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-O2;-ffp-contract=off>")

add_library(bench_workloads STATIC EXCLUDE_FROM_ALL data.cpp workloads.cpp)
target_include_directories(bench_workloads PUBLIC ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(bench_workloads PUBLIC fusevec::fusevec)

add_library(bench_driver OBJECT EXCLUDE_FROM_ALL
  main.cpp measure.cpp scoreboard.cpp overhead.cpp first_evaluation.cpp new_process.cpp
  programs.cpp program_growth.cpp)
target_link_libraries(bench_driver PUBLIC bench_workloads fmt::fmt ${CMAKE_DL_LIBS})
# Nothing in these is timed.
set_source_files_properties(main.cpp scoreboard.cpp new_process.cpp program_growth.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(tpch_operations EXCLUDE_FROM_ALL tpch_operations.cpp)
target_include_directories(tpch_operations PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(tpch_operations PRIVATE fusevec::fusevec)

find_package(Eigen3 3.4 CONFIG QUIET)
find_package(OpenMP QUIET COMPONENTS CXX)
find_package(hwy CONFIG REQUIRED)
if(OpenMP_FOUND)
  add_executable(scoreboard_cpu EXCLUDE_FROM_ALL platform_cpu.cpp
    peers/openmp.cpp peers/openmp_keys.cpp peers/openmp_matrices.cpp peers/openmp_merge.cpp peers/openmp_sort.cpp
    peers/standard.cpp peers/vqsort.cpp)
  # The peers may fuse multiplies with adds, which fusevec does only when asked.
  target_compile_options(scoreboard_cpu PRIVATE
    -O3 -march=native -fno-math-errno -fno-trapping-math -ffp-contract=fast)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    target_compile_options(scoreboard_cpu PRIVATE -mprefer-vector-width=512)  # As fusevec's kernels are built.
  endif()
  option(FUSEVEC_BENCH_AVX2 "Keep the CPU scoreboard's peers from AVX-512" OFF)
  if(FUSEVEC_BENCH_AVX2)
    target_compile_options(scoreboard_cpu PRIVATE -mno-avx512f)
  endif()
  target_compile_definitions(scoreboard_cpu PRIVATE NDEBUG)
  target_link_libraries(scoreboard_cpu PRIVATE bench_driver OpenMP::OpenMP_CXX hwy::hwy hwy::hwy_contrib)

  if(Eigen3_FOUND)
    target_sources(scoreboard_cpu PRIVATE peers/eigen.cpp peers/eigen_matrices.cpp)
    target_link_libraries(scoreboard_cpu PRIVATE Eigen3::Eigen)
    set_property(SOURCE platform_cpu.cpp APPEND PROPERTY COMPILE_DEFINITIONS BENCH_HAS_EIGEN)
    # g++ 12 warns about its own AVX-512 header.
    set_source_files_properties(peers/eigen.cpp peers/eigen_matrices.cpp PROPERTIES
      COMPILE_OPTIONS "$<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized;-Wno-maybe-uninitialized>")
  else()
    message(NOTICE "Left out: the CPU scoreboard's Eigen column, which needs Eigen 3.4")
  endif()

  find_path(CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas)
  if(CBLAS_INCLUDE_DIR)
    target_sources(scoreboard_cpu PRIVATE peers/openblas.cpp)
    target_include_directories(scoreboard_cpu SYSTEM PRIVATE ${CBLAS_INCLUDE_DIR})
    set_property(SOURCE platform_cpu.cpp APPEND PROPERTY COMPILE_DEFINITIONS BENCH_HAS_CBLAS)
  else()
    message(NOTICE "Left out: the CPU scoreboard's OpenBLAS column, which needs cblas.h")
  endif()

  add_test(NAME bench.build COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target scoreboard_cpu
                                    --parallel 2)
  set_tests_properties(bench.build PROPERTIES FIXTURES_SETUP scoreboard RUN_SERIAL ON LABELS bench)
  add_test(NAME bench.smoke COMMAND scoreboard_cpu --log2-n 14 --budget-ms 1)
  add_test(NAME bench.programs COMMAND scoreboard_cpu --programs --tiny --log2-n 10 --budget-ms 1)
  set_tests_properties(bench.smoke bench.programs PROPERTIES
    FIXTURES_REQUIRED scoreboard ENVIRONMENT "${test_environment}" LABELS bench)
  if(FUSEVEC_SANITIZE STREQUAL thread)
    set_property(TEST bench.smoke APPEND PROPERTY ENVIRONMENT OMP_NUM_THREADS=1)
  endif()
else()
  message(NOTICE "Left out: the CPU scoreboard, which needs OpenMP")
endif()

if(TARGET fusevec::mpi)
  add_executable(mpi_speed mpi/speed.cpp mpi/by_hand.cpp)
  target_include_directories(mpi_speed PRIVATE ${PROJECT_SOURCE_DIR}/examples)
  target_link_libraries(mpi_speed PRIVATE fusevec::mpi fmt::fmt hwy::hwy_contrib)
  set_source_files_properties(mpi/by_hand.cpp PROPERTIES COMPILE_OPTIONS "-O3;-march=native;-fopenmp-simd;-ffp-contract=fast")
  add_executable(mpi_counts mpi/counts.cpp ../mpi/traffic.cpp)
  target_include_directories(mpi_counts PRIVATE ../mpi)
  target_compile_options(mpi_counts PRIVATE -O0)
  target_link_libraries(mpi_counts PRIVATE fusevec::mpi fmt::fmt)
  add_mpi_test(bench.mpi_speed 3 cpu mpi_speed 12)
  add_mpi_test(bench.mpi_counts 2 cpu mpi_counts)
  set_tests_properties(bench.mpi_speed bench.mpi_counts PROPERTIES LABELS bench)
endif()

# The peers use algorithms that CUB has only since CUDA 13, and sm_120 needs a recent NVRTC too.
if(FUSEVEC_CUDA AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 13)
  add_executable(scoreboard_gpu EXCLUDE_FROM_ALL platform_gpu.cpp
    peers/cub.cu peers/cublas.cu peers/cuda.cu peers/cuda_keys.cu peers/cuda_matrices.cu peers/thrust.cu)
  target_compile_options(scoreboard_gpu PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:-O3;-DNDEBUG;--extended-lambda;-Xfatbin=-compress-all>")
  target_link_libraries(scoreboard_gpu PRIVATE bench_driver CUDA::cudart_static)
else()
  message(NOTICE "Left out: the GPU scoreboard and the checks of its kernels, which need the CUDA Toolkit 13")
endif()

if(TARGET scoreboard_gpu AND TARGET GTest::gmock)
  add_executable(kernels_tests kernels_test.cpp)
  target_compile_options(kernels_tests PRIVATE -O0)
  target_link_libraries(kernels_tests PRIVATE bench_workloads CUDA::nvrtc GTest::gmock GTest::gtest_main)
  target_link_options(kernels_tests PRIVATE LINKER:--as-needed)  # CUDA::nvrtc names the driver too.
  foreach(architecture 75 120)
    add_test(NAME kernels.sm${architecture} COMMAND kernels_tests --gtest_brief=1)
    # NVRTC's own cache would hide what ptxas reports.
    set_tests_properties(kernels.sm${architecture} PROPERTIES
      ENVIRONMENT "FUSEVEC_SIMULATOR_ARCH=${architecture};CUDA_CACHE_DISABLE=1" LABELS bench)
  endforeach()
endif()

limit_test_times()
