# Holds the sm_90 machine code of the scoreboard's kernels, and of other kinds, to limits.txt.
find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
file(GLOB_RECURSE packaged_nvdisasm ${PROJECT_BINARY_DIR}/python/*/nvdisasm)
list(TRANSFORM packaged_nvdisasm REPLACE /nvdisasm$ "")
find_program(NVDISASM nvdisasm HINTS ${packaged_nvdisasm} ${CUDAToolkit_BIN_DIR})
# The limits are for the code that this version of NVRTC makes.
if(NOT (FUSEVEC_CUDA AND CUDAToolkit_VERSION MATCHES "^13[.]0[.]" AND NVDISASM AND Python3_FOUND))
  message(NOTICE "Left out: the cost check, which needs the CUDA Toolkit 13.0, nvdisasm and Python")
  return()
endif()

add_executable(write_kernels probes.cpp write_kernels.cpp)
target_compile_options(write_kernels PRIVATE -O0)
target_include_directories(write_kernels PRIVATE ../bench)
target_link_libraries(write_kernels PRIVATE bench_workloads mock_driver)
target_link_options(write_kernels PRIVATE LINKER:--no-as-needed)  # fusevec finds the driver already loaded.

set(kernels ${CMAKE_CURRENT_BINARY_DIR}/kernels)
add_test(NAME cost.write COMMAND write_kernels ${kernels})
set_tests_properties(cost.write PROPERTIES FIXTURES_SETUP cost_kernels LABELS cost TIMEOUT 300)
foreach(script check planted)
  add_test(NAME cost.${script} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${script}.py ${kernels}
                                       --nvrtc $<TARGET_FILE:CUDA::nvrtc> --nvdisasm ${NVDISASM})
  set_tests_properties(cost.${script} PROPERTIES FIXTURES_REQUIRED cost_kernels LABELS cost TIMEOUT 1200)
endforeach()
