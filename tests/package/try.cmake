# Run as a script: gets fusevec in one WAY (install, archive or fetch), then builds and runs the consumer with
# COMPILER in a temporary folder. With MPIRUN it also runs a program on two ranks, and without it MPI is hidden.
# The folder stays if a step fails.
cmake_minimum_required(VERSION 3.22)

execute_process(COMMAND mktemp -d -t fusevec-package.XXXXXX OUTPUT_VARIABLE work
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${work} COMMAND_ECHO STDOUT COMMAND_ERROR_IS_FATAL ANY)
endfunction()

if(WAY STREQUAL install)
  # A prefix must still work after it has moved.
  run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${work}/first)
  file(RENAME ${work}/first ${work}/prefix)
  set(options -DCMAKE_PREFIX_PATH=${work}/prefix)
elseif(WAY STREQUAL archive)
  get_filename_component(tools ${CMAKE_COMMAND} DIRECTORY)
  run(${tools}/cpack --config ${BUILD}/CPackConfig.cmake -B ${work}/packed)
  file(GLOB archive ${work}/packed/fusevec-*.tar.gz)
  file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${work}/unpacked)
  file(GLOB prefix ${work}/unpacked/*)
  set(options -DCMAKE_PREFIX_PATH=${prefix})
else()
  # A repository of the working tree, so that the test sees changes that are not committed yet.
  file(COPY ${SOURCE}/CMakeLists.txt ${SOURCE}/include ${SOURCE}/src ${SOURCE}/tests ${SOURCE}/examples
       DESTINATION ${work}/origin)
  run(${GIT} -C origin init --quiet --initial-branch=main)
  run(${GIT} -C origin add .)
  run(${GIT} -C origin -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false
      commit --quiet --message=Snapshot)
  set(options -DFUSEVEC_URL=file://${work}/origin -DFUSEVEC_CUDA=OFF -DCMAKE_CXX_FLAGS=-O0
              -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON -DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON)
endif()

if(MPIRUN)
  list(APPEND options -DWITH_MPI=ON)
else()
  list(APPEND options -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON)
endif()

file(COPY ${CMAKE_CURRENT_LIST_DIR}/consumer DESTINATION ${work})
run(${CMAKE_COMMAND} -S consumer -B build -G ${GENERATOR} -DCMAKE_CXX_COMPILER=${COMPILER} ${options})
run(${CMAKE_COMMAND} --build build --parallel 2)

# The program runs with no sources, no cached kernels and no help for the loader.
file(REMOVE_RECURSE ${work}/origin ${work}/build/_deps/fusevec-src)
execute_process(
  COMMAND ${CMAKE_COMMAND} -E env --unset=LD_LIBRARY_PATH --unset=FUSEVEC_DEVICE FUSEVEC_CACHE_DIR=${work}/cache
          ${work}/build/consumer
  WORKING_DIRECTORY ${work} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
set(expected "[1010, 1940, 3120] 7 ShapeError")
if(NOT output STREQUAL expected)
  message(FATAL_ERROR "The consumer in ${work} printed '${output}' instead of '${expected}'")
endif()
if(MPIRUN)
  run(${CMAKE_COMMAND} -E env --unset=LD_LIBRARY_PATH FUSEVEC_CACHE_DIR=${work}/cache ${MPIRUN} -n 2 build/team)
endif()
file(REMOVE_RECURSE ${work})
