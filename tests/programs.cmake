# The tests that are whole programs: the docs' examples, exported C, other people's projects, and ranks under mpirun.
if(Python3_FOUND)
  file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
  add_custom_command(OUTPUT docs.cpp DEPENDS docs/extract.py ${pages}
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/docs/extract.py docs.cpp ${pages})
  ganglion_add_program(test_docs docs.cpp)
  # It uses every model and runs little, and its blocks leave results unused.
  target_compile_options(test_docs PRIVATE -O0 -w)
  target_link_libraries(test_docs PRIVATE ganglion::table ganglion::model_file ganglion::onnx)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/docs)
  add_test(NAME docs COMMAND test_docs WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/docs)
endif()

# Compiles the exported C and compares its outputs with those of the library.
find_program(GANGLION_CC NAMES cc gcc clang)
if(Python3_FOUND AND GANGLION_CC)
  ganglion_add_program(exchange export/exchange.cpp)
  ganglion_reduce_optimization(exchange)
  target_link_libraries(exchange PRIVATE ganglion::table ganglion::onnx)
  add_test(NAME export.c COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/export/check.py
                                 $<TARGET_FILE:exchange> --cc ${GANGLION_CC})
endif()

if(Python3_FOUND AND GANGLION_EXAMPLES)
  add_test(NAME programs COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/programs/check.py
                                 $<TARGET_FILE:fit> $<TARGET_FILE:map>)
endif()

# These projects use the system's libraries, and cannot see those that this build has fetched.
get_property(fetched_libraries GLOBAL PROPERTY GANGLION_FETCHED_LIBRARIES)
get_property(fetched_utf8proc GLOBAL PROPERTY GANGLION_FETCHED_UTF8PROC)
find_path(GANGLION_EIGEN_HEADERS Eigen/Core PATH_SUFFIXES eigen3)
find_path(GANGLION_JSON_HEADERS nlohmann/json.hpp)
find_program(GANGLION_NINJA ninja)
if(NOT fetched_libraries AND NOT fetched_utf8proc AND GANGLION_EIGEN_HEADERS AND GANGLION_JSON_HEADERS)
  set(cases installed git components parent fetched_eigen old_tools)
  if(GANGLION_NINJA)
    list(APPEND cases debug_flags)
  endif()
  foreach(case IN LISTS cases)
    add_test(NAME package.${case} COMMAND ${CMAKE_COMMAND} -DCASE=${case} -DSOURCE=${PROJECT_SOURCE_DIR}
      -DCOMPILER=${CMAKE_CXX_COMPILER} -DEIGEN_HEADERS=${GANGLION_EIGEN_HEADERS} -DJSON_HEADERS=${GANGLION_JSON_HEADERS}
      -P ${CMAKE_CURRENT_SOURCE_DIR}/package/check.cmake)
  endforeach()
endif()

if(MPI_CXX_FOUND)
  ganglion_add_program(test_mpi mpi/agreement.cpp)
  target_link_libraries(test_mpi PRIVATE MPI::MPI_CXX)
  set(rank ${MPIEXEC_NUMPROC_FLAG} 1 ${CMAKE_COMMAND} -E env)
  add_test(NAME mpi.mixed COMMAND ${MPIEXEC_EXECUTABLE} ${rank} $<TARGET_FILE:test_mpi> : ${rank} GANGLION_ISA=baseline $<TARGET_FILE:test_mpi>)
  add_test(NAME mpi.3 COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 $<TARGET_FILE:test_mpi>)
  # Open MPI otherwise refuses more ranks than cores, and the root user of a container.
  set_tests_properties(mpi.mixed mpi.3 PROPERTIES TIMEOUT 120 ENVIRONMENT
    "OMPI_MCA_rmaps_base_oversubscribe=1;PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe;OMPI_ALLOW_RUN_AS_ROOT=1;OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1;OMPI_MCA_btl=self,vader")
endif()
