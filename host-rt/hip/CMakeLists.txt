# The back end is part of hostrpc_core in every build, and needs no ROCm.
if(HOSTRPC_WITH_HIP)
  hostrpc_add_hooks(hip host-rt/hip/hook.h hip_api.cpp unload.cpp)
endif()
