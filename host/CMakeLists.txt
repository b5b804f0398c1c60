file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS base/*.c tensor/*.c device/*.c ops/*.c graph/*.c trial/*.c)

add_library(voxkern_objects OBJECT ${core_sources})
target_include_directories(voxkern_objects PUBLIC . ../include ../kernels)
target_include_directories(voxkern_objects SYSTEM
  PUBLIC ${OPENCL_INCLUDE_DIR} PRIVATE ${XXHASH_INCLUDE_DIR})

add_library(voxkern SHARED)
add_library(voxkern_static STATIC)
set_target_properties(voxkern PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(voxkern_static PROPERTIES OUTPUT_NAME voxkern)
foreach(library voxkern voxkern_static)
  add_library(voxkern::${library} ALIAS ${library})
  target_sources(${library} PRIVATE $<TARGET_OBJECTS:voxkern_objects> $<TARGET_OBJECTS:voxkern_kernels>)
  target_include_directories(${library} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m)
endforeach()

if(VOXKERN_BUILD_TOOLS)
  add_subdirectory(io)
  add_subdirectory(cli)
  add_subdirectory(python)
endif()
