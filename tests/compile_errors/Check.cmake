# Runs COMPILE, which must fail with one static_assert whose message holds EXPECTED.
set(ENV{LC_ALL} C)
execute_process(COMMAND ${COMPILE} ERROR_VARIABLE output)
string(REPLACE ";" "," text "${output}")

# After a failed static_assert, Clang also reports each call of the function that held it.
if(COMPILER STREQUAL GNU)
  string(REGEX MATCHALL "error: [^\n]*" errors "${text}")
else()
  string(REGEX MATCHALL "error: static[^\n]*" errors "${text}")
endif()
list(LENGTH errors count)
string(REGEX MATCH "error: [^\n]*" first "${text}")
string(FIND "${first}" "${EXPECTED}" position)

if(NOT count EQUAL 1 OR position EQUAL -1)
  message(FATAL_ERROR "Wanted one error that says \"${EXPECTED}\", but got ${count}:\n${output}")
endif()
