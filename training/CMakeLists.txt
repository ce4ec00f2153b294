heed_add_library(training USES optim)
target_link_libraries(heed_training PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
