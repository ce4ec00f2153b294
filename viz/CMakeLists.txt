heed_add_library(viz USES autograd)
target_link_libraries(heed_viz PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# The explorer pages are compiled in, so the program needs no file beside it.
file(GLOB_RECURSE page_files CONFIGURE_DEPENDS explorer/*)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/explorer_template.cpp)
add_custom_command(OUTPUT ${embedded} DEPENDS ${page_files} VERBATIM
                   COMMAND ${CMAKE_COMMAND} -DOUTPUT=${embedded}
                           -P ${CMAKE_CURRENT_SOURCE_DIR}/explorer/embed.cmake)
target_sources(heed_viz PRIVATE ${embedded})
set_source_files_properties(${embedded} PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
