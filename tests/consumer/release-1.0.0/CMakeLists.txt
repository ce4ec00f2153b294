# Programs written against heed 1.0.0: five of its lessons, exactly as they were released. They must
# keep compiling, and their claims must keep holding, so never edit them. Together they use tensors,
# autograd, the Transformer, the trainer, BPE, search, a training run, the Translator and pictures.
cmake_minimum_required(VERSION 3.22)
project(released_programs LANGUAGES CXX)
enable_testing()
find_package(heed 1.0 REQUIRED)

add_library(support OBJECT examples/support/lesson.cpp)
target_include_directories(support PUBLIC .)
target_compile_definitions(support PRIVATE HEED_FIGURES="${PROJECT_BINARY_DIR}/figures")
target_link_libraries(support PUBLIC heed::heed)

file(GLOB sources examples/*.cpp)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
