# What the shared library exports, how it is installed, and the archive that cpack makes.
include(CMakePackageConfigHelpers)

target_link_options(fusevec PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)
set_target_properties(fusevec PROPERTIES
  LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/exports.map
  # For dependencies outside the loader's path. NVRTC needs none: the library knows the Toolkit's folder.
  INSTALL_RPATH_USE_LINK_PATH ON)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/fusevec)
configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/fusevecConfig.cmake.in fusevecConfig.cmake
                              INSTALL_DESTINATION ${config_folder})
write_basic_package_version_file(fusevecConfigVersion.cmake COMPATIBILITY SameMajorVersion)

install(TARGETS fusevec EXPORT fusevecTargets)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/fusevec TYPE INCLUDE)
install(EXPORT fusevecTargets NAMESPACE fusevec:: DESTINATION ${config_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/fusevecConfig.cmake ${CMAKE_CURRENT_LIST_DIR}/Mpi.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/fusevecConfigVersion.cmake DESTINATION ${config_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES ${PROJECT_SOURCE_DIR}/build[^/]*/ /[.]git/ /[.]cache/)
  include(CPack)
endif()
