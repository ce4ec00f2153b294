add_subdirectory(fuzz)
if(HEED_SANITIZE MATCHES fuzzer)
  return()
endif()

find_package(doctest REQUIRED)

add_library(heed_test_main OBJECT main.cpp)
heed_configure(heed_test_main)
target_link_libraries(heed_test_main PUBLIC doctest::doctest fmt::fmt)
# A test's own code runs once: optimising it would cost more time than it saves.
target_compile_options(heed_test_main PUBLIC -O0)
# With Clang 22, doctest would name its cases by their lines, which clash when files are joined.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-Wc2y-extensions HEED_WARNS_OF_COUNTER)
if(HEED_WARNS_OF_COUNTER)
  target_compile_options(heed_test_main PUBLIC -DDOCTEST_COUNTER=__COUNTER__ -Wno-c2y-extensions)
endif()
heed_precompile(tests heed_test_main <fstream> <doctest/doctest.h>)
target_compile_definitions(heed_test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                           HEED_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")

# Tests that limit memory, fork among threads or train for long cannot run under a sanitizer or an
# emulator. They are marked doctest::test_suite("native"), and run as a CTest test of their own,
# which is then reported as skipped.
set(time_limit 600)
set(skip_native OFF)
if(HEED_SANITIZE OR CMAKE_CROSSCOMPILING_EMULATOR)
  set(time_limit 3000)
  set(skip_native ON)
endif()

# heed_add_tests(FOLDER LIBRARY...): the program test_FOLDER, and a CTest test for each of its files.
function(heed_add_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(test_${folder} ${sources})
  heed_configure(test_${folder})
  target_link_libraries(test_${folder} PRIVATE heed_test_main ${ARGN})
  heed_precompile(tests test_${folder})
  heed_compile_as_one(test_${folder})
  list(FILTER sources INCLUDE REGEX "_test\\.cpp$")
  foreach(source ${sources})
    cmake_path(GET source STEM stem)
    set(command test_${folder} --source-file=*/${stem}.cpp)
    file(STRINGS ${source} native REGEX "test_suite\\(\"native\"\\)")
    file(STRINGS ${source} cases REGEX "^TEST_CASE")
    list(LENGTH native native_count)
    list(LENGTH cases case_count)
    if(NOT native OR case_count GREATER native_count)
      add_test(NAME ${folder}/${stem} COMMAND ${command} --test-suite-exclude=native)
      set_tests_properties(${folder}/${stem} PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 ")
    endif()
    if(native AND skip_native)
      add_test(NAME ${folder}/${stem}/native COMMAND ${CMAKE_COMMAND} -E echo "cannot run in this build")
      set_tests_properties(${folder}/${stem}/native PROPERTIES SKIP_REGULAR_EXPRESSION "cannot run")
    elseif(native)
      add_test(NAME ${folder}/${stem}/native COMMAND ${command} --test-suite=native)
      set_tests_properties(${folder}/${stem}/native PROPERTIES SKIP_REGULAR_EXPRESSION "test cases: +0 ")
    endif()
  endforeach()
endfunction()

foreach(folder ${HEED_FOLDERS})
  heed_add_tests(${folder} heed_${folder} nlohmann_json::nlohmann_json)
endforeach()
target_link_libraries(test_text PRIVATE PkgConfig::utf8proc)
target_link_libraries(test_lm PRIVATE heed_viz)  # for the explorer's page

add_subdirectory(published)

# These run on the GPU in a build with HEED_CUDA, and otherwise in the simulator.
heed_add_tests(cuda heed_gpu heed_tensor)

heed_add_tests(course heed_base)
target_sources(test_course PRIVATE ${PROJECT_SOURCE_DIR}/examples/support/source_code.cpp)

if(HEED_BUILD_PROGRAM)  # these run the real program
  heed_add_tests(cli heed::heed nlohmann_json::nlohmann_json)
  add_dependencies(test_cli heed_program)
  target_compile_definitions(test_cli PRIVATE HEED_PROGRAM="$<TARGET_FILE:heed_program>"
                                              HEED_EMULATOR="${CMAKE_CROSSCOMPILING_EMULATOR}")
  add_subdirectory(mpi)

  heed_add_tests(cuda_models heed_gpu heed::heed)
  target_sources(test_cuda_models PRIVATE cli/program.cpp)
  add_dependencies(test_cuda_models heed_with_gpu)
  target_compile_definitions(test_cuda_models PRIVATE HEED_PROGRAM="$<TARGET_FILE:heed_with_gpu>"
                                                      HEED_EMULATOR="${CMAKE_CROSSCOMPILING_EMULATOR}")
endif()

foreach(name umbrella_test layers_test)
  add_test(NAME ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND ${CMAKE_COMMAND} "-DFOLDERS=${HEED_FOLDERS}" "-DPRIVATE=${HEED_PRIVATE_HEADERS}"
                   "-DBASE=${HEED_BASE_HEADERS}" -P tests/${name}.cmake)
endforeach()

if(HEED_DISPATCHES)
  add_test(NAME portable_test
           COMMAND ${CMAKE_COMMAND} -DOBJDUMP=${CMAKE_OBJDUMP} -DLIBRARY=$<TARGET_FILE:heed_tensor>
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/portable_test.cmake)
endif()

get_directory_property(all_tests TESTS)
set_tests_properties(${all_tests} PROPERTIES TIMEOUT ${time_limit})
if(HEED_CUDA)  # the other tests expect a machine without a GPU
  list(FILTER all_tests EXCLUDE REGEX "^cuda")
  set_tests_properties(${all_tests} PROPERTIES ENVIRONMENT CUDA_VISIBLE_DEVICES=-1)
endif()
