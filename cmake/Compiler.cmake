# Refuses a compiler that is too old here, before it fails deep inside a header.
set(heed_oldest_GNU 11)
set(heed_oldest_Clang 16)
set(heed_oldest_AppleClang 16)
set(heed_oldest ${heed_oldest_${CMAKE_CXX_COMPILER_ID}})
if(MSVC OR (heed_oldest AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS heed_oldest))
  message(FATAL_ERROR
    "heed needs GCC ${heed_oldest_GNU} or later, or Clang ${heed_oldest_Clang} or later, but "
    "${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. Install a "
    "newer compiler, delete the build folder, and name the compiler, as in: CXX=g++-12 ./run demo")
endif()
