heed_add_library(lm USES training text)
target_link_libraries(heed_lm PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
