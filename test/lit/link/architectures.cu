// Several architectures and PTX in one build, with one numbering though their calls differ.
// RUN: rm -rf %t && hostrpc-c++ --offload-arch=sm_90,sm_75 --offload-arch=sm_80 -O3 -c %s -o %t.o
// RUN: hostrpc-c++ -v --hostrpc-keep=%t %t.o -o %t.exe 2>&1 | FileCheck %s --check-prefix=FAT
// RUN: FileCheck %s --check-prefix=SM75 < %t/sm_75.ll
// RUN: FileCheck %s --check-prefix=SM80 < %t/sm_80.ll
// RUN: FileCheck %s --check-prefix=SM90 < %t/sm_90.ll
// RUN: FileCheck %s --check-prefix=HOST < %t/host.ll
// RUN: hostrpc-c++ -v --no-cuda-include-ptx=all --cuda-include-ptx=sm_80 %t.o -o %t.exe 2>&1 \
// RUN:   | FileCheck %s --check-prefix=CHOSEN

// FAT: fatbinary {{.*}}kind=elf,sm=75,{{[^ ]*}} --image3=kind=elf,sm=80,{{[^ ]*}} --image3=kind=elf,sm=90,{{[^ ]*}} --image3=kind=ptx,sm=90,
// CHOSEN: kind=ptx,sm=80,{{[^ ]*}} --image3=kind=elf,sm=90,{{[^ ]*$}}

// SM75: @__hostrpc_binding =
// SM75-NOT: __kmpc
// SM80: call {{.*}} @__kmpc_host_rpc_wrapper_everywhere(i32 0)
// SM90: call {{.*}} @__kmpc_host_rpc_wrapper_newest(i32 1)
// SM90: call {{.*}} @__kmpc_host_rpc_wrapper_everywhere(i32 0)
// HOST: switch i32 %0
// HOST-NEXT: i32 0,
// HOST-NEXT: i32 1,
// HOST-NEXT: ]
extern "C" void newest() {}
extern "C" void everywhere() {}

__global__ void kernel() {
#if __CUDA_ARCH__ >= 900
  newest();
#endif
#if __CUDA_ARCH__ >= 800
  everywhere();
#endif
}

int main() { kernel<<<1, 1>>>(); }
