# A project written for nvcc, which knows nothing of libhostrpc.
cmake_minimum_required(VERSION 3.20)
project(ported CXX CUDA)

find_package(CUDAToolkit REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
set(CMAKE_CUDA_ARCHITECTURES 90)

add_library(squares STATIC square.cu squares.cu)
set_target_properties(squares PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
target_compile_options(squares PRIVATE -Xcompiler=${OpenMP_CXX_FLAGS} --expt-relaxed-constexpr)

add_executable(app main.cpp report.cu)
target_link_libraries(app PRIVATE squares OpenMP::OpenMP_CXX CUDA::cudart_static)
