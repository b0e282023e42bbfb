# Random programs over the public interface, checked against a plain host model.
find_package(fmt REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(fuzz ${sources})
target_compile_options(fuzz PRIVATE -O0 -ffp-contract=off)
target_precompile_headers(fuzz PRIVATE <fusevec/fusevec.hpp>)
target_link_libraries(fuzz PRIVATE fusevec::fusevec fmt::fmt)

add_test(NAME fuzz.plans COMMAND fuzz --plan-only --graphs 400 --seed 1)
add_test(NAME fuzz.results COMMAND fuzz --graphs 10 --seed 1)
set_tests_properties(fuzz.plans fuzz.results PROPERTIES ENVIRONMENT "${test_environment}" LABELS fuzz)
