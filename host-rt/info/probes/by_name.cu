// hostrpc-info loads this, as PTX, on each NVIDIA GPU.
#include <hostrpc/hostrpc.h>

extern "C" __global__ void ask(int question, int *reply) {
  *reply = hostrpc::call_by_name<int(int)>("answer", question);
}
