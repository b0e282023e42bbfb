# Random programs on shapes, files and the example gpt2, checked against NumPy itself.
find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
set(packages ${PROJECT_BINARY_DIR}/python)
if(NOT (Python3_FOUND AND EXISTS ${packages}/numpy AND EXISTS ${packages}/safetensors))
  message(NOTICE "Left out: the comparison with NumPy, which tests/run installs")
  return()
endif()

foreach(program interpreter copy_arrays)
  add_executable(${program} ${program}.cpp)
  target_compile_options(${program} PRIVATE -O0)
  target_link_libraries(${program} PRIVATE fusevec::fusevec)
endforeach()

# Runs SCRIPT.py with the path of PROGRAM and the other arguments.
function(add_comparison script device program)
  set(name numpy.${script}.${device})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${script}.py
                                $<TARGET_FILE:${program}> ${ARGN})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${test_environment};PYTHONPATH=${packages};FUSEVEC_DEVICE=${device}" LABELS numpy)
endfunction()

add_comparison(compare cpu interpreter --programs 120 --seed 120)
add_comparison(compare simulator interpreter --programs 30 --seed 30)
add_comparison(files cpu copy_arrays --large)
add_comparison(files simulator copy_arrays)
if(TARGET gpt2)
  add_comparison(gpt2 cpu gpt2 --tokens 370)
  add_comparison(gpt2 simulator gpt2 --tokens 3)
endif()

limit_test_times()
