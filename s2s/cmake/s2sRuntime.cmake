# Add the shims that a target's rewritten code calls to its sources.
#
# Which those are is only known when s2s has run, so all that might be are compiled, and s2s leaves
# the others empty. It also sees to it that one target's shims cannot clash with another's.

function(_s2s_shims result target)
  get_property(folder TARGET ${target} PROPERTY S2S_FOLDER)
  get_property(languages TARGET ${target} PROPERTY S2S_LANGUAGES)
  _s2s_variable(has_c ${target} CMAKE_C_COMPILER_LOADED)
  _s2s_gfortran_compiles_c(gfortran ${target})
  set(shipped "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../runtime_shims")
  set(patterns "")
  if("C" IN_LIST languages OR "CXX" IN_LIST languages)
    list(APPEND patterns "${shipped}/*.c")
  endif()
  if("Fortran" IN_LIST languages)
    list(APPEND patterns "${shipped}/*.f90")
    # Only GCC's form calls it. A C compiler would get the Fortran flags, and may reject them.
    get_property(arguments TARGET ${target} PROPERTY S2S_ARGUMENTS)
    if(gfortran OR (has_c AND arguments MATCHES "--compiler[=;]gcc"))
      list(APPEND patterns "${shipped}/s2s_transfer.c")
    endif()
  endif()
  file(GLOB shims RELATIVE "${shipped}" "${shipped}/*.h" ${patterns})
  list(REMOVE_DUPLICATES shims)
  list(TRANSFORM shims PREPEND "${folder}/s2s_runtime/")
  set(${result} "${shims}" PARENT_SCOPE)
endfunction()

# Fortran calls one C shim. gfortran can compile it, which needs no C in the project, and gives it
# the Fortran code's OpenMP flags.
function(_s2s_gfortran_compiles_c result target)
  get_property(languages TARGET ${target} PROPERTY S2S_LANGUAGES)
  _s2s_variable(compiler ${target} CMAKE_Fortran_COMPILER_ID)
  if("Fortran" IN_LIST languages AND compiler STREQUAL "GNU")
    set(${result} TRUE PARENT_SCOPE)
  else()
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

function(_s2s_add_runtime target)
  get_property(folder TARGET ${target} PROPERTY S2S_FOLDER)
  get_property(languages TARGET ${target} PROPERTY S2S_LANGUAGES)
  if(NOT languages)
    message(WARNING "s2s_rewrite: '${target}' has no C, C++ or Fortran sources")
    return()
  endif()
  _s2s_shims(shims ${target})
  foreach(shim IN LISTS shims)
    _s2s_add_shim(${target} "${shim}")
  endforeach()
  file(MAKE_DIRECTORY "${folder}/s2s_runtime" "${folder}/include")
  set_property(TARGET ${target} APPEND PROPERTY
    INCLUDE_DIRECTORIES "${folder}/s2s_runtime" "${folder}/include")

  # Properties, since target_link_libraries would have to match the signature that the user chose.
  if(CMAKE_DL_LIBS)
    # LINK_LIBRARIES_ONLY_TARGETS rejects a bare name.
    string(REGEX REPLACE "^dl$" "-ldl" library "${CMAKE_DL_LIBS}")
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${library})
    get_property(type TARGET ${target} PROPERTY TYPE)
    if(type MATCHES "STATIC|OBJECT")
      set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${library})
    endif()
  endif()
endfunction()

function(_s2s_add_shim target shim)
  set(on_shim SOURCE "${shim}" TARGET_DIRECTORY ${target})
  set_property(TARGET ${target} APPEND PROPERTY SOURCES "${shim}")
  foreach(name IN ITEMS GENERATED SKIP_LINTING SKIP_PRECOMPILE_HEADERS SKIP_UNITY_BUILD_INCLUSION)
    set_property(${on_shim} PROPERTY ${name} TRUE)
  endforeach()
  if(shim MATCHES "\\.h$")
    return()
  endif()

  # The project's standard, warnings and headers are not meant for this code. A folder that is also
  # named by -idirafter comes after the system's.
  _s2s_gfortran_compiles_c(gfortran ${target})
  get_property(languages TARGET ${target} PROPERTY S2S_LANGUAGES)
  set(language Fortran)
  if(shim MATCHES "\\.f90$")
    set(options -std=gnu -ffree-line-length-none)
    set_property(${on_shim} PROPERTY Fortran_FORMAT FREE)
  else()
    set(folders "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
    # A header that -include brings would come before the shim's own _GNU_SOURCE.
    set(options -D_GNU_SOURCE "-idirafter$<JOIN:${folders},$<SEMICOLON>-idirafter>")
    if(gfortran AND shim MATCHES "s2s_transfer\\.c$")
      # Despite -w, -Werror makes an error of a flag that is only for Fortran. The link-time
      # optimiser objects to the integers in which Fortran holds this code's pointers.
      list(APPEND options -std=gnu11 -Wno-error -xc -fno-lto)
    elseif("CXX" IN_LIST languages AND NOT "C" IN_LIST languages)
      set(language CXX) # which has the OpenMP flags, and needs no C in the project
      list(APPEND options -xc++)
    else()
      set(language C)
      list(APPEND options -std=gnu11)
    endif()
  endif()
  set_property(${on_shim} PROPERTY LANGUAGE ${language})
  set_property(${on_shim} PROPERTY Fortran_PREPROCESS OFF)
  _s2s_variable(compiler ${target} CMAKE_${language}_COMPILER_ID)
  if(compiler MATCHES "^(GNU|Clang)$")
    set_property(${on_shim} PROPERTY COMPILE_OPTIONS -w ${options})
  elseif(compiler STREQUAL "LLVMFlang")
    set_property(${on_shim} PROPERTY COMPILE_OPTIONS -w)
  endif()
endfunction()
