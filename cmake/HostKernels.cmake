# Compiles kernels/portable/ as C, once per instruction set, into the target voxkern_kernels.
# Lanes and registers must agree with host/device/cpu/features.c.

# A level with an EXTENSION is built only for the kernels that ask for it. Better levels come later.
macro(host_level name)
  cmake_parse_arguments(level_${name} "" "LANES;REGISTERS;EXTENSION" "FEATURES;FLAGS" ${ARGN})
  list(APPEND host_levels ${name})
endmacro()

host_level(baseline LANES 4 REGISTERS 16 FLAGS -DPLAIN_C)
if(VOXKERN_SANITIZE)
  # GCC regroups a sum of vectors before it checks for overflow, and then reports its own.
  list(APPEND level_baseline_FLAGS -Og ${sanitizer_flags} -fno-sanitize=signed-integer-overflow)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2 -mavx2 -mfma -mf16c)
  set(avx512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
  host_level(avx2 LANES 8 REGISTERS 16 FEATURES AVX2 FLAGS ${avx2})
  host_level(avx2_vnni LANES 8 REGISTERS 16 EXTENSION DOT FEATURES AVX2_VNNI FLAGS ${avx2} -DHAS_VNNI=1)
  host_level(avx512 LANES 16 REGISTERS 32 FEATURES AVX512 FLAGS ${avx512})
  host_level(avx512_vnni LANES 16 REGISTERS 32 EXTENSION DOT FEATURES AVX512_VNNI FLAGS ${avx512} -DHAS_VNNI=1)
  host_level(avx512_vbmi LANES 16 REGISTERS 32 EXTENSION PERMUTE FEATURES AVX512_VBMI FLAGS ${avx512} -DHAS_VBMI=1)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  # Only in-order cores care about the schedule. GCC's usual one hoists a tile's loads until its sums spill.
  set(neon -mtune=cortex-a55 $<$<C_COMPILER_ID:GNU>:--param=sched-pressure-algorithm=1>)
  host_level(neon LANES 4 REGISTERS 32 FEATURES NEON FLAGS ${neon})
  host_level(neon_dot LANES 4 REGISTERS 32 EXTENSION DOT FEATURES NEON_DOT FLAGS ${neon} -march=armv8.2-a+dotprod)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^arm")
  host_level(neon LANES 4 REGISTERS 16 FEATURES NEON
    FLAGS -mfpu=neon-vfpv4 $<$<C_COMPILER_ID:GNU>:-mfp16-format=ieee> $<$<C_COMPILER_ID:GNU>:-fno-schedule-insns>)
endif()

# Builds portable/name.cl. A line such as "// Host extensions: DOT" in that file asks for those levels.
macro(add_host_kernel name)
  file(STRINGS portable/${name}.cl extensions REGEX "^// Host extensions: ")
  separate_arguments(extensions)
  foreach(level IN LISTS host_levels)
    if(level_${level}_EXTENSION AND NOT level_${level}_EXTENSION IN_LIST extensions)
      continue()
    endif()
    set(symbol vxk_host_${name}_${level})
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}_${level}.c)
    file(CONFIGURE OUTPUT ${source} CONTENT "#include \"portable/${name}.cl\"\n")
    set(options -O2 -ffp-contract=fast -fno-strict-aliasing -DHOST_SYMBOL=${symbol}
      -DLANES=${level_${level}_LANES} -DREGISTERS=${level_${level}_REGISTERS} ${level_${level}_FLAGS})
    set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "${options}")
    target_sources(voxkern_kernels PRIVATE ${source})
    list(TRANSFORM level_${level}_FEATURES PREPEND "|VXK_CPU_" OUTPUT_VARIABLE features)
    string(APPEND host_declarations "vxk_host_entry ${symbol};\n")
    string(APPEND host_rows "{\"${name}\", \"${level}\", 0" ${features} ", ${symbol}},\n")
  endforeach()
endmacro()

function(add_host_kernel_table)
  file(CONFIGURE OUTPUT kernel_table.c CONTENT "#include \"device/cpu/features.h\"
#include \"device/cpu/kernel_table.h\"
${host_declarations}const vxk_host_kernel vxk_host_kernels[] = {\n${host_rows}};
const size_t vxk_host_kernel_count = sizeof vxk_host_kernels / sizeof *vxk_host_kernels;\n")
  target_sources(voxkern_kernels PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/kernel_table.c)
endfunction()
