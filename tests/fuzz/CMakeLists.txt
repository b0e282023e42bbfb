# Random programs, checked against a plain host model.
find_package(fmt REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX /main.cpp$)
add_library(fuzz_programs OBJECT ${sources})
target_compile_options(fuzz_programs PUBLIC -O0 -ffp-contract=off)
target_precompile_headers(fuzz_programs PRIVATE <fusevec/fusevec.hpp>)
target_include_directories(fuzz_programs PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(fuzz_programs PUBLIC fusevec::fusevec fmt::fmt)

add_executable(fuzz main.cpp)
target_link_libraries(fuzz PRIVATE fuzz_programs)

add_test(NAME fuzz.plans COMMAND fuzz --plan-only --graphs 240 --seed 1)
add_test(NAME fuzz.results COMMAND fuzz --graphs 6 --seed 1)
add_test(NAME fuzz.derivative_plans COMMAND fuzz --derivatives --plan-only --graphs 150 --seed 1)
add_test(NAME fuzz.derivatives COMMAND fuzz --derivatives --graphs 10 --seed 1 --device cpu)
set_tests_properties(fuzz.plans fuzz.results fuzz.derivative_plans fuzz.derivatives PROPERTIES
  ENVIRONMENT "${test_environment}" LABELS fuzz)

limit_test_times()
