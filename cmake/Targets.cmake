# heed_configure(TARGET): our own warnings and sanitizers. They are private to the target, so none
# reaches a project that uses heed.
function(heed_configure target)
  # Options are aggregates set by name, so a field left out is the intended use.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
  # Clang 19 reports a deprecation inside GCC 12's own std::stable_sort.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
  # GCC 13 and later suspect every function that takes a temporary and returns a reference.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    target_compile_options(${target} PRIVATE -Wno-dangling-reference)
  endif()
  target_compile_features(${target} PUBLIC cxx_std_20)
  # a * b + c rounds twice, as written. Left to itself, a compiler fuses some and not others, by its
  # tuning for the processor, and the same sum then has different bits in different loops.
  target_compile_options(${target} PRIVATE -ffp-contract=off)
  # Otherwise GCC inlines no function of a position-independent library, in case it is replaced.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
  # Inside a project that has chosen no build type, heed is still optimised.
  target_compile_options(${target} PRIVATE "$<$<CONFIG:>:-O2;-DNDEBUG>")
  # fmt optimises itself in a debug build. gdb then takes the whole file for optimised, stops in a
  # function before its arguments are stored, and prints garbage for them.
  target_compile_options(${target} PRIVATE "$<$<CONFIG:Debug>:-DFMT_GCC_PRAGMA(x)=>")
  if(HEED_WERROR)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
  if(HEED_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${HEED_SANITIZE} -fno-sanitize-recover=all
                                             -fno-omit-frame-pointer)
    target_link_options(${target} PUBLIC -fsanitize=${HEED_SANITIZE})
  endif()
endfunction()

# heed_precompile(GROUP TARGET [HEADER...]): parses the headers that most files need once for the
# whole group, whose targets must have the same compiler options. A cache such as ccache does more
# good alone, so with one this does nothing.
function(heed_precompile group target)
  if(CMAKE_CXX_COMPILER_LAUNCHER OR CMAKE_DISABLE_PRECOMPILE_HEADERS)
    return()
  endif()
  # Version 3.10 of the JSON library defines macros, and the whole group must then have them.
  target_compile_definitions(${target} PRIVATE
                             $<TARGET_PROPERTY:nlohmann_json::nlohmann_json,INTERFACE_COMPILE_DEFINITIONS>)
  get_property(first GLOBAL PROPERTY heed_precompiled_${group})
  if(first)
    target_precompile_headers(${target} REUSE_FROM ${first})
  else()
    set_property(GLOBAL PROPERTY heed_precompiled_${group} ${target})
    target_precompile_headers(${target} PRIVATE <algorithm> <cmath> <filesystem> <functional> <map>
                              <memory> <optional> <vector> <fmt/format.h> <fmt/ranges.h> ${ARGN})
  endif()
endfunction()

# heed_compile_as_one(TARGET): compiles its sources as one file, in a third of the time, so their
# private names must differ. A debugger and the tools that read compile_commands.json get them apart.
function(heed_compile_as_one target)
  if(NOT CMAKE_EXPORT_COMPILE_COMMANDS AND NOT CMAKE_BUILD_TYPE STREQUAL Debug)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endfunction()

# heed_optimise_lightly(TARGET): for code without long loops, which -O1 compiles in about half the
# time. With a sanitizer, optimising it at all costs more than the tests gain.
function(heed_optimise_lightly target)
  if(HEED_SANITIZE AND NOT HEED_SANITIZE MATCHES fuzzer)
    target_compile_options(${target} PRIVATE -O0)
  else()
    target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
  endif()
endfunction()

# heed_add_library(NAME [USES folder...] [EXCLUDE regex]): the sources of this folder as the target
# heed_NAME.
function(heed_add_library name)
  cmake_parse_arguments(ARG "" EXCLUDE USES ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  if(ARG_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX ${ARG_EXCLUDE})
  endif()
  add_library(heed_${name} STATIC ${sources})
  add_library(heed::${name} ALIAS heed_${name})
  heed_configure(heed_${name})
  set_target_properties(heed_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_NAME ${name})
  target_include_directories(heed_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  list(TRANSFORM ARG_USES PREPEND heed_)
  target_link_libraries(heed_${name} PUBLIC ${ARG_USES})
  target_link_libraries(heed INTERFACE heed_${name})
  if(name MATCHES "^(optim|training|seq2seq|lm|viz)$" OR (HEED_SANITIZE AND name MATCHES "^(nn|text)$"))
    heed_optimise_lightly(heed_${name})
    heed_precompile(light_library heed_${name})
  else()
    heed_precompile(library heed_${name})
  endif()
  if(NOT name MATCHES "^(autograd|nn|optim)$")  # where a learner edits a file and builds again
    heed_compile_as_one(heed_${name})
  endif()
endfunction()
