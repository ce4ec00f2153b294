find_package(PkgConfig REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
find_package(ZLIB REQUIRED)
find_package(EXPAT REQUIRED)
find_package(Iconv REQUIRED)  # part of the C library on Linux, and a library of its own on macOS

heed_add_library(text USES tensor)
target_link_libraries(heed_text PRIVATE PkgConfig::utf8proc ZLIB::ZLIB EXPAT::EXPAT Iconv::Iconv
                                        $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
