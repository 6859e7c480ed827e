# Each NAME.cpp is a program. The target run_examples runs them all and gathers their output on one page.
ganglion_require_zlib()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set(names)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  list(APPEND names ${name})
  ganglion_add_program(${name} ${source})
  file(STRINGS ${source} reads_fashion_mnist REGEX "support/fashion_mnist.hpp")
  if(reads_fashion_mnist)
    target_link_libraries(${name} PRIVATE ZLIB::ZLIB)
  endif()
endforeach()

ganglion_require_cli11()
foreach(name fit map)
  if(TARGET ${name})
    target_link_libraries(${name} PRIVATE CLI11::CLI11 ganglion::table ganglion::model_file ganglion::onnx)
    target_compile_definitions(${name} PRIVATE SAMPLE_TABLE="${CMAKE_CURRENT_SOURCE_DIR}/data/wine.csv")
  endif()
endforeach()

# The textbook's cases in its order, then the rest by name, and fashion_mnist last.
set(order neuron perceptron_or xor example_4_1 example_4_2 example_4_3 ${names})
list(REMOVE_DUPLICATES order)
list(REMOVE_ITEM order fashion_mnist)
set(programs)
foreach(name ${order} fashion_mnist)
  if(TARGET ${name})
    list(APPEND programs $<TARGET_FILE:${name}>)
  endif()
endforeach()

ganglion_add_program(example_runner support/runner.cpp)
ganglion_gather_targets(examples)
set(output ${CMAKE_CURRENT_BINARY_DIR}/output)
add_custom_target(run_examples
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${output}
  COMMAND example_runner ${CMAKE_CURRENT_SOURCE_DIR} ${output} ${programs}
  USES_TERMINAL VERBATIM)

if(MPI_CXX_FOUND)
  ganglion_add_program(mpi_training mpi/training.cpp)
  target_link_libraries(mpi_training PRIVATE MPI::MPI_CXX)
  add_dependencies(examples mpi_training)
endif()
