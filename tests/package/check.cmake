# Builds other people's projects against ganglion, outside the checkout. CASE names a function below.
cmake_minimum_required(VERSION 4.4)

set(temporary_directory /tmp)
if(DEFINED ENV{TMPDIR})
  set(temporary_directory $ENV{TMPDIR})
endif()
string(RANDOM suffix)
set(work ${temporary_directory}/ganglion-${suffix})
file(COPY ${CMAKE_CURRENT_LIST_DIR}/ DESTINATION ${work})
set(ENV{CXX} ${COMPILER})
set(library_only -DGANGLION_TESTS=OFF -DGANGLION_EXAMPLES=OFF)

function(run)
  execute_process(COMMAND ${ARGN} OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Fails unless the command fails with exactly one error, which matches `pattern`.
function(expect_error pattern)
  execute_process(COMMAND ${ARGN} RESULT_VARIABLE status OUTPUT_QUIET ERROR_VARIABLE errors)
  string(REGEX REPLACE "[ \n]+" " " errors "${errors}")
  string(REGEX MATCHALL "CMake Error|error:" error_marks "${errors}")
  list(LENGTH error_marks error_count)
  if(NOT status OR NOT errors MATCHES "${pattern}" OR NOT error_count EQUAL 1)
    message(FATAL_ERROR "Expected one error that matches \"${pattern}\" from ${ARGN}, got: ${errors}")
  endif()
endfunction()

# Sets `command` to one that configures a project in ${work}/${name}-build.
macro(make_configure_command name source)
  set(command ${CMAKE_COMMAND} -S ${source} -B ${work}/${name}-build -DSOURCE=${SOURCE} -DCMAKE_INSTALL_PREFIX=${work}/${name}
              -DCMAKE_PREFIX_PATH=${work}/installed -Wno-unused-cli)
endmacro()

function(configure name source)
  make_configure_command(${name} ${source})
  run(${command} ${ARGN})
endfunction()

function(build_and_run name)
  run(${CMAKE_COMMAND} --build ${work}/${name}-build --target user)
  run(${work}/${name}-build/user)
endfunction()

function(install_ganglion)
  configure(installed ${SOURCE} ${library_only} ${ARGN})
  run(${CMAKE_COMMAND} --install ${work}/installed-build)
endfunction()

# A repository of the current files, so that the test needs no commit.
function(create_repository)
  file(COPY ${SOURCE}/CMakeLists.txt ${SOURCE}/cmake ${SOURCE}/include DESTINATION ${work}/repository)
  set(git git -C ${work}/repository -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false)
  run(${git} init -q -b main)
  run(${git} add .)
  run(${git} commit -q -m test)
endfunction()

set(optional_packages FastFloat utf8proc nlohmann_json protozero)
list(TRANSFORM optional_packages REPLACE ".+" "-DCMAKE_DISABLE_FIND_PACKAGE_\\0=ON" OUTPUT_VARIABLE hide_optional_packages)

# The README's program needs nothing but Eigen.
function(build_readme_program origin)
  file(READ ${SOURCE}/README.md readme)
  string(REGEX MATCH "```cpp\n([^`]*)```" block "${readme}")
  file(WRITE ${work}/user/readme.cpp "${CMAKE_MATCH_1}")
  configure(user ${work}/user -DORIGIN=${origin} -DMAIN=readme.cpp -DREPOSITORY=file://${work}/repository ${hide_optional_packages})
  build_and_run(user)
endfunction()

function(check_installed)
  install_ganglion()
  build_readme_program(package)
endfunction()

function(check_git)
  create_repository()
  build_readme_program(git)
endfunction()

function(check_components)
  install_ganglion()
  foreach(origin package subdirectory)
    make_configure_command(${origin} ${work}/user)
    list(APPEND command -DORIGIN=${origin} -DMAIN=components.cpp)
    expect_error("no component \"tables\"" ${command} -DCOMPONENTS=tables)
    expect_error("component onnx needs protozero .* install libprotozero-dev" ${command} -DCOMPONENTS=onnx ${hide_optional_packages})
    expect_error("component table needs utf8proc .* install libutf8proc-dev" ${command} -DCOMPONENTS=table
                 -DCMAKE_DISABLE_FIND_PACKAGE_FastFloat=OFF)
    execute_process(COMMAND ${command} "-DCOMPONENTS=table;model_file;onnx" -U CMAKE_DISABLE_* OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
  build_and_run(package)
endfunction()

function(check_parent)
  file(COPY ${JSON_HEADERS}/nlohmann DESTINATION ${work}/json/include)
  set(options -DEIGEN_HEADERS=${EIGEN_HEADERS} -DJSON_HEADERS=${work}/json/include -DCMAKE_DISABLE_FIND_PACKAGE_Eigen3=ON
              ${hide_optional_packages} -DGANGLION_FETCH=ON -DFETCHCONTENT_SOURCE_DIR_GANGLION_NLOHMANN_JSON=${work}/json)
  foreach(order before after)
    configure(${order} ${work}/parent ${options} -DJSON=${order})
    run(${CMAKE_COMMAND} --install ${work}/${order}-build)
    file(GLOB_RECURSE files RELATIVE ${work}/${order} ${work}/${order}/*)
    if(NOT files STREQUAL "share/cmake/parent/parentConfig.cmake")
      message(FATAL_ERROR "Expected the parent's own file alone, got ${files}")
    endif()
  endforeach()
  build_and_run(before)

  configure(installed ${work}/parent ${options} -DJSON=after -DGANGLION_INSTALL=ON)
  run(${CMAKE_COMMAND} --install ${work}/installed-build)
  configure(consumer ${work}/consumer ${hide_optional_packages})
  build_and_run(consumer)
endfunction()

function(check_fetched_eigen)
  file(COPY ${EIGEN_HEADERS}/Eigen DESTINATION ${work}/eigen)
  install_ganglion(-DCMAKE_DISABLE_FIND_PACKAGE_Eigen3=ON -DFETCHCONTENT_SOURCE_DIR_GANGLION_EIGEN3=${work}/eigen)
  file(REMOVE_RECURSE ${work}/eigen ${work}/installed-build)
  configure(user ${work}/user -DORIGIN=package -DMAIN=random.cpp -DCMAKE_DISABLE_FIND_PACKAGE_Eigen3=ON)
  build_and_run(user)
endfunction()

function(check_old_tools)
  install_ganglion()
  file(WRITE ${work}/old_compiler.cmake "set(CMAKE_CXX_COMPILER_VERSION 12.2.0)")
  foreach(origin package subdirectory)
    make_configure_command(${origin} ${work}/user)
    list(APPEND command -DORIGIN=${origin} -DMAIN=random.cpp -DCMAKE_PROJECT_INCLUDE=${work}/old_compiler.cmake)
    expect_error("requires GCC 16 or Clang 22.* 12.2.0" ${command})
    run(${command} --fresh -DCMAKE_SYSTEM_NAME=${CMAKE_HOST_SYSTEM_NAME})  # As a cross compiler, it is accepted.
  endforeach()
  expect_error("requires C\\+\\+23" ${COMPILER} -std=c++20 -fsyntax-only -I${SOURCE}/include -I${EIGEN_HEADERS}
               ${SOURCE}/include/ganglion/compiled/float.cpp)
endfunction()

function(check_debug_flags)
  configure(debug ${SOURCE} -G "Ninja Multi-Config" -DCMAKE_CONFIGURATION_TYPES=Debug -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DGANGLION_TESTS=OFF)
  file(READ ${work}/debug-build/compile_commands.json commands)
  if(commands MATCHES " -O2" OR NOT commands MATCHES "xor.cpp")
    message(FATAL_ERROR "Expected the examples' Debug commands without -O2, got ${commands}")
  endif()
endfunction()

cmake_language(CALL check_${CASE})
file(REMOVE_RECURSE ${work})
