heed_add_library(tensor USES base EXCLUDE "/kernels/portable/")
target_link_libraries(heed_tensor PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# Only this folder holds vector instructions, so only it is compiled for a chosen processor.
if(HEED_MARCH)
  target_compile_options(heed_tensor PRIVATE -march=${HEED_MARCH})
endif()
# sqrt need not set errno, so that it can be a vector instruction. No result changes.
target_compile_options(heed_tensor PRIVATE -fno-math-errno)

# The kernels stay optimised in a debug build: one steps through a model, not through its matmul.
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS kernels/*.cpp)
if(NOT HEED_SANITIZE)
  set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS -O3)
endif()

if(HEED_DISPATCHES)
  include(kernels/portable/Levels.cmake)
endif()
