file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
add_custom_command(
  OUTPUT blocks.cpp
  COMMAND ${CMAKE_COMMAND} "-DPAGES=${pages}" -DOUTPUT=blocks.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/Extract.cmake
  DEPENDS ${pages} Extract.cmake
  VERBATIM)

add_executable(docs_tests blocks.cpp)
target_include_directories(docs_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(docs_tests PRIVATE -O0 -Wno-unused)
target_link_libraries(docs_tests PRIVATE fusevec::fusevec GTest::gtest_main)
add_run(docs docs SHARDS 1 FILTER * LABEL docs)
