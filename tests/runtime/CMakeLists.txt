add_c_test(process)

find_package(OpenCL REQUIRED)
add_library(mock_opencl SHARED mock_opencl.c)
target_include_directories(mock_opencl PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(mock_opencl PUBLIC OpenCL::OpenCL PRIVATE ${CMAKE_DL_LIBS})
target_link_options(mock_opencl PRIVATE LINKER:--no-as-needed)

foreach(name cache choice drivers interop)
  add_c_test(${name} LIBRARIES voxkern_static mock_opencl ENVIRONMENT VOXKERN_OPENCL_LIBRARY=$<TARGET_FILE:mock_opencl>)
endforeach()
