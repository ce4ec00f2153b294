# heed's side of the benchmarks. `./run bench` builds it.
add_executable(heed_measure EXCLUDE_FROM_ALL measure.cpp peak.cpp slow_worker.cpp)
heed_configure(heed_measure)
target_link_libraries(heed_measure PRIVATE heed nlohmann_json::nlohmann_json)
# The peak is measured with the instructions that the kernels use.
set_source_files_properties(peak.cpp PROPERTIES COMPILE_OPTIONS
                            "$<TARGET_PROPERTY:heed_kernels,COMPILE_OPTIONS>")
