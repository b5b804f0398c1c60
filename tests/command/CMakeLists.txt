foreach(name npy nifti real_scan command)
  add_c_test(${name} SOURCES files.c LIBRARIES voxkern_io)
endforeach()
target_include_directories(test_nifti SYSTEM PRIVATE ${NIFTI_INCLUDE_DIR})
target_link_libraries(test_nifti PRIVATE ${NIFTI_LIBRARY})

find_package(OpenCL REQUIRED)
add_library(miscompiler MODULE miscompiler.c)
target_link_libraries(miscompiler PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
target_link_options(miscompiler PRIVATE LINKER:--no-as-needed)
target_compile_definitions(test_command PRIVATE
  COMMAND="$<TARGET_FILE:voxkern_cli>" MISCOMPILER="$<TARGET_FILE:miscompiler>")
add_dependencies(test_command voxkern_cli miscompiler)
