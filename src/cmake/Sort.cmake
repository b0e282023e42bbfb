# What the radix sorts need: Highway on the CPU, and CUB on a GPU.
find_package(hwy CONFIG REQUIRED)
target_link_libraries(fusevec_objects PUBLIC hwy::hwy_contrib hwy::hwy)

if(FUSEVEC_CUDA)
  # The CUDA runtime is linked statically, and opens the driver only when it is first called.
  add_library(fusevec_cub STATIC device/cuda/cub_sort.cu)
  set_target_properties(fusevec_cub PROPERTIES
    POSITION_INDEPENDENT_CODE ON CUDA_VISIBILITY_PRESET hidden CUDA_RUNTIME_LIBRARY Static)
  target_include_directories(fusevec_cub PRIVATE ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(fusevec_cub PRIVATE CCCL_DISABLE_NVTX)
  target_compile_options(fusevec_cub PRIVATE -Xfatbin=-compress-all --threads=0)
  target_link_libraries(fusevec_objects PUBLIC fusevec_cub)
else()
  set_source_files_properties(device/cuda/sort.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
