# What the devices need. The driver, NVRTC and the BLAS are not linked: each is opened at first use.
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)
target_include_directories(fusevec_objects SYSTEM PUBLIC ${XXHASH_INCLUDE_DIR} ${DLPACK_INCLUDE_DIR})

if(FUSEVEC_CUDA)
  target_include_directories(fusevec_objects SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  set_property(SOURCE jit/nvrtc.cpp jit/toolkit.cpp PROPERTY COMPILE_DEFINITIONS
    FUSEVEC_CUDA_MAJOR=${CUDAToolkit_VERSION_MAJOR} FUSEVEC_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
  set(left_out device/cuda/absent.cpp jit/nvrtc_absent.cpp)
else()
  set(left_out device/cuda/api.cpp device/cuda/context.cpp device/cuda/cublas_library.cpp device/cuda/driver.cpp
               device/cuda/module.cpp jit/nvrtc.cpp jit/toolkit.cpp)
endif()
set_source_files_properties(${left_out} PROPERTIES HEADER_FILE_ONLY ON)
