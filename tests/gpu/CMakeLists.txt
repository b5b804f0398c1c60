# The GPU rows without a GPU: on the default driver under each family's choices and limits, under Oclgrind, and
# on Intel's CPU driver, which has f16 and dot products.
set(everywhere gpu_direct gpu_depthwise gpu_winograd)
set(mali_rows ${everywhere})
set(adreno_rows ${everywhere} gpu_image)
set(desktop_rows ${everywhere} gpu_tiled gpu_tensor)
set(clblast_rows clblast clblast_winograd)

# add_family_test(NAME PROGRAM FAMILY ROWS [VARIABLE=value ...])
function(add_family_test name program family rows)
  list(JOIN rows " " rows)
  add_voxkern_test(gpu_${name} COMMAND test_${program} LABELS gpu
    ENVIRONMENT TEST_DEVICES=opencl VOXKERN_FAMILY=${family} "TEST_ROWS=${rows}" ${ARGN})
endfunction()

add_executable(test_gpu_rows test_gpu_rows.c)
target_link_libraries(test_gpu_rows PRIVATE test_support voxkern_static)

foreach(family mali adreno desktop)
  add_family_test(${family}_random conv3d_random ${family} "${${family}_rows}" TEST_CASES=220 TEST_MAX_WORK=10000000)
  add_family_test(${family}_fusion conv3d_fusion ${family} "${${family}_rows}" TEST_CASES=40 TEST_MAX_WORK=2000000)
  add_family_test(${family}_rows gpu_rows ${family} "${${family}_rows}")
endforeach()
add_family_test(clblast_random conv3d_random desktop "${clblast_rows}" TEST_CASES=44 TEST_MAX_WORK=4000000)

# The known pitfalls, on one family with 32-bit offsets and one with 64-bit offsets.
foreach(program float geometry quantized)
  add_family_test(mali_${program} conv3d_${program} mali "${mali_rows}")
  add_family_test(desktop_${program} conv3d_${program} desktop "gpu_tiled;gpu_tensor;gpu_winograd")
endforeach()

# Pooling, resizing, norms and reductions. Their random cases build many programs, which Oclgrind does sooner.
set(axis_programs pool3d_resize3d norm reduce)
foreach(program IN LISTS axis_programs)
  add_family_test(desktop_${program} ${program} desktop "" TEST_FILTER=a_*)
endforeach()

add_c_test(gpu_choice LABELS gpu)

find_package(OpenCL REQUIRED)
add_c_test(gpu_clblast LIBRARIES voxkern_static OpenCL::OpenCL LABELS gpu)

add_library(vendor_opencl SHARED vendor_opencl.c)
target_include_directories(vendor_opencl PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(vendor_opencl PUBLIC OpenCL::OpenCL PRIVATE ${CMAKE_DL_LIBS})
target_link_options(vendor_opencl PRIVATE LINKER:--no-as-needed)
add_c_test(gpu_vendors LIBRARIES voxkern_static vendor_opencl LABELS gpu
  ENVIRONMENT VOXKERN_OPENCL_LIBRARY=$<TARGET_FILE:vendor_opencl>)

# Oclgrind serves as the only driver. It prints what it finds, and leaves the exit status alone.
find_library(OCLGRIND_DRIVER oclgrind-rt-icd PATH_SUFFIXES oclgrind)
if(OCLGRIND_DRIVER)
  # It takes every image read for uninitialised, so the other families check that for Adreno's kernel.
  foreach(family mali adreno desktop)
    string(COMPARE NOTEQUAL ${family} adreno without_images)
    foreach(program gpu_rows conv3d_fusion)
      add_family_test(${family}_oclgrind_${program} ${program} ${family} "${${family}_rows}" TEST_FILTER=small_cases*
        OCL_ICD_VENDORS=${OCLGRIND_DRIVER} OCLGRIND_DATA_RACES=1 OCLGRIND_UNIFORM_WRITES=1 OCLGRIND_CHECK_API=1
        OCLGRIND_UNINITIALIZED=${without_images})
      set_tests_properties(gpu_${family}_oclgrind_${program}
        PROPERTIES FAIL_REGULAR_EXPRESSION "Kernel: |Oclgrind - |OCLGRIND")
    endforeach()
  endforeach()
  foreach(program IN LISTS axis_programs)
    # Once the workspace has grown, it takes all that a norm's stages hand on there for uninitialised.
    string(COMPARE NOTEQUAL ${program} norm without_workspace)
    add_family_test(mali_oclgrind_${program} ${program} mali "" TEST_FILTER=random* TEST_CASES=24 TEST_MAX_ELEMENTS=800
      OCL_ICD_VENDORS=${OCLGRIND_DRIVER} OCLGRIND_DATA_RACES=1 OCLGRIND_UNIFORM_WRITES=1 OCLGRIND_CHECK_API=1
      OCLGRIND_UNINITIALIZED=${without_workspace})
    set_tests_properties(gpu_mali_oclgrind_${program} PROPERTIES FAIL_REGULAR_EXPRESSION "Kernel: |Oclgrind - |OCLGRIND")
  endforeach()
endif()

find_file(VOXKERN_INTEL_DRIVER libintelocl.so DOC "Intel's OpenCL driver for CPUs, from intel-opencl-rt"
  HINTS ENV INTEL_OPENCL_PREFIX ${PROJECT_SOURCE_DIR}/build-intel PATH_SUFFIXES lib/intel-ocl-cpu lib)
foreach(family adreno desktop)
  add_family_test(${family}_intel gpu_rows ${family} "${${family}_rows}" TEST_FILTER=*case*
    OCL_ICD_VENDORS=${VOXKERN_INTEL_DRIVER} "TEST_TRIALS=the half type,dot_acc_sat")
  if(NOT VOXKERN_INTEL_DRIVER)
    set_tests_properties(gpu_${family}_intel PROPERTIES DISABLED TRUE)
  endif()
endforeach()
