add_library(workloads STATIC workloads.c)
target_link_libraries(workloads PUBLIC test_support voxkern_static mock_opencl)
set(mocked LIBRARIES workloads LABELS faults ENVIRONMENT VOXKERN_OPENCL_LIBRARY=$<TARGET_FILE:mock_opencl>)

add_c_test(endurance ${mocked})
add_c_test(tight_devices ${mocked})
add_c_test(failures SOURCES injection.c failing_opencl.c scan.c ${mocked})
target_link_libraries(test_failures PRIVATE voxkern_io_objects)
foreach(function malloc calloc realloc posix_memalign strdup asprintf open_memstream free pthread_create)
  target_link_options(test_failures PRIVATE LINKER:--wrap=${function})
endforeach()

add_huge_test(huge)
