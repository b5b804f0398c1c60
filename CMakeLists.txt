cmake_minimum_required(VERSION 3.22)

file(STRINGS include/voxkern/status.h version_line REGEX "define VXK_VERSION")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(voxkern VERSION ${version} LANGUAGES C DESCRIPTION "3D neural network operators on OpenCL and the host CPU")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wshadow)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)

include(third_party/Dependencies.cmake)
add_subdirectory(kernels)
add_subdirectory(host)
