# The command. It sees only the public headers.
file(GLOB cli_sources CONFIGURE_DEPENDS *.c demo/*.c)
add_executable(voxkern_cli ${cli_sources})
target_link_libraries(voxkern_cli PRIVATE voxkern_io m)
set(demo_network ${CMAKE_CURRENT_SOURCE_DIR}/demo/unet.onnx)
set_source_files_properties(demo/demo.c PROPERTIES
  COMPILE_DEFINITIONS DEMO_NETWORK="${demo_network}" OBJECT_DEPENDS ${demo_network})

file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(voxkern_cli PROPERTIES OUTPUT_NAME voxkern INSTALL_RPATH $ORIGIN/${libraries})
install(TARGETS voxkern_cli)
