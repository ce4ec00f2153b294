# In a portable build, only functions in the namespaces avx2 and avx512 hold AVX instructions, and
# only the latter's hold AVX-512. Any other function may be called on any processor.
cmake_minimum_required(VERSION 3.22)

set(listing ${CMAKE_CURRENT_BINARY_DIR}/portable_test.txt)
execute_process(COMMAND ${OBJDUMP} --disassemble --no-show-raw-insn ${LIBRARY}
                OUTPUT_FILE ${listing} COMMAND_ERROR_IS_FATAL ANY)
# The lines that begin a function, and those of AVX instructions, whose names begin with v.
file(STRINGS ${listing} lines REGEX ">:$|:[ \t]+v[a-z]")
file(REMOVE ${listing})

set(wrong "")
foreach(line IN LISTS lines)
  if(line MATCHES "<(.*)>:$")
    set(function ${CMAKE_MATCH_1})
  elseif(function MATCHES "7kernels6avx512")
    set(found_avx512 ON)
  elseif(function MATCHES "7kernels4avx2" AND NOT line MATCHES "%zmm|%k[0-7]")
    set(found_avx2 ON)
  elseif(NOT function IN_LIST wrong)
    list(APPEND wrong ${function})
  endif()
endforeach()

if(wrong OR NOT found_avx2 OR NOT found_avx512)
  list(JOIN wrong "\n" wrong)
  message(FATAL_ERROR "AVX2 found: ${found_avx2}. AVX-512 found: ${found_avx512}. "
                      "Functions with instructions beyond their level:\n${wrong}")
endif()
