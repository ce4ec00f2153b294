# heed_add_fuzzer(NAME FOLDER): NAME.cpp as the program fuzz_NAME. It needs libFuzzer, so outside
# the preset `fuzz` it is only made known to the linters.
function(heed_add_fuzzer name folder)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  heed_configure(fuzz_${name})
  target_link_libraries(fuzz_${name} PRIVATE heed_${folder} nlohmann_json::nlohmann_json)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

heed_add_fuzzer(safetensors tensor)
heed_add_fuzzer(tokenizer text)
heed_add_fuzzer(gpt_tokenizer text)
heed_add_fuzzer(corpus text)
heed_add_fuzzer(config seq2seq)
heed_add_fuzzer(lm_config lm)
heed_add_fuzzer(chat_template lm)

find_package(ZLIB REQUIRED)
target_link_libraries(fuzz_corpus PRIVATE ZLIB::ZLIB)
