if(NOT TARGET PkgConfig::utf8proc)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
endif()

heed_add_library(viz USES autograd)
target_link_libraries(heed_viz PRIVATE PkgConfig::utf8proc)
