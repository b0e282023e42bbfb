# A project of someone who uses fusevec: installed, or fetched from FUSEVEC_URL.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)
enable_testing()

if(FUSEVEC_URL)
  include(FetchContent)
  FetchContent_Declare(fusevec GIT_REPOSITORY ${FUSEVEC_URL} GIT_TAG main)
  FetchContent_MakeAvailable(fusevec)

  get_directory_property(folders DIRECTORY ${fusevec_SOURCE_DIR} SUBDIRECTORIES)
  if(NOT folders STREQUAL "${fusevec_SOURCE_DIR}/src")
    message(FATAL_ERROR "As a subproject fusevec must build only its library, but it added ${folders}")
  endif()
else()
  find_package(fusevec 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE fusevec::fusevec)

if(WITH_MPI)
  add_executable(team team.cpp)
  target_link_libraries(team PRIVATE fusevec::mpi)
endif()
