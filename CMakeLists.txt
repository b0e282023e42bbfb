cmake_minimum_required(VERSION 3.22)
project(fusevec VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Array expressions that fuse into CUDA and CPU kernels at run time")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/src/cmake)
include(GNUInstallDirs)
include(Options)
if(FUSEVEC_CUDA)
  include(CudaLanguage)
endif()

add_subdirectory(src)

if(PROJECT_IS_TOP_LEVEL)
  include(CTest)
  include(TestTimes)
  include(MpiTests)
  add_subdirectory(examples)
  if(BUILD_TESTING)
    add_subdirectory(tests)
  endif()
endif()
