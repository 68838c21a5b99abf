add_library(kernels STATIC host_part.cpp)
add_library(consumer::kernels ALIAS kernels)
hostrpc_enable(kernels ARCHITECTURES cpu CONTRACTS host_part.contracts zlib)

# All this counts, though it comes later.
target_sources(kernels PRIVATE $<$<PLATFORM_ID:Linux>:${CMAKE_CURRENT_SOURCE_DIR}/report.cu>)
target_link_libraries(kernels PRIVATE settings)
target_compile_features(kernels PRIVATE cxx_std_20)
target_compile_options(kernels PRIVATE -Werror $<$<CXX_COMPILER_ID:GNU>:-Wlogical-op>)
set_source_files_properties(report.cu PROPERTIES COMPILE_DEFINITIONS FACTOR=6)
