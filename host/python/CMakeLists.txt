# The package is laid out in python/ of the build folder, ready for PYTHONPATH.
set(stage ${PROJECT_BINARY_DIR}/python/voxkern)
file(GLOB package_files CONFIGURE_DEPENDS voxkern/*.py voxkern/py.typed)
file(MAKE_DIRECTORY ${stage})
foreach(path IN LISTS package_files)
  cmake_path(GET path FILENAME name)
  file(CREATE_LINK ${path} ${stage}/${name} SYMBOLIC)
endforeach()
add_custom_target(voxkern_python ALL
  COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE:voxkern> ${stage}/$<TARGET_SONAME_FILE_NAME:voxkern>
  COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE:voxkern_io> ${stage}/$<TARGET_SONAME_FILE_NAME:voxkern_io>
  VERBATIM)
add_dependencies(voxkern_python voxkern_io)

if(NOT SKBUILD)
  return()
endif()

# A wheel keeps the command and every library that a plain system lacks in the package's folder. Unlike a
# RUNPATH, the older RPATH also serves the libraries' own dependencies.
foreach(target voxkern voxkern_io voxkern_cli)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN)
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endforeach()
set_target_properties(voxkern voxkern_io PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
add_dependencies(voxkern_python voxkern_cli)
install(FILES _voxkern_command.py DESTINATION . COMPONENT python)
install(FILES ${package_files} DESTINATION voxkern COMPONENT python)
install(TARGETS voxkern_cli RUNTIME DESTINATION voxkern COMPONENT python)
install(CODE "set(command $<TARGET_FILE:voxkern_cli>)" COMPONENT python)
install(SCRIPT BundleLibraries.cmake COMPONENT python)
