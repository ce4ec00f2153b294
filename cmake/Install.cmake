# `cmake --install` and the packages: the program, the libraries, their public headers, and
# what find_package(heed) reads.
include(CMakePackageConfigHelpers)

set(headers_to ${CMAKE_INSTALL_INCLUDEDIR}/heed)
set(config_to ${CMAKE_INSTALL_LIBDIR}/cmake/heed)

list(TRANSFORM HEED_FOLDERS PREPEND heed_ OUTPUT_VARIABLE libraries)
install(TARGETS heed ${libraries} EXPORT heed INCLUDES DESTINATION ${headers_to})
if(HEED_BUILD_PROGRAM)
  # So that it still finds libraries that came from conda or Homebrew.
  set_target_properties(heed_program PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS heed_program EXPORT heed)
endif()

install(FILES heed.hpp DESTINATION ${headers_to})
foreach(folder ${HEED_FOLDERS})
  file(GLOB_RECURSE headers RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${folder}/*.hpp)
  list(FILTER headers EXCLUDE REGEX "${HEED_PRIVATE_HEADERS}")
  foreach(header ${headers})
    cmake_path(GET header PARENT_PATH parent)
    install(FILES ${header} DESTINATION ${headers_to}/${parent})
  endforeach()
endforeach()
install(FILES ${HEED_BASE_HEADERS} DESTINATION ${headers_to}/base)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)

install(EXPORT heed NAMESPACE heed:: FILE heed-targets.cmake DESTINATION ${config_to})
write_basic_package_version_file(heed-config-version.cmake COMPATIBILITY AnyNewerVersion)
configure_file(cmake/heed-config.cmake heed-config.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/heed-config.cmake ${PROJECT_BINARY_DIR}/heed-config-version.cmake
        DESTINATION ${config_to})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The heed authors")
  set(CPACK_PACKAGE_DESCRIPTION
      "The heed program, which trains and runs translation models, and its C++20 library.")
  set(CPACK_PACKAGE_FILE_NAME heed-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)  # what the program needs is read off the program
  # What a user of the library needs.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS
      "libfmt-dev, libutf8proc-dev, libpcre2-dev, zlib1g-dev, libexpat1-dev, pkg-config")
  if(HEED_BUILD_PROGRAM AND CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT CMAKE_CROSSCOMPILING)
    include(cmake/Archive.cmake)
  endif()
  foreach(option HEED_MARCH HEED_MPI HEED_CUDA)
    set(CPACK_${option} "${${option}}")
  endforeach()
  set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/Packing.cmake)
  include(CPack)
endif()
