# Read by CPack, just before it packs.
if(CPACK_HEED_MARCH STREQUAL "native")
  message(WARNING "This build is for this machine's processor, and may crash on another. "
                  "Make a package to share with the preset `portable`; see docs/install.md.")
endif()
if(CPACK_GENERATOR STREQUAL "TGZ")  # only what Archive.cmake installs
  if(CPACK_HEED_MPI OR CPACK_HEED_CUDA)
    message(FATAL_ERROR "The archive cannot hold MPI or CUDA. Configure with "
                        "-DHEED_MPI=OFF -DHEED_CUDA=OFF, and build again.")
  endif()
  list(TRANSFORM CPACK_INSTALL_CMAKE_PROJECTS REPLACE "^ALL$" archive)
endif()
