# mpirun starts it. It links the library's objects, to reach the simulator's controls.
find_package(MPI REQUIRED COMPONENTS CXX)
file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
extract_blocks(${PROJECT_SOURCE_DIR}/docs/mpi.md)
add_executable(mpi_tests main.cpp traffic.cpp blocks.cpp ${sources})
target_include_directories(mpi_tests PRIVATE ../docs)
target_compile_options(mpi_tests PRIVATE -O0 -ffp-contract=off)
target_link_libraries(mpi_tests PRIVATE test_support fusevec_objects MPI::MPI_CXX)

foreach(device cpu simulator)
  foreach(ranks 1 2 3 4)
    add_mpi_test(mpi.${device}.${ranks} ${ranks} ${device} mpi_tests --gtest_brief=1)
    # One after another, so that each finds most of its kernels compiled.
    set_tests_properties(mpi.${device}.${ranks} PROPERTIES LABELS mpi COST 9${ranks}0)
    if(ranks GREATER 1)
      math(EXPR fewer "${ranks} - 1")
      set_tests_properties(mpi.${device}.${ranks} PROPERTIES DEPENDS mpi.${device}.${fewer})
    endif()
  endforeach()
endforeach()

# Large teams sort their runs again, and shuffle by a sort.
add_mpi_test(mpi.cpu.9 9 cpu mpi_tests --gtest_brief=1 --gtest_filter=Keys.SortFromSamples*:Keys.ShuffleEvenly*)
set_tests_properties(mpi.cpu.9 PROPERTIES LABELS mpi DEPENDS mpi.cpu.4)

# The last rank's device is one that no machine has.
set(lacking -x FUSEVEC_DEVICE=cuda:999 $<TARGET_FILE:mpi_tests>)
set(arguments --gtest_also_run_disabled_tests --gtest_filter=*LacksItsDevice)
add_mpi_test(mpi.lacking_device 1 cpu mpi_tests ${arguments} : -n 1 ${lacking} ${arguments})
set_tests_properties(mpi.lacking_device PROPERTIES LABELS mpi)
