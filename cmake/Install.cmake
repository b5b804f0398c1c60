# The libraries, the headers, a CMake package and a pkg-config file. All work wherever the prefix is moved.
include(CMakePackageConfigHelpers)

install(TARGETS voxkern voxkern_static EXPORT voxkern)
install(DIRECTORY include/voxkern TYPE INCLUDE)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/voxkern)
install(EXPORT voxkern NAMESPACE voxkern:: FILE voxkernTargets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(voxkernConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/voxkernConfig.cmake ${PROJECT_BINARY_DIR}/voxkernConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH headers_from_libraries ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/voxkern.pc.in voxkern.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/voxkern.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
