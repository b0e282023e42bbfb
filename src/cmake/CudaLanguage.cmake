# Turns on nvcc, for the radix sort and for the tests and examples that stand beside CUDA code. Every other
# kernel is compiled at run time for the GPU at hand.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # Each entry costs half a minute, and serves its whole major version. The driver builds the PTX for any
  # other GPU at the first sort.
  set(architectures 80-real 90-real)
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
    list(APPEND architectures 100-real 120-real)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${architectures} 75-virtual CACHE STRING
      "GPUs that the radix sort and the scoreboard's peers are compiled for")
endif()

if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
enable_language(CUDA)

# CMake knows nvcc's C++20 only from 3.25.2 on.
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
set(CMAKE_CUDA_EXTENSIONS OFF)
