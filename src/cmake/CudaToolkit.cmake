# Defines FUSEVEC_CUDA, which is on by default where there is a CUDA Toolkit that fusevec can be built with.
find_package(CUDAToolkit QUIET)

set(cuda_obstacle "")
if(NOT CUDAToolkit_FOUND)
  set(cuda_obstacle "no CUDA Toolkit was found")
elseif(CUDAToolkit_VERSION VERSION_LESS 12)
  set(cuda_obstacle "the CUDA Toolkit in ${CUDAToolkit_BIN_DIR} has version ${CUDAToolkit_VERSION}")
else()
  find_path(FUSEVEC_NVRTC_INCLUDE_DIR nvrtc.h HINTS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
  if(NOT FUSEVEC_NVRTC_INCLUDE_DIR)
    set(cuda_obstacle "the CUDA Toolkit in ${CUDAToolkit_BIN_DIR} has no nvrtc.h")
  endif()
endif()

string(COMPARE EQUAL "${cuda_obstacle}" "" cuda_is_usable)
option(FUSEVEC_CUDA "Build the CUDA device; needs the CUDA Toolkit 12 or later" ${cuda_is_usable})

if(NOT cuda_is_usable)
  string(CONCAT cuda_advice "${cuda_obstacle}. It needs version 12 or later, with NVRTC: "
                            "name one with -DCUDAToolkit_ROOT=DIR in a new build folder")
  if(FUSEVEC_CUDA)
    message(FATAL_ERROR "fusevec's CUDA device cannot be built: ${cuda_advice}, or pass -DFUSEVEC_CUDA=OFF.")
  elseif(CUDAToolkit_FOUND OR PROJECT_IS_TOP_LEVEL)
    message(NOTICE "Left out: fusevec's CUDA device, because ${cuda_advice}.")
  endif()
endif()
