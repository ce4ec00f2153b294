heed_add_library(seq2seq USES training text)
target_link_libraries(heed_seq2seq PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
