# hostrpc_enable(<target> [LANGUAGE CUDA|HIP|OpenMP] [ARCHITECTURES <arch>...]
#                [SOURCES <file>...] [CONTRACTS <file or name>...] [OPTIONS <option>...])
#
# Has libhostrpc's drivers compile the target's kernels and link it. See docs/installing.md.
#
# CMake has one compiler a language, so the drivers come in as the target's launchers. CMake still
# writes the command lines, with all that the target uses, and tracks the headers.

include_guard(GLOBAL)
cmake_policy(VERSION 3.25)
include("${CMAKE_CURRENT_LIST_DIR}/HostrpcLaunchers.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/HostrpcSources.cmake")

# Tells hostrpc_enable where libhostrpc is, and which of compiler, cuda, hip and openmp it has.
function(_hostrpc_use prefix toolkit parts)
  set_property(GLOBAL PROPERTY HOSTRPC_PREFIX "${prefix}")
  set_property(GLOBAL PROPERTY HOSTRPC_TOOLKIT "${toolkit}")
  set_property(GLOBAL PROPERTY HOSTRPC_PARTS "${parts}")
endfunction()

function(_hostrpc_require target part)
  get_property(parts GLOBAL PROPERTY HOSTRPC_PARTS)
  get_property(prefix GLOBAL PROPERTY HOSTRPC_PREFIX)
  string(TOLOWER ${part} name)
  string(TOUPPER ${part} option)
  if(NOT name IN_LIST parts)
    message(FATAL_ERROR "hostrpc_enable(${target}): the libhostrpc in ${prefix} has no ${part} "
                        "part. Install one that was built with HOSTRPC_WITH_${option}=ON.")
  endif()
endfunction()

function(hostrpc_enable target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" LANGUAGE "ARCHITECTURES;SOURCES;CONTRACTS;OPTIONS")
  set(me "hostrpc_enable(${target})")
  if(NOT TARGET ${target})
    message(FATAL_ERROR "${me}: there is no such target.")
  endif()
  get_target_property(type ${target} TYPE)
  get_target_property(is_imported ${target} IMPORTED)
  get_property(enabled GLOBAL PROPERTY HOSTRPC_ENABLED_TARGETS)
  if(is_imported OR NOT type MATCHES "^(EXECUTABLE|(STATIC|SHARED|MODULE|OBJECT)_LIBRARY)$")
    message(FATAL_ERROR "${me}: this project does not compile that target.")
  elseif(target IN_LIST enabled)
    message(FATAL_ERROR "${me}: it has been called for this target already.")
  elseif(DEFINED given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${me}: unknown argument '${given_UNPARSED_ARGUMENTS}'.")
  elseif(DEFINED given_LANGUAGE AND NOT given_LANGUAGE MATCHES "^(CUDA|HIP|OpenMP)$")
    message(FATAL_ERROR "${me}: LANGUAGE is CUDA, HIP or OpenMP, not '${given_LANGUAGE}'.")
  elseif(NOT CMAKE_GENERATOR MATCHES "Ninja|Makefiles")
    message(FATAL_ERROR "${me}: it needs a Ninja or Makefile generator.")
  endif()
  _hostrpc_require(${target} compiler)

  if(NOT DEFINED given_ARCHITECTURES)
    set(given_ARCHITECTURES ${HOSTRPC_ARCHITECTURES})
  endif()
  get_property(prefix GLOBAL PROPERTY HOSTRPC_PREFIX)
  foreach(list SOURCES CONTRACTS)
    set(files "")
    foreach(file IN LISTS given_${list})
      cmake_path(ABSOLUTE_PATH file NORMALIZE OUTPUT_VARIABLE path)
      # A bare name is that of a shipped side file, unless the project has a file of that name.
      if(list STREQUAL "CONTRACTS" AND NOT file MATCHES "[./]"
         AND EXISTS "${prefix}/share/hostrpc/contracts/${file}.contracts"
         AND (NOT EXISTS "${path}" OR IS_DIRECTORY "${path}"))
        set(path "${prefix}/share/hostrpc/contracts/${file}.contracts")
      endif()
      list(APPEND files "${path}")
    endforeach()
    set(given_${list} "${files}")
  endforeach()
  foreach(name LANGUAGE ARCHITECTURES SOURCES CONTRACTS OPTIONS)
    set_property(TARGET ${target} PROPERTY _HOSTRPC_${name} "${given_${name}}")
  endforeach()

  # Not target_link_libraries, whose two signatures cannot be mixed.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES hostrpc::hostrpc)
  if(TARGET hostrpc-toolchain)
    add_dependencies(${target} hostrpc-toolchain)
  endif()

  # The rest waits until the project has said all there is to say about its targets.
  if(NOT enabled)
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _hostrpc_finish)
  endif()
  set_property(GLOBAL APPEND PROPERTY HOSTRPC_ENABLED_TARGETS ${target})
endfunction()

# What CMake's own properties say, for a project that used to build these kernels itself.
function(_hostrpc_native_architectures target language result)
  get_property(archs TARGET ${target} PROPERTY ${language}_ARCHITECTURES)
  list(TRANSFORM archs REPLACE "-(real|virtual)$" "")
  list(TRANSFORM archs PREPEND sm_ REGEX "^[0-9]")
  list(FILTER archs INCLUDE REGEX "^(sm_|gfx|native)")
  set(${result} "${archs}" PARENT_SCOPE)
endfunction()

# The drivers' options for `target`, both when compiling and when linking.
function(_hostrpc_driver_options target language result)
  foreach(name ARCHITECTURES CONTRACTS OPTIONS)
    get_property(${name} TARGET ${target} PROPERTY _HOSTRPC_${name})
  endforeach()
  if(NOT ARCHITECTURES)
    _hostrpc_native_architectures(${target} "${language}" ARCHITECTURES)
  endif()
  if(language STREQUAL "OpenMP" AND NOT ARCHITECTURES)
    set(ARCHITECTURES cpu)
  endif()
  list(TRANSFORM ARCHITECTURES PREPEND --offload-arch=)
  list(TRANSFORM CONTRACTS PREPEND --hostrpc-contracts=)
  get_property(toolkit GLOBAL PROPERTY HOSTRPC_TOOLKIT)
  set(options "--cuda-path=${toolkit}" ${ARCHITECTURES} ${CONTRACTS} ${OPTIONS})
  if(language STREQUAL "OpenMP")
    list(APPEND options -fopenmp)
  endif()
  set(${result} "${options}" PARENT_SCOPE)
endfunction()

function(_hostrpc_finish)
  get_property(enabled GLOBAL PROPERTY HOSTRPC_ENABLED_TARGETS)
  get_property(toolkit GLOBAL PROPERTY HOSTRPC_TOOLKIT)
  foreach(target IN LISTS enabled)
    _hostrpc_find_kernel_files(${target} files language)
    _hostrpc_driver_options(${target} "${language}" options)
    set_property(TARGET ${target} PROPERTY _HOSTRPC_DRIVER_OPTIONS "${options}")
    if(files)
      _hostrpc_require(${target} ${language})
      _hostrpc_replace_kernel_files(${target} "${files}" ${language} "${options}")
      _hostrpc_set_launchers(${target} compile COMPILER_LAUNCHER)
    endif()
    if(language STREQUAL "CUDA")
      # The target's host files see the toolkit's headers, as they would under a driver.
      target_compile_options(${target} PRIVATE
                             "$<$<COMPILE_LANGUAGE:C,CXX>:-idirafter${toolkit}/include>")
    endif()
    _hostrpc_turn_off_lto(${target})
  endforeach()
  _hostrpc_link_with_drivers("${CMAKE_SOURCE_DIR}")
endfunction()
