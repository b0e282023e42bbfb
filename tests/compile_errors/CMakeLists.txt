set(compile ${CMAKE_CXX_COMPILER} -std=c++20 -w -I${PROJECT_SOURCE_DIR}/include)
foreach(folder IN LISTS Boost_INCLUDE_DIR)
  list(APPEND compile -idirafter ${folder})
endforeach()

# Both compilers take NAME.gch in place of a header NAME that is named with -include.
set(prelude ${CMAKE_CURRENT_BINARY_DIR}/prelude.hpp)
configure_file(prelude.hpp ${prelude} COPYONLY)
add_custom_command(
  OUTPUT ${prelude}.gch
  COMMAND ${compile} -x c++-header ${prelude} -MD -MF ${prelude}.d -o ${prelude}.gch
  DEPENDS ${prelude}
  DEPFILE ${prelude}.d)
add_custom_target(compile_errors_prelude ALL DEPENDS ${prelude}.gch)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cases.cpp)
file(STRINGS cases.cpp cases REGEX "^#ifdef ")
foreach(case IN LISTS cases)
  string(REGEX MATCH "^#ifdef ([A-Z_]+) +// (.+)$" matched "${case}")
  string(TOLOWER compile_errors.${CMAKE_MATCH_1} name)
  set(command ${compile} -fsyntax-only -include ${prelude} -D${CMAKE_MATCH_1} ${CMAKE_CURRENT_SOURCE_DIR}/cases.cpp)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} "-DCOMPILE=${command}" "-DEXPECTED=${CMAKE_MATCH_2}"
                                -DCOMPILER=${CMAKE_CXX_COMPILER_ID} -P ${CMAKE_CURRENT_SOURCE_DIR}/Check.cmake)
  set_tests_properties(${name} PROPERTIES LABELS compile_errors)
endforeach()

limit_test_times()
