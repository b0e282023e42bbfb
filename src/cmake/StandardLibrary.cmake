# See include/fusevec/detail/standard_library.hpp. A parent project can set flags that no check here sees.
include(CheckCXXSourceCompiles)

set(CMAKE_TRY_COMPILE_CONFIGURATION ${CMAKE_BUILD_TYPE})
set(CMAKE_REQUIRED_INCLUDES ${PROJECT_SOURCE_DIR}/include)
set(CMAKE_REQUIRED_QUIET ON)
unset(FUSEVEC_PLAIN_LIBSTDCXX CACHE)
check_cxx_source_compiles("#include \"${PROJECT_SOURCE_DIR}/src/support/standard_library.cpp\"\nint main() {}"
                          FUSEVEC_PLAIN_LIBSTDCXX)
if(NOT FUSEVEC_PLAIN_LIBSTDCXX OR NOT PROJECT_IS_TOP_LEVEL)
  target_compile_definitions(fusevec_objects PUBLIC FUSEVEC_BUILT_ALIKE)
  target_compile_definitions(fusevec PUBLIC FUSEVEC_BUILT_ALIKE)
endif()
