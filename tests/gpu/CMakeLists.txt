# The kit for a visit to a GPU. Its files are the install component gpu_kit, which tests/gpu/pack strips.
set(kit COMPONENT gpu_kit EXCLUDE_FROM_ALL)

add_executable(describe_device EXCLUDE_FROM_ALL describe_device.cpp)
target_link_libraries(describe_device PRIVATE fusevec::fusevec)

# Large real text that every machine that builds fusevec has. It takes word_count more than one piece.
find_package(Boost REQUIRED)
add_custom_command(
  OUTPUT boost_headers.txt.gz
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/gather_text ${Boost_INCLUDE_DIR}/boost 80000000 boost_headers.txt.gz
  DEPENDS gather_text
  VERBATIM)
add_custom_target(gpu_kit DEPENDS boost_headers.txt.gz)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/boost_headers.txt.gz DESTINATION . ${kit})
install(DIRECTORY kit/ DESTINATION . USE_SOURCE_PERMISSIONS ${kit})

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS kit/examples.txt)
file(STRINGS kit/examples.txt examples)
list(TRANSFORM examples REPLACE " .*" "")

# To carry another program, name its target here. Those that this build lacks are left out.
foreach(program describe_device word_count quick_start cuda_interop conformance_tests subject fuzz
                scoreboard_gpu scoreboard_cpu ${examples})
  if(NOT TARGET ${program})
    continue()
  endif()
  add_dependencies(gpu_kit ${program})
  # The older kind of search path also serves the libraries' own needs, and comes before LD_LIBRARY_PATH.
  target_link_options(${program} PRIVATE LINKER:--disable-new-dtags)
  set_target_properties(${program} PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
  install(TARGETS ${program} RUNTIME_DEPENDENCY_SET kit_libraries RUNTIME DESTINATION bin ${kit})
endforeach()
install(TARGETS fusevec RUNTIME_DEPENDENCY_SET kit_libraries LIBRARY DESTINATION lib ${kit} NAMELINK_SKIP)
# The C and C++ runtimes must match the machine's loader and its driver, so they are not carried.
install(RUNTIME_DEPENDENCY_SET kit_libraries
        PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|mvec|dl|rt|pthread|gcc_s|stdc[+][+])[.]so"
        LIBRARY DESTINATION lib ${kit})

# A library built with a sanitizer is no use for measuring, and too large.
if(FUSEVEC_SANITIZE)
  return()
endif()

set(packed ${CMAKE_CURRENT_BINARY_DIR}/packed)
add_test(NAME kit.pack COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/pack --configured ${packed})
set_tests_properties(kit.pack PROPERTIES
  FIXTURES_SETUP kit RUN_SERIAL ON LABELS kit ENVIRONMENT FUSEVEC_BUILD_DIR=${PROJECT_BINARY_DIR})

# Each function test_NAME of this script is a test.
set(script ${CMAKE_CURRENT_SOURCE_DIR}/kit_test)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
file(STRINGS ${script} cases REGEX "^test_[a-z_]+[(]")
list(TRANSFORM cases REPLACE "^test_([a-z_]+).*" "\\1")
foreach(case IN LISTS cases)
  add_test(NAME kit.${case} COMMAND ${script} ${packed} ${case})
  set_tests_properties(kit.${case} PROPERTIES
    FIXTURES_REQUIRED kit LABELS kit ENVIRONMENT "${test_environment}" SKIP_RETURN_CODE 77)
endforeach()
set_tests_properties(kit.rehearses_main PROPERTIES COST 100)  # The longest starts first.

limit_test_times()
