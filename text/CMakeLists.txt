find_package(PkgConfig REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)

heed_add_library(text USES tensor)
target_link_libraries(heed_text PRIVATE PkgConfig::utf8proc
                                        $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
