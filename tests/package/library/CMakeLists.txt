# Stands for a header-only library's source tree: a real target with an alias, which is in no export set.
cmake_minimum_required(VERSION 4.4)
project(library NONE)
add_library(${NAME} INTERFACE)
add_library(${ALIAS} ALIAS ${NAME})
target_include_directories(${NAME} INTERFACE ${HEADERS})
