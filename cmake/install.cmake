include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_directory ${CMAKE_INSTALL_DATADIR}/cmake/ganglion)
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
configure_package_config_file(cmake/ganglionConfig.cmake.in ganglionConfig.cmake INSTALL_DESTINATION ${package_directory}
                              PATH_VARS CMAKE_INSTALL_INCLUDEDIR NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(ganglionConfigVersion.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(FILES cmake/targets.cmake ${PROJECT_BINARY_DIR}/ganglionConfig.cmake ${PROJECT_BINARY_DIR}/ganglionConfigVersion.cmake
        DESTINATION ${package_directory})

# A downloaded library is installed with ours, since the package could not find it otherwise.
get_property(fetched_libraries GLOBAL PROPERTY GANGLION_FETCHED_LIBRARIES)
while(fetched_libraries)
  list(POP_FRONT fetched_libraries package header directory)
  cmake_path(GET header PARENT_PATH subdirectory)
  install(DIRECTORY "${directory}/${subdirectory}" DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/ganglion/third_party/${package})
endwhile()
get_property(directory GLOBAL PROPERTY GANGLION_FETCHED_UTF8PROC)
if(directory)
  install(FILES ${directory}/utf8proc.h ${directory}/utf8proc.c ${directory}/utf8proc_data.c ${directory}/LICENSE.md
          DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/ganglion/third_party/utf8proc)
endif()
