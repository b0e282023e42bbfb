find_package(Boost 1.74 REQUIRED COMPONENTS context)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_package(TBB REQUIRED)
find_package(Threads REQUIRED)

# Text that kernels are made of. Each file F can be included as a string from "embedded/F.inc".
file(GLOB_RECURSE skeletons CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cuh)
foreach(skeleton IN LISTS skeletons)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/embedded/${skeleton}.inc)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DINPUT=${CMAKE_CURRENT_SOURCE_DIR}/${skeleton} -DOUTPUT=${output}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/cmake/Embed.cmake
    DEPENDS ${skeleton} cmake/Embed.cmake)
  list(APPEND embedded ${output})
endforeach()

# The library's objects, which the unit tests link directly to reach its internals.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(fusevec_objects OBJECT ${sources} ${embedded})
set_target_properties(fusevec_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(fusevec_objects PUBLIC
  ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(fusevec_objects PUBLIC
  Boost::headers Boost::context fmt::fmt nlohmann_json::nlohmann_json TBB::tbb Threads::Threads ${CMAKE_DL_LIBS})
target_precompile_headers(fusevec_objects PRIVATE
  <algorithm> <functional> <map> <memory> <mutex> <string> <unordered_map> <variant> <vector> <fmt/core.h>)
include(Devices)
include(Sort)

add_library(fusevec SHARED)
add_library(fusevec::fusevec ALIAS fusevec)
target_link_libraries(fusevec PRIVATE $<BUILD_INTERFACE:fusevec_objects> PUBLIC Boost::headers)
target_compile_features(fusevec PUBLIC cxx_std_20)
target_include_directories(fusevec PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(fusevec PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
include(StandardLibrary)
include(Mpi)
include(Package)
