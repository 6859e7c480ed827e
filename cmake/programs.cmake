# Settings for the project's own programs. None of them reach users of the library.
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(NOT DEFINED CMAKE_CXX_STANDARD)
  set(CMAKE_CXX_STANDARD 23)
endif()
# A build with no configuration and no optimization flag gets the plain -O2 that the library is tuned for.
if(NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
  add_compile_options($<$<CONFIG:>:-O2>)
endif()
set_target_properties(ganglion::ganglion PROPERTIES SYSTEM OFF)  # Our own programs report the headers' warnings.
option(GANGLION_WERROR "Treat warnings in the project's own programs as errors" OFF)
option(GANGLION_HEADER_ONLY "Build the project's own programs without ganglion::compiled" ${GANGLION_BENCHMARKS})

function(ganglion_add_program target)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE $<IF:$<BOOL:${GANGLION_HEADER_ONLY}>,ganglion::ganglion,ganglion::compiled>)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wconversion -Wshadow)
  # Catch2's macros use __COUNTER__, which Clang reports under -Wpedantic.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-c2y-extensions>)
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${GANGLION_WERROR})
endfunction()

# For a test program, whose own code takes longer to optimize than to run. The kernels that it calls keep -O2
# in ganglion::compiled.
function(ganglion_reduce_optimization target)
  if(NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O" AND NOT GANGLION_HEADER_ONLY)
    target_compile_options(${target} PRIVATE $<$<CONFIG:>:-Og>)
  endif()
endfunction()

# Adds a target that builds every program that this directory has defined so far.
function(ganglion_gather_targets name)
  get_directory_property(programs BUILDSYSTEM_TARGETS)
  add_custom_target(${name})
  add_dependencies(${name} ${programs})
endfunction()

# Both are optional. The programs use threads and ranks where they are found.
find_package(OpenMP QUIET)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
