# Programs that the suites run as child processes. They go beside the suites, which find them there.
find_package(Threads REQUIRED)
foreach(program subject host_subject)
  add_executable(${program} ${program}.cpp)
  target_compile_options(${program} PRIVATE -O0)
  target_link_libraries(${program} PRIVATE fusevec Threads::Threads)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/..)
  add_dependencies(unit_tests ${program})
  add_dependencies(conformance_tests ${program})
endforeach()

if(FUSEVEC_CUDA)
  add_library(mock_driver SHARED mock_driver.cpp)
  target_include_directories(mock_driver SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  set_target_properties(mock_driver PROPERTIES
    OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/../mock_driver)
  add_dependencies(subject mock_driver)
  add_dependencies(unit_tests conformance_tests)
endif()
