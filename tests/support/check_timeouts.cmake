# Fails if a test of the build in BUILD has no time limit.
execute_process(COMMAND ${CMAKE_CTEST_COMMAND} --test-dir ${BUILD} --show-only=json-v1 OUTPUT_VARIABLE listing
                COMMAND_ERROR_IS_FATAL ANY)
string(JSON tests LENGTH "${listing}" tests)
string(REGEX MATCHALL "\"name\" *: *\"TIMEOUT\"" limits "${listing}")
list(LENGTH limits limited)
if(NOT limited EQUAL tests)
  message(FATAL_ERROR "Only ${limited} of ${tests} tests have a time limit: end their folder with limit_test_times()")
endif()
