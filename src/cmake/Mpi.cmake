# The target fusevec::mpi, where there is an MPI. It has only headers, so the installed package runs this file
# too, and takes the MPI of whoever uses it.
if(NOT TARGET fusevec::mpi)
  set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "Leave out the C++ bindings that MPI 3 removed")
  find_package(MPI QUIET COMPONENTS CXX)
  if(MPI_CXX_FOUND)
    add_library(fusevec::mpi INTERFACE IMPORTED GLOBAL)
    target_link_libraries(fusevec::mpi INTERFACE fusevec::fusevec MPI::MPI_CXX)
  endif()
endif()
