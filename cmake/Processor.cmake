# Turns HEED_MARCH into what the compiler takes after -march=. HEED_DISPATCHES says that the kernels
# are compiled for newer processors too, and chosen when the program starts.
set(HEED_DISPATCHES OFF)
if(HEED_MARCH STREQUAL "portable")
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
    set(HEED_MARCH x86-64-v2)
    set(HEED_DISPATCHES ON)
  else()
    set(HEED_MARCH "")  # Arm's baseline already has its vector instructions
  endif()
elseif(HEED_MARCH STREQUAL "native")
  include(CheckCXXCompilerFlag)
  check_cxx_compiler_flag(-march=native HEED_HAS_MARCH_NATIVE)
  if(NOT HEED_HAS_MARCH_NATIVE)  # cross-compilers, and some for Apple's processors
    set(HEED_MARCH "")
  endif()
endif()
