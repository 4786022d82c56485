# s2s_rewrite(<target> [PASSES <pass>...] [OPTIONS <argument>...])
#
# The target compiles rewritten copies of its sources, and the shims that they call.
# Two helpers come before it:
#
#   <target>_s2s_inputs    generates those of its sources that are generated
#   <target>_s2s           runs `s2s cmake-step`, which writes the copies and the shims
#
# The sources are swapped at the end of the top directory, when all that is to be said about the
# target has been said. Flags are not worked out here: s2s reads them from compile_commands.json.

include_guard(GLOBAL)
cmake_policy(VERSION 3.20...3.25)

include("${CMAKE_CURRENT_LIST_DIR}/s2sTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/s2sSources.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/s2sRuntime.cmake")

function(s2s_rewrite target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PASSES;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "s2s_rewrite: expected PASSES or OPTIONS, not '${arg_UNPARSED_ARGUMENTS}'")
  endif()
  _s2s_require_rewritable("${target}")
  _s2s_unaliased(target "${target}")

  list(TRANSFORM arg_PASSES PREPEND "--passes=")
  get_property(binary_dir TARGET ${target} PROPERTY BINARY_DIR)
  set_target_properties(${target} PROPERTIES
    S2S_ARGUMENTS "${arg_PASSES};${arg_OPTIONS}"
    S2S_CALLER "${CMAKE_CURRENT_SOURCE_DIR}"
    S2S_EXECUTABLE "${S2S_EXECUTABLE}"
    S2S_FOLDER "${binary_dir}/${target}.s2s")

  # Made here, since rules for generated files belong to a directory.
  add_custom_target(${target}_s2s_inputs DEPENDS "$<TARGET_PROPERTY:${target},S2S_GENERATED>")

  get_property(earlier GLOBAL PROPERTY S2S_TARGETS)
  if(NOT earlier)
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _s2s_finish_last)
  endif()
  set_property(GLOBAL APPEND PROPERTY S2S_TARGETS ${target})
endfunction()

function(_s2s_require_rewritable target)
  if(NOT CMAKE_GENERATOR MATCHES "Makefiles|Ninja")
    message(FATAL_ERROR "s2s_rewrite needs a Ninja or Makefile generator, not ${CMAKE_GENERATOR}")
  elseif(NOT TARGET "${target}")
    message(FATAL_ERROR "s2s_rewrite: there is no target '${target}'")
  endif()
  get_property(type TARGET ${target} PROPERTY TYPE)
  get_property(imported TARGET ${target} PROPERTY IMPORTED)
  get_property(folder TARGET ${target} PROPERTY S2S_FOLDER)
  if(imported OR type MATCHES "INTERFACE|UTILITY")
    message(FATAL_ERROR "s2s_rewrite: '${target}' compiles nothing in this project")
  elseif(folder)
    message(FATAL_ERROR "s2s_rewrite: called twice for '${target}'")
  endif()
endfunction()

# The project may have deferred calls of its own, which set flags on the originals.
function(_s2s_finish_last)
  cmake_language(DEFER CALL _s2s_finish)
endfunction()

# Each loop needs the one before it to be done for all targets.
function(_s2s_finish)
  get_property(targets GLOBAL PROPERTY S2S_TARGETS)
  _s2s_targets_of_type(all "${CMAKE_BINARY_DIR}" "EXECUTABLE|SHARED|MODULE|STATIC|OBJECT")
  foreach(target IN LISTS all)
    _s2s_drop_old_copies(${target})
  endforeach()
  if(CMAKE_GENERATOR MATCHES "Makefiles") # Ninja lets no two targets write one file
    _s2s_find_shared_modules("${all}")
  endif()
  foreach(target IN LISTS targets)
    _s2s_swap_sources(${target})
  endforeach()
  _s2s_find_rivals("${targets}")
  foreach(target IN LISTS targets)
    _s2s_add_step(${target})
  endforeach()
  foreach(target IN LISTS targets)
    add_dependencies(${target} ${target}_s2s)
    _s2s_add_runtime(${target})
  endforeach()
endfunction()

# The sources that a target compiles into the same module folder as another target does.
function(_s2s_find_shared_modules targets)
  foreach(target IN LISTS targets)
    _s2s_variable(has_fortran ${target} CMAKE_Fortran_COMPILER_LOADED)
    if(NOT has_fortran)
      continue()
    endif()
    get_property(directory TARGET ${target} PROPERTY BINARY_DIR)
    get_property(modules TARGET ${target} PROPERTY Fortran_MODULE_DIRECTORY)
    get_filename_component(modules "${modules}" ABSOLUTE BASE_DIR "${directory}")
    _s2s_files_of(files ${target})
    foreach(file IN LISTS files)
      string(MD5 key "${modules};${file}")
      if(DEFINED first_${key})
        set_property(TARGET ${first_${key}} ${target} APPEND PROPERTY S2S_SHARED "${file}")
      else()
        set(first_${key} ${target})
      endif()
    endforeach()
  endforeach()
endfunction()

# A program may replace a library's routine with its own, so a library's step has to know the files
# that it is linked with. Generated ones are left out, since making them may need the library.
function(_s2s_find_rivals rewritten)
  _s2s_targets_of_type(programs "${CMAKE_BINARY_DIR}" "EXECUTABLE|SHARED|MODULE")
  foreach(program IN LISTS programs)
    _s2s_prerequisites(parts ${program})
    foreach(part IN LISTS parts)
      if(part IN_LIST rewritten)
        list(APPEND _s2s_beside_${part} ${program} ${parts})
      endif()
    endforeach()
  endforeach()
  foreach(target IN LISTS rewritten)
    list(REMOVE_DUPLICATES _s2s_beside_${target})
    foreach(other IN LISTS _s2s_beside_${target})
      if(NOT DEFINED _s2s_files_${other})
        _s2s_written_files(_s2s_files_${other} ${other})
      endif()
      set_property(TARGET ${target} APPEND PROPERTY S2S_RIVALS ${_s2s_files_${other}})
    endforeach()
  endforeach()
endfunction()

function(_s2s_add_step target)
  foreach(name IN ITEMS ARGUMENTS CALLER EXECUTABLE FOLDER ROOT ORIGINALS COPIES RIVALS SHARED)
    get_property(${name} TARGET ${target} PROPERTY S2S_${name})
  endforeach()
  _s2s_form(form ${target})
  _s2s_shims(shims ${target})
  _s2s_prerequisites(others ${target})
  _s2s_wait_for_generated_files(${target} "${others}")

  # For s2s/driver/cmake.py. It is written each time, since any flag may have changed.
  set(manifest "database\t${CMAKE_BINARY_DIR}/compile_commands.json\nform\t${form}\n")
  string(APPEND manifest "root\t${ROOT}\nproject\t${CMAKE_SOURCE_DIR}\n")
  string(APPEND manifest "generator\t${CMAKE_GENERATOR}\n")
  foreach(original copy IN ZIP_LISTS ORIGINALS COPIES)
    string(APPEND manifest "source\t${original}\t${copy}\n")
  endforeach()
  foreach(shim IN LISTS shims)
    string(APPEND manifest "shim\t${shim}\n")
  endforeach()
  foreach(rival IN LISTS RIVALS)
    string(APPEND manifest "rival\t${rival}\n")
  endforeach()
  foreach(file IN LISTS SHARED)
    string(APPEND manifest "shared\t${file}\n")
  endforeach()
  foreach(other IN ITEMS ${target} ${others})
    _s2s_context(lines ${other} ${target})
    string(APPEND manifest "${lines}")
  endforeach()
  file(WRITE "${FOLDER}/manifest.txt" "${manifest}")
  # If the folder is deleted, the build runs cmake again.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${FOLDER}/manifest.txt")

  # The stamp is the only output, so that a copy which stays the same is not compiled again.
  add_custom_command(
    OUTPUT "${FOLDER}/stamp"
    BYPRODUCTS ${COPIES} ${shims}
    COMMAND "${EXECUTABLE}" cmake-step "${FOLDER}/manifest.txt" ${ARGUMENTS}
    DEPENDS ${ORIGINALS} "${EXECUTABLE}" "${FOLDER}/manifest.txt"
    DEPFILE "${FOLDER}/stamp.d"
    WORKING_DIRECTORY "${CALLER}"
    COMMENT "Rewriting the sources of ${target} with s2s"
    VERBATIM COMMAND_EXPAND_LISTS)
  add_custom_target(${target}_s2s DEPENDS "${FOLDER}/stamp")
  add_dependencies(${target}_s2s ${target}_s2s_inputs)
endfunction()

# The manifest's lines for the files of `other` that s2s reads on behalf of `target`.
function(_s2s_context result other target)
  set(lines "")
  _s2s_files_of(files ${other})
  get_property(originals TARGET ${other} PROPERTY S2S_ORIGINALS)
  get_property(copies TARGET ${other} PROPERTY S2S_COPIES)
  if(copies)
    list(REMOVE_ITEM files ${copies})
  endif()
  if(NOT other STREQUAL target)
    foreach(original copy IN ZIP_LISTS originals copies)
      string(APPEND lines "context\t${original}\t${copy}\n")
    endforeach()
  endif()
  foreach(file IN LISTS files)
    string(APPEND lines "context\t${file}\t${file}\n")
  endforeach()
  get_property(imported TARGET ${other} PROPERTY IMPORTED)
  if(NOT imported)
    set_property(TARGET ${other} PROPERTY EXPORT_COMPILE_COMMANDS ON)
  endif()
  set(${result} "${lines}" PARENT_SCOPE)
endfunction()

# Generated modules and headers have to exist before s2s looks for them.
function(_s2s_wait_for_generated_files target others)
  foreach(other IN LISTS others)
    get_property(type TARGET ${other} PROPERTY TYPE)
    _s2s_generated_files(generated ${other})
    get_property(swapped TARGET ${other} PROPERTY S2S_GENERATED)
    if(generated OR swapped OR type STREQUAL "UTILITY")
      _s2s_prerequisites(further ${other})
      if(NOT target IN_LIST further) # static libraries may link to each other
        add_dependencies(${target}_s2s_inputs ${other})
      endif()
    endif()
  endforeach()
  get_property(manual TARGET ${target} PROPERTY MANUALLY_ADDED_DEPENDENCIES)
  if(manual)
    add_dependencies(${target}_s2s_inputs ${manual})
  endif()
endfunction()

# The value for --compiler: empty unless the target's compilers are all of one family.
function(_s2s_form result target)
  get_property(languages TARGET ${target} PROPERTY S2S_LANGUAGES)
  set(ids "")
  foreach(language IN LISTS languages)
    _s2s_variable(id ${target} CMAKE_${language}_COMPILER_ID)
    string(APPEND ids "${id},")
  endforeach()
  if(ids MATCHES "^(GNU,)+$")
    set(${result} gcc PARENT_SCOPE)
  elseif(ids MATCHES "^((Clang|LLVMFlang),)+$")
    set(${result} llvm PARENT_SCOPE)
  else()
    set(${result} "" PARENT_SCOPE)
  endif()
endfunction()
