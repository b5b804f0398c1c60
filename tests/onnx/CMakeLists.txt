add_library(onnx_support STATIC running.c cases.c)
target_link_libraries(onnx_support PUBLIC test_support)

foreach(name cases refusals files model)
  add_c_test(onnx_${name} LIBRARIES onnx_support voxkern_static LABELS core)
endforeach()

set(ONNX_TEST_DATA /usr/share/libonnx-testdata/data CACHE PATH "ONNX's test cases, from Debian's libonnx-testdata")
add_c_test(onnx_conformance LIBRARIES onnx_support voxkern_static)
target_include_directories(test_onnx_conformance SYSTEM PRIVATE ${PROTOBUF_C_INCLUDE_DIR} ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(test_onnx_conformance PRIVATE
  ONNX_TEST_DATA="${ONNX_TEST_DATA}" SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}")

if(VOXKERN_BUILD_TOOLS)
  add_c_test(onnx_networks LIBRARIES onnx_support voxkern_io)
endif()
