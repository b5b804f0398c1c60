add_c_test(copy_large)
add_c_test(launch_sizes)

add_huge_test(copy_huge)

# Oclgrind serves as the only driver. It prints what it finds, and leaves the exit status alone.
find_library(OCLGRIND_DRIVER oclgrind-rt-icd PATH_SUFFIXES oclgrind)
if(OCLGRIND_DRIVER)
  function(add_oclgrind_test name program)
    add_voxkern_test(${name}_oclgrind COMMAND test_${program}
      ENVIRONMENT "TEST_FILTER=matches_the_reference on opencl desktop" ${ARGN} OCL_ICD_VENDORS=${OCLGRIND_DRIVER}
        OCLGRIND_DATA_RACES=1 OCLGRIND_UNIFORM_WRITES=1 OCLGRIND_UNINITIALIZED=1 OCLGRIND_CHECK_API=1)
    set_tests_properties(${name}_oclgrind PROPERTIES FAIL_REGULAR_EXPRESSION "Kernel: |Oclgrind|OCLGRIND")
  endfunction()
  add_oclgrind_test(copy copy_random TEST_CASES=6)
  add_oclgrind_test(elementwise elementwise_random TEST_CASES=30 TEST_MAX_WORK=600)
  add_oclgrind_test(matmul matmul TEST_CASES=30 TEST_MAX_WORK=20000)
endif()
