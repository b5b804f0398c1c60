file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS base/*.c tensor/*.c device/*.c ops/*.c graph/*.c onnx/*.c trial/*.c)

set(onnx_format ${PROJECT_BINARY_DIR}/generated/onnx.pb-c)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)
add_custom_command(OUTPUT ${onnx_format}.c ${onnx_format}.h DEPENDS onnx/onnx.proto
  COMMAND ${PROTOC_C} --proto_path=${CMAKE_CURRENT_SOURCE_DIR}/onnx --c_out=${PROJECT_BINARY_DIR}/generated onnx.proto
  VERBATIM)
add_custom_target(voxkern_onnx_format DEPENDS ${onnx_format}.c ${onnx_format}.h)
# Its checks would end the process.
set_source_files_properties(${onnx_format}.c PROPERTIES COMPILE_DEFINITIONS NDEBUG)

add_library(voxkern_objects OBJECT ${core_sources} ${onnx_format}.c)
add_dependencies(voxkern_objects voxkern_onnx_format)
target_include_directories(voxkern_objects PUBLIC . ../include ../kernels)
target_include_directories(voxkern_objects SYSTEM
  PUBLIC ${OPENCL_INCLUDE_DIR} PRIVATE ${XXHASH_INCLUDE_DIR} ${PROTOBUF_C_INCLUDE_DIR} ${PROJECT_BINARY_DIR}/generated)

add_library(voxkern SHARED)
add_library(voxkern_static STATIC)
set_target_properties(voxkern PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(voxkern_static PROPERTIES OUTPUT_NAME voxkern)
foreach(library voxkern voxkern_static)
  add_library(voxkern::${library} ALIAS ${library})
  target_sources(${library} PRIVATE $<TARGET_OBJECTS:voxkern_objects> $<TARGET_OBJECTS:voxkern_kernels>)
  target_include_directories(${library} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE ${PROTOBUF_C_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS} m)
endforeach()

if(VOXKERN_BUILD_TOOLS)
  add_subdirectory(io)
  add_subdirectory(cli)
  add_subdirectory(python)
endif()
