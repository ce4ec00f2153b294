# Read by find_package(heed). It defines heed::heed, the library, and heed::program.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(fmt)
find_dependency(ZLIB)
find_dependency(EXPAT)
find_dependency(Iconv)
find_dependency(PkgConfig)

pkg_check_modules(utf8proc QUIET IMPORTED_TARGET libutf8proc)
if(NOT utf8proc_FOUND)
  set(heed_FOUND FALSE)
  set(heed_NOT_FOUND_MESSAGE "heed needs utf8proc (on Debian, libutf8proc-dev)")
  return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/heed-targets.cmake)
