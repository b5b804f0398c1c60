# Every kernel file goes into the library as text for OpenCL, and each portable kernel also as machine code.
include(${PROJECT_SOURCE_DIR}/cmake/HostKernels.cmake)

add_library(voxkern_kernels OBJECT)
target_include_directories(voxkern_kernels PRIVATE . ../host ../include)
# With sanitizers, an unrolled kernel takes minutes to compile. So VOXKERN_SANITIZE reaches only the baseline
# level, without unrolling.
target_compile_options(voxkern_kernels PRIVATE -fno-sanitize=all)

file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cl *.h)
set(embed_script ${PROJECT_SOURCE_DIR}/cmake/EmbedKernels.cmake)
add_custom_command(OUTPUT sources.c
  COMMAND ${CMAKE_COMMAND} "-DFILES=${kernel_files}" -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/sources.c -P ${embed_script}
  DEPENDS ${kernel_files} ${embed_script}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  VERBATIM)
target_sources(voxkern_kernels PRIVATE sources.c)

file(GLOB portable_kernels CONFIGURE_DEPENDS portable/*.cl)
foreach(path IN LISTS portable_kernels)
  cmake_path(GET path STEM name)
  add_host_kernel(${name})
endforeach()
add_host_kernel_table()

# Without the dot product instruction, no register is left for loading ahead.
foreach(name conv3d_direct_8bit conv3d_planar_8bit)
  set_property(SOURCE ${CMAKE_CURRENT_BINARY_DIR}/${name}_neon.c
    APPEND PROPERTY COMPILE_OPTIONS $<$<C_COMPILER_ID:GNU>:-fno-schedule-insns>)
endforeach()

# These have loops for the compiler to vectorise.
foreach(level IN LISTS host_levels)
  set_property(SOURCE ${CMAKE_CURRENT_BINARY_DIR}/elementwise_${level}.c ${CMAKE_CURRENT_BINARY_DIR}/elementwise_exact_${level}.c
    APPEND PROPERTY COMPILE_OPTIONS -fno-trapping-math $<$<C_COMPILER_ID:GNU>:-fopenmp-simd>)
endforeach()
