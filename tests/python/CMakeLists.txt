set(VOXKERN_TEST_PYTHON ${PROJECT_SOURCE_DIR}/.venv/bin/python CACHE FILEPATH
  "A Python with the dev dependencies of pyproject.toml")

file(GLOB modules CONFIGURE_DEPENDS test_*.py)
foreach(module IN LISTS modules)
  cmake_path(GET module STEM name)
  string(REPLACE test_ python_ name ${name})
  add_voxkern_test(${name} COMMAND ${VOXKERN_TEST_PYTHON} -m pytest -q -p no:cacheprovider ${module}
    ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python CC=${CMAKE_C_COMPILER}
      TEST_COMMAND=$<TARGET_FILE:voxkern_cli> LABELS python)
  if(NOT EXISTS ${VOXKERN_TEST_PYTHON})
    set_tests_properties(${name} PROPERTIES DISABLED TRUE)
  endif()
endforeach()
