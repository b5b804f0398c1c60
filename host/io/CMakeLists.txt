# The library of files and scans. It takes only public functions from the core, and code that holds no state.
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
find_path(NIFTI_INCLUDE_DIR nifti2_io.h PATH_SUFFIXES nifti REQUIRED)
find_library(NIFTI_LIBRARY nifti2 REQUIRED)

file(GLOB io_sources CONFIGURE_DEPENDS *.c ../segment/*.c)
add_library(voxkern_io_objects OBJECT ${io_sources})
target_include_directories(voxkern_io_objects PUBLIC .. ../../include)
target_include_directories(voxkern_io_objects SYSTEM PRIVATE ${NIFTI_INCLUDE_DIR})
target_link_libraries(voxkern_io_objects PUBLIC ${NIFTI_LIBRARY} PNG::PNG ZLIB::ZLIB m)

add_library(voxkern_io SHARED ../base/memory.c ../base/text.c)
add_library(voxkern::voxkern_io ALIAS voxkern_io)
target_link_libraries(voxkern_io PUBLIC voxkern PRIVATE voxkern_io_objects)
set_target_properties(voxkern_io PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH $ORIGIN)
install(TARGETS voxkern_io EXPORT voxkern)
