# Every test_*.c here is a cmocka program; support/harness.h shows one. Every folder with a CMakeLists.txt adds
# tests of its own through the functions below.
find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)

cmake_path(SET SHARED_DIR NORMALIZE ${PROJECT_SOURCE_DIR}/../shared)
set(TEST_CACHE_DIR ${PROJECT_BINARY_DIR}/test-cache CACHE PATH "Where the tests keep compiled OpenCL programs")

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . ../include ../host ../kernels)
target_include_directories(test_support SYSTEM PUBLIC ${CMOCKA_INCLUDE_DIR} ${OPENCL_INCLUDE_DIR})
target_compile_definitions(test_support PUBLIC SHARED_DIR="${SHARED_DIR}" BUILD_DIR="${CMAKE_CURRENT_BINARY_DIR}")
# Seeded data has to be the same on every CPU.
target_compile_options(test_support PRIVATE -ffp-contract=off)
target_link_libraries(test_support PUBLIC ${CMOCKA_LIBRARY} Threads::Threads m)

# add_voxkern_test(NAME COMMAND ... [ENVIRONMENT VARIABLE=value ...] [LABELS ...] [CONFIGURATIONS ...])
# The command keeps compiled programs inside the build folder, and exits with 77 to report a skip.
function(add_voxkern_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "COMMAND;ENVIRONMENT;LABELS;CONFIGURATIONS")
  add_test(NAME ${name} COMMAND ${test_COMMAND} CONFIGURATIONS ${test_CONFIGURATIONS})
  list(PREPEND test_ENVIRONMENT VOXKERN_CACHE_DIR=${TEST_CACHE_DIR}/voxkern POCL_CACHE_DIR=${TEST_CACHE_DIR}/pocl)
  set_tests_properties(${name} PROPERTIES
    SKIP_RETURN_CODE 77 ENVIRONMENT "${test_ENVIRONMENT}" LABELS "${test_LABELS}")
endfunction()

# add_c_test(NAME [SOURCES ...] [LIBRARIES ...] [ENVIRONMENT ...] [LABELS ...])
# Builds the program test_NAME from test_NAME.c. LIBRARIES take the place of the static core library.
function(add_c_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES;ENVIRONMENT;LABELS")
  if(NOT test_LIBRARIES)
    set(test_LIBRARIES voxkern_static)
  endif()
  add_executable(test_${name} test_${name}.c ${test_SOURCES})
  target_link_libraries(test_${name} PRIVATE test_support ${test_LIBRARIES})
  add_voxkern_test(${name} COMMAND test_${name} ENVIRONMENT ${test_ENVIRONMENT} LABELS ${test_LABELS})
endfunction()

# The same for a program that takes gigabytes, which only `ctest -C huge -L huge` runs.
function(add_huge_test name)
  add_executable(test_${name} test_${name}.c)
  target_link_libraries(test_${name} PRIVATE test_support voxkern_static)
  add_voxkern_test(${name} COMMAND test_${name} CONFIGURATIONS huge LABELS huge)
  set_tests_properties(${name} PROPERTIES RUN_SERIAL TRUE)
endfunction()

file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
foreach(program IN LISTS programs)
  string(REGEX REPLACE "^test_(.*)\\.c$" "\\1" name ${program})
  add_c_test(${name} LABELS core)
endforeach()
find_library(CJSON_LIBRARY cjson REQUIRED)
target_link_libraries(test_vectors PRIVATE ${CJSON_LIBRARY})

add_subdirectory(onnx)

# These need the tools, or run programs of this machine.
if(VOXKERN_BUILD_TOOLS)
  file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
  list(FILTER folders EXCLUDE REGEX /onnx/CMakeLists.txt$)
  foreach(folder IN LISTS folders)
    cmake_path(GET folder PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endif()
