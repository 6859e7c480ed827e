# Defines ganglion::ganglion and the optional components, for the source tree and the installed package alike.
# They are imported targets, so they belong to no export set, and a parent project can export a library that links them.

# Sets `ganglion_error` if the compiler is too old. Cross compilers lag behind, and need only C++23.
function(ganglion_check_compiler)
  set(min_version_GNU 16)
  set(min_version_Clang 22)
  set(min_version "${min_version_${CMAKE_CXX_COMPILER_ID}}")
  if(CMAKE_CROSSCOMPILING AND NOT "cxx_std_23" IN_LIST CMAKE_CXX_COMPILE_FEATURES)
    set(requirement "a cross compiler for C++23")
  elseif(NOT CMAKE_CROSSCOMPILING AND (NOT min_version OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS min_version))
    set(requirement "GCC 16 or Clang 22, or a later version")
  else()
    return()
  endif()
  string(CONCAT ganglion_error "ganglion requires ${requirement}, but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_ID} "
                "${CMAKE_CXX_COMPILER_VERSION}. Set CXX to another compiler, and configure a new build directory.")
  return(PROPAGATE ganglion_error)
endfunction()

# Sets `library` to what provides a header-only library, or to nothing. In order of preference, that is the parent
# project's target, the system's package, the system's headers, a copy installed with ganglion, or a download.
function(ganglion_find_library package target header include_directory)
  if(NOT TARGET ${target})
    # No version is given, since Eigen's own check rejects either 3.4 or 5 for any range.
    find_package(${package} QUIET NO_MODULE)
  endif()
  if(TARGET ${target})
    set(library ${target})
    return(PROPAGATE library)
  endif()

  if(NOT CMAKE_DISABLE_FIND_PACKAGE_${package})
    find_path(${package}_INCLUDE_DIR ${header})
    set(directory "${${package}_INCLUDE_DIR}")
  else()
    set(directory "")
  endif()
  if(NOT directory AND EXISTS "${include_directory}/ganglion/third_party/${package}/${header}")
    set(directory "${include_directory}/ganglion/third_party/${package}")
  elseif(NOT directory AND GANGLION_FETCH AND COMMAND ganglion_fetch_headers)
    ganglion_fetch_headers(${package})
    set_property(GLOBAL APPEND PROPERTY GANGLION_FETCHED_LIBRARIES ${package} ${header} "${directory}")
  endif()
  set(library "")
  if(directory)
    # The name is ours, so that the parent project can still define the library's own target.
    set(library ganglion::${package})
    add_library(${library} INTERFACE IMPORTED)
    target_include_directories(${library} INTERFACE "${directory}")
  endif()
  return(PROPAGATE library)
endfunction()

# Defines ganglion::compiled, which is built, with the user's own flags, only if something links it.
function(ganglion_add_compiled_library include_directory)
  if(NOT TARGET ganglion_compiled)
    add_library(ganglion_compiled STATIC EXCLUDE_FROM_ALL "${include_directory}/ganglion/compiled/float.cpp"
                "${include_directory}/ganglion/compiled/double.cpp")
    target_link_libraries(ganglion_compiled PUBLIC ganglion::ganglion $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
    set_target_properties(ganglion_compiled PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_SCAN_FOR_MODULES OFF)
    if(NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
      target_compile_options(ganglion_compiled PRIVATE $<$<CONFIG:>:-O2>)
    endif()
  endif()
  add_library(ganglion::compiled INTERFACE IMPORTED ${ARGN})
  target_link_libraries(ganglion::compiled INTERFACE ganglion::ganglion ganglion_compiled)
  target_compile_definitions(ganglion::compiled INTERFACE GANGLION_COMPILED)
endfunction()

# Defines ganglion::<component>, or sets `ganglion_error`. The component "ganglion" is the library itself.
# Further arguments go to add_library().
function(ganglion_add_component component include_directory)
  set(dependency_ganglion Eigen3 Eigen3::Eigen Eigen/Core libeigen3-dev)
  set(dependency_table FastFloat FastFloat::fast_float fast_float/fast_float.h libfast-float-dev)
  set(dependency_model_file nlohmann_json nlohmann_json::nlohmann_json nlohmann/json.hpp nlohmann-json3-dev)
  set(dependency_onnx protozero protozero::protozero protozero/pbf_reader.hpp libprotozero-dev)

  set(ganglion_error "")
  ganglion_check_compiler()
  if(NOT DEFINED dependency_${component} AND NOT TARGET ganglion::${component})
    set(ganglion_error "ganglion has no component \"${component}\": there are table, model_file and onnx.")
  endif()
  if(ganglion_error OR TARGET ganglion::${component})
    return(PROPAGATE ganglion_error)
  endif()

  list(POP_FRONT dependency_${component} package target header debian_package)
  ganglion_find_library(${package} ${target} ${header} "${include_directory}")
  if(NOT library)
    string(CONCAT ganglion_error "ganglion's component ${component} needs ${package} (<${header}>), which is missing. "
                  "On Debian and Ubuntu, install ${debian_package}. A build from source downloads it with -DGANGLION_FETCH=ON.")
    return(PROPAGATE ganglion_error)
  endif()

  add_library(ganglion::${component} INTERFACE IMPORTED ${ARGN})
  if(component STREQUAL "ganglion")
    target_include_directories(ganglion::ganglion INTERFACE "${include_directory}")
    target_compile_features(ganglion::ganglion INTERFACE cxx_std_23)
  else()
    target_link_libraries(ganglion::${component} INTERFACE ganglion::ganglion)
  endif()
  target_link_libraries(ganglion::${component} INTERFACE ${library})
  if(component STREQUAL "ganglion")
    ganglion_add_compiled_library("${include_directory}" ${ARGN})
  endif()
  return(PROPAGATE ganglion_error)
endfunction()
