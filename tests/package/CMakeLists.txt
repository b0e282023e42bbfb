# Each way of getting fusevec must build and run a program outside the checkout.
find_program(FUSEVEC_GXX g++)
find_program(FUSEVEC_CLANGXX clang++)
find_package(Git QUIET)

# Listed so that the linter sees it.
add_library(package_consumer OBJECT EXCLUDE_FROM_ALL consumer/main.cpp)
target_link_libraries(package_consumer PRIVATE fusevec::fusevec)

# A library built with a sanitizer loads only into programs that are too.
if(FUSEVEC_SANITIZE)
  return()
endif()

function(add_package_test way compiler)
  if(NOT compiler)
    return()
  endif()
  get_filename_component(compiler_name ${compiler} NAME)
  add_test(NAME package.${way}.${compiler_name}
           COMMAND ${CMAKE_COMMAND} -DWAY=${way} -DCOMPILER=${compiler} -DSOURCE=${PROJECT_SOURCE_DIR}
                   -DBUILD=${PROJECT_BINARY_DIR} -DGENERATOR=${CMAKE_GENERATOR} -DGIT=${GIT_EXECUTABLE}
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/try.cmake)
  set_tests_properties(package.${way}.${compiler_name} PROPERTIES LABELS package ${ARGN})
endfunction()

foreach(way install archive)
  foreach(compiler ${FUSEVEC_GXX} ${FUSEVEC_CLANGXX})
    # Both write their list of files into the build folder.
    add_package_test(${way} ${compiler} RESOURCE_LOCK install_manifest)
  endforeach()
endforeach()

# The one test that builds the library again, so it also stands for clang++ and for having no CUDA Toolkit.
if(GIT_FOUND)
  add_package_test(fetch ${FUSEVEC_CLANGXX} COST 1000)
endif()

add_test(NAME package.exports
         COMMAND ${CMAKE_COMMAND} -DLIBRARY=$<TARGET_FILE:fusevec> -DNM=${CMAKE_NM} -DREADELF=${CMAKE_READELF}
                 -DMAJOR=${PROJECT_VERSION_MAJOR} -P ${CMAKE_CURRENT_SOURCE_DIR}/exports.cmake)
set_tests_properties(package.exports PROPERTIES LABELS package)
