cmake_minimum_required(VERSION 3.21)
project(ganglion VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Small neural networks that learn and run inside a C++ program")

option(GANGLION_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(GANGLION_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(GANGLION_BENCHMARKS "Build the benchmarks" OFF)
option(GANGLION_FETCH "Download missing dependencies at pinned versions" ${PROJECT_IS_TOP_LEVEL})
set(GANGLION_COMPONENTS "" CACHE STRING "Optional parts to provide, from: table;model_file;onnx")

include(GNUInstallDirs)
include(cmake/dependencies.cmake)

ganglion_need_eigen()
add_library(ganglion INTERFACE)
add_library(ganglion::ganglion ALIAS ganglion)
target_include_directories(ganglion INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(ganglion INTERFACE cxx_std_17)
target_link_libraries(ganglion INTERFACE Eigen3::Eigen)

include(cmake/install.cmake)

if(GANGLION_TESTS OR GANGLION_EXAMPLES OR GANGLION_BENCHMARKS)
  ganglion_need_components(table model_file onnx)
endif()
ganglion_need_components(${GANGLION_COMPONENTS})

if(GANGLION_TESTS OR GANGLION_EXAMPLES OR GANGLION_BENCHMARKS)
  include(cmake/programs.cmake)
  enable_testing()
endif()
if(GANGLION_TESTS)
  add_subdirectory(tests)
endif()
if(GANGLION_EXAMPLES)
  add_subdirectory(examples)
endif()
if(GANGLION_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
