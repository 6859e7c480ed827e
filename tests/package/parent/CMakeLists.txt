# A project that supplies its own Eigen, fetches its own nlohmann/json before or after it adds ganglion, and exports a
# library that links ganglion's targets.
cmake_minimum_required(VERSION 4.4)
project(parent CXX)
include(FetchContent)

function(fetch_library NAME ALIAS HEADERS)
  FetchContent_Declare(${NAME} SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR}/../library)
  FetchContent_MakeAvailable(${NAME})
  if(NOT TARGET ${NAME})
    message(FATAL_ERROR "ganglion's declaration of ${NAME} has replaced the parent's")
  endif()
endfunction()

fetch_library(eigen Eigen3::Eigen ${EIGEN_HEADERS})
if(JSON STREQUAL "before")
  fetch_library(nlohmann_json nlohmann_json::nlohmann_json ${JSON_HEADERS})
endif()
set(GANGLION_COMPONENTS model_file)
add_subdirectory(${SOURCE} ganglion)
if(JSON STREQUAL "after")
  fetch_library(nlohmann_json nlohmann_json::nlohmann_json ${JSON_HEADERS})
endif()

add_library(parent INTERFACE)
target_link_libraries(parent INTERFACE ganglion::ganglion ganglion::model_file)
install(TARGETS parent EXPORT parent)
install(EXPORT parent NAMESPACE parent:: FILE parentConfig.cmake DESTINATION share/cmake/parent)

add_executable(user EXCLUDE_FROM_ALL ../user/random.cpp)
target_link_libraries(user PRIVATE parent)
