# At install time: copies the libraries that ${command} loads, libvoxkern among them, into the package.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${command} RESOLVED_DEPENDENCIES_VAR libraries
  PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|dl|gcc_s|m|pthread|rt|z)\\.so")
foreach(path IN LISTS libraries)
  # A wheel holds no links, so each file takes the name that the loader asks for.
  cmake_path(GET path FILENAME name)
  file(REAL_PATH ${path} real_path)
  file(INSTALL DESTINATION ${CMAKE_INSTALL_PREFIX}/voxkern TYPE PROGRAM RENAME ${name} FILES ${real_path})
  # A search path of its own would hide the one that it inherits from our libraries.
  if(NOT name MATCHES "^libvoxkern")
    file(RPATH_REMOVE FILE ${CMAKE_INSTALL_PREFIX}/voxkern/${name})
  endif()
endforeach()
