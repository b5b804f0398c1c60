# A user's project. install.sh copies it out of the tree and adds readme.c.
cmake_minimum_required(VERSION 3.22)
project(consumer C CXX)
find_package(voxkern 0.1 REQUIRED)

add_compile_options(-Wall -Wextra -Wpedantic -Werror)
foreach(library voxkern voxkern_static)
  add_executable(readme_${library} readme.c)
  add_executable(cpp_${library} main.cpp)
  target_link_libraries(readme_${library} voxkern::${library})
  target_link_libraries(cpp_${library} voxkern::${library})
endforeach()
