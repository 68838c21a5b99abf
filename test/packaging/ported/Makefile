# A project written for nvcc, which knows nothing of libhostrpc. The host compiler links it.
CUDA_HOME ?= /usr/local/cuda
NVCC ?= $(CUDA_HOME)/bin/nvcc
NVCCFLAGS = -O2 -std=c++17 -gencode arch=compute_90,code=[sm_90,compute_90] -lineinfo \
            -Xcompiler -Wall,-fopenmp -MMD -MP
CXXFLAGS = -O2 -fopenmp -isystem $(CUDA_HOME)/include

app: main.o report.o libsquares.a
	$(CXX) -fopenmp $^ -L$(CUDA_HOME)/lib64 -L$(CUDA_HOME)/lib -lcudart_static -o $@

libsquares.a: square.o squares.o
	$(NVCC) $(NVCCFLAGS) -dlink $^ -o linked.o
	$(NVCC) -lib $^ linked.o -o $@

square.o squares.o: %.o: %.cu
	$(NVCC) $(NVCCFLAGS) -dc $< -o $@

report.o: report.cu
	$(NVCC) $(NVCCFLAGS) -c $<

-include *.d
