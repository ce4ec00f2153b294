heed_add_library(base)
target_link_libraries(heed_base PUBLIC fmt::fmt Threads::Threads
                                PRIVATE PkgConfig::utf8proc
                                        $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
