# Each way of getting fusevec must build and run a program outside the checkout.
find_program(FUSEVEC_GXX g++)
find_program(FUSEVEC_CLANGXX clang++)
find_package(Git QUIET)

# Listed so that the linter sees it.
add_library(package_consumer OBJECT EXCLUDE_FROM_ALL consumer/main.cpp)
target_link_libraries(package_consumer PRIVATE fusevec::fusevec)
if(TARGET fusevec::mpi)
  add_library(package_team OBJECT EXCLUDE_FROM_ALL consumer/team.cpp)
  target_link_libraries(package_team PRIVATE fusevec::mpi)
endif()

foreach(what network recent_cuda)
  add_test(NAME package.lacking.${what} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/lacking ${what})
  set_tests_properties(package.lacking.${what} PROPERTIES LABELS package)
endforeach()

# A parent project may build for its own processor, and Highway's headers differ by that.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_test(NAME package.recent_processor COMMAND_EXPAND_LISTS
           COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -march=sapphirerapids -fsyntax-only
                   "-I$<JOIN:$<TARGET_PROPERTY:fusevec_objects,INCLUDE_DIRECTORIES>,;-I>"
                   ${PROJECT_SOURCE_DIR}/src/device/cpu/sort.cpp ${PROJECT_SOURCE_DIR}/tests/bench/peers/vqsort.cpp
                   -I${PROJECT_SOURCE_DIR}/tests/bench)
  set_tests_properties(package.recent_processor PROPERTIES LABELS package)
endif()

# A library built with a sanitizer loads only into programs that are too.
if(FUSEVEC_SANITIZE)
  limit_test_times()
  return()
endif()

function(add_package_test way compiler)
  if(NOT compiler)
    message(NOTICE "Left out: a test of packaging by ${way}, which needs a compiler: ${compiler}")
    return()
  endif()
  get_filename_component(compiler_name ${compiler} NAME)
  if(TARGET fusevec::mpi AND way STREQUAL install)
    set(mpirun ${MPIEXEC_EXECUTABLE})
  endif()
  add_test(NAME package.${way}.${compiler_name}
           COMMAND ${CMAKE_COMMAND} -DWAY=${way} -DCOMPILER=${compiler} -DSOURCE=${PROJECT_SOURCE_DIR}
                   -DBUILD=${PROJECT_BINARY_DIR} -DGENERATOR=${CMAKE_GENERATOR} -DGIT=${GIT_EXECUTABLE}
                   -DMPIRUN=${mpirun} -P ${CMAKE_CURRENT_SOURCE_DIR}/try.cmake)
  set_tests_properties(package.${way}.${compiler_name} PROPERTIES
    LABELS package ENVIRONMENT "${open_mpi_settings}" ${ARGN})
endfunction()

foreach(way install archive)
  foreach(compiler ${FUSEVEC_GXX} ${FUSEVEC_CLANGXX})
    # Both write their list of files into the build folder.
    add_package_test(${way} ${compiler} RESOURCE_LOCK install_manifest)
  endforeach()
endforeach()

# The one test that builds the library again, so it also stands for clang++ and for having no CUDA Toolkit or MPI.
if(GIT_FOUND)
  add_package_test(fetch ${FUSEVEC_CLANGXX} COST 1000)
else()
  message(NOTICE "Left out: the test of packaging by fetch, which needs git")
endif()

if(FUSEVEC_PLAIN_LIBSTDCXX)
  add_test(NAME package.standard_library
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/standard_library ${CMAKE_CXX_COMPILER} $<TARGET_FILE:fusevec>)
  set_tests_properties(package.standard_library PROPERTIES LABELS package)
endif()

add_test(NAME package.exports
         COMMAND ${CMAKE_COMMAND} -DLIBRARY=$<TARGET_FILE:fusevec> -DNM=${CMAKE_NM} -DREADELF=${CMAKE_READELF}
                 -DMAJOR=${PROJECT_VERSION_MAJOR} -P ${CMAKE_CURRENT_SOURCE_DIR}/exports.cmake)
set_tests_properties(package.exports PROPERTIES LABELS package)

limit_test_times()
