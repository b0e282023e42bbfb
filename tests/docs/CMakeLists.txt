file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)

# Writes the code of the pages to blocks.cpp, in the caller's build folder.
function(extract_blocks)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Extract.cmake)
  add_custom_command(
    OUTPUT blocks.cpp
    COMMAND ${CMAKE_COMMAND} "-DPAGES=${ARGN}" -DOUTPUT=blocks.cpp -P ${script}
    DEPENDS ${ARGN} ${script}
    VERBATIM)
endfunction()

list(FILTER pages EXCLUDE REGEX "/mpi[.]md$")  # tests/mpi runs it.
extract_blocks(${pages})

add_executable(docs_tests blocks.cpp)
target_include_directories(docs_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(docs_tests PRIVATE -O0 -Wno-unused)
target_link_libraries(docs_tests PRIVATE fusevec::fusevec GTest::gtest_main)
add_run(docs docs SHARDS 1 FILTER * LABEL docs)

# It reaches the planner's internals, which the shared library hides.
add_executable(architecture_tests architecture_test.cpp)
target_compile_options(architecture_tests PRIVATE -O0)
target_compile_definitions(architecture_tests PRIVATE ARCHITECTURE_PAGE="${PROJECT_SOURCE_DIR}/docs/architecture.md")
target_link_libraries(architecture_tests PRIVATE test_support fusevec_objects GTest::gtest_main)
add_run(docs.architecture architecture SHARDS 1 FILTER * LABEL docs)
