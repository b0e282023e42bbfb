# The program behind tests/snapshot/run.
add_executable(snapshot main.cpp)
target_compile_options(snapshot PRIVATE -O0)
target_include_directories(snapshot PRIVATE ../bench)
target_link_libraries(snapshot PRIVATE fuzz_programs bench_workloads)

add_test(NAME snapshot.reports_a_change COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/self_test $<TARGET_FILE:snapshot>)
set_tests_properties(snapshot.reports_a_change PROPERTIES LABELS fuzz)
limit_test_times()
