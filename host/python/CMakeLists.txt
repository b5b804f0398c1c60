# The package is laid out in python/ of the build folder, ready for PYTHONPATH.
set(stage ${PROJECT_BINARY_DIR}/python)
file(GLOB package_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py voxkern/*.py voxkern/py.typed)
file(MAKE_DIRECTORY ${stage}/voxkern)
foreach(name IN LISTS package_files)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${stage}/${name} SYMBOLIC)
endforeach()
add_custom_target(voxkern_python ALL
  COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE:voxkern> ${stage}/voxkern/$<TARGET_SONAME_FILE_NAME:voxkern>
  VERBATIM)
add_dependencies(voxkern_python voxkern)
