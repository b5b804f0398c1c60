# The command. It sees only the public headers.
file(GLOB cli_sources CONFIGURE_DEPENDS *.c demo/*.c)
add_executable(voxkern_cli ${cli_sources})
target_link_libraries(voxkern_cli PRIVATE voxkern_io m)

file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(voxkern_cli PROPERTIES OUTPUT_NAME voxkern INSTALL_RPATH $ORIGIN/${libraries})
install(TARGETS voxkern_cli)
