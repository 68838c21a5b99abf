# The sources of ../ported in a GCC project, which has no CUDA language.
cmake_minimum_required(VERSION 3.20)
project(enabled CXX)

find_package(hostrpc REQUIRED)
find_package(OpenMP REQUIRED)

add_executable(app ../ported/main.cpp ../ported/report.cu ../ported/square.cu ../ported/squares.cu)
target_link_libraries(app PRIVATE OpenMP::OpenMP_CXX)
hostrpc_enable(app ARCHITECTURES cpu)
