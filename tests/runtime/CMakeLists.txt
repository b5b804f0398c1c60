add_library(wrapped_opencl MODULE wrapped_opencl.c)
target_link_libraries(wrapped_opencl PRIVATE ${CMAKE_DL_LIBS})
add_c_test(process)
target_compile_definitions(test_process PRIVATE WRAPPED_OPENCL="$<TARGET_FILE:wrapped_opencl>")
add_dependencies(test_process wrapped_opencl)

find_package(OpenCL REQUIRED)
add_library(mock_opencl SHARED mock_opencl.c)
target_include_directories(mock_opencl PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(mock_opencl PUBLIC OpenCL::OpenCL PRIVATE ${CMAKE_DL_LIBS})
target_link_options(mock_opencl PRIVATE LINKER:--no-as-needed)

foreach(name cache choice drivers interop)
  add_c_test(${name} LIBRARIES voxkern_static mock_opencl ENVIRONMENT VOXKERN_OPENCL_LIBRARY=$<TARGET_FILE:mock_opencl>)
endforeach()

# With no OpenCL library, and with a library but no driver, the command falls back to the host by itself.
set(no_library VOXKERN_OPENCL_LIBRARY=libNoOpenCL.so)
set(no_driver OCL_ICD_VENDORS=${CMAKE_CURRENT_BINARY_DIR}/no-vendors)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/no-vendors)
foreach(lack no_library no_driver)
  add_voxkern_test(selftest_${lack} COMMAND voxkern_cli selftest ENVIRONMENT ${${lack}})
  add_voxkern_test(real_scan_${lack} COMMAND test_real_scan ENVIRONMENT ${${lack}} TEST_DEVICES=host)
endforeach()
