# Programs that the suites run as child processes. They go beside the suites, which find them there.
find_package(Threads REQUIRED)
add_executable(subject subject.cpp)
target_compile_options(subject PRIVATE -O0)
target_link_libraries(subject PRIVATE fusevec Threads::Threads)
set_target_properties(subject PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/..)
add_dependencies(unit_tests subject)
add_dependencies(conformance_tests subject)

if(FUSEVEC_CUDA)
  add_library(mock_driver MODULE mock_driver.cpp)
  target_include_directories(mock_driver SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  set_target_properties(mock_driver PROPERTIES
    OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/../mock_driver)
  add_dependencies(subject mock_driver)
endif()
