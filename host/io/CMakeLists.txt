# The file library. It takes only public functions from the core, and headers that hold no state.
find_package(ZLIB REQUIRED)
find_path(NIFTI_INCLUDE_DIR nifti2_io.h PATH_SUFFIXES nifti REQUIRED)
find_library(NIFTI_LIBRARY nifti2 REQUIRED)

file(GLOB io_sources CONFIGURE_DEPENDS *.c)
add_library(voxkern_io SHARED ${io_sources})
add_library(voxkern::voxkern_io ALIAS voxkern_io)
target_include_directories(voxkern_io PRIVATE ..)
target_include_directories(voxkern_io SYSTEM PRIVATE ${NIFTI_INCLUDE_DIR})
target_link_libraries(voxkern_io PUBLIC voxkern PRIVATE ${NIFTI_LIBRARY} ZLIB::ZLIB m)
set_target_properties(voxkern_io PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH $ORIGIN)
install(TARGETS voxkern_io EXPORT voxkern)
