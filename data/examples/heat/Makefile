CUDA_PATH ?= /usr/local/cuda
NVCC = $(CUDA_PATH)/bin/nvcc
NVCCFLAGS = -O2 -std=c++17 -Iinclude -gencode arch=compute_80,code=sm_80 -Xcompiler -fPIC
CXXFLAGS = -O2 -Iinclude -I$(CUDA_PATH)/include

heat: src/main.o src/step.o src/total.o
	$(CXX) -o $@ $^ -L$(CUDA_PATH)/lib64 -lcudart

%.o: %.cu include/heat.h
	$(NVCC) $(NVCCFLAGS) -c -o $@ $<
