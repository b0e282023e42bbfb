# Run as a script: checks what LIBRARY offers to the loader and what it asks of it.
cmake_minimum_required(VERSION 3.22)

execute_process(COMMAND ${READELF} --dynamic ${LIBRARY} OUTPUT_VARIABLE dynamic COMMAND_ERROR_IS_FATAL ANY)
if(NOT dynamic MATCHES "SONAME[^\n]*libfusevec\\.so\\.${MAJOR}\\]")
  message(FATAL_ERROR "The SONAME is not libfusevec.so.${MAJOR}:\n${dynamic}")
endif()
if(dynamic MATCHES "NEEDED[^\n]*(libcuda(rt)?\\.so)")
  message(FATAL_ERROR "The library must load without a GPU, but it needs ${CMAKE_MATCH_1}")
endif()

execute_process(COMMAND ${NM} --dynamic --defined-only --demangle ${LIBRARY} OUTPUT_VARIABLE symbols
                COMMAND_ERROR_IS_FATAL ANY)
if(NOT symbols MATCHES "fusevec::stats\\(")
  message(FATAL_ERROR "The public functions are not exported:\n${symbols}")
endif()

# A public name is in fusevec or fusevec::qualified, or is a member of a class there, or is in fusevec::detail.
set(public "fusevec::(qualified::)?(detail::|[A-Z]|operator|[a-z_0-9]+[[(<\n])")
string(REGEX REPLACE "\n" "\n\n" symbols "${symbols}")
string(REGEX REPLACE "[0-9a-f]+ [A-Za-z] ([a-z ]+ for )?${public}[^\n]*" "" strays "${symbols}")
string(STRIP "${strays}" strays)
if(strays)
  message(FATAL_ERROR "These symbols are exported but not public:\n${strays}")
endif()
