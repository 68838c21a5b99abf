// REQUIRES: zlib
// RUN: %python %S/Inputs/use_every_entry.py %build/share/hostrpc/contracts/zlib.contracts zlib.h > %t.cu
// RUN: %check-device --hostrpc-contracts=zlib -Werror %t.cu
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %cxx-cpu -O1 --hostrpc-contracts=zlib %s -lz -o main && %run ./main | FileCheck %s --match-full-lines
#include <zlib.h>

#include <cstdio>
#include <cstring>

constexpr int kBytes = 5000;

// In pieces, so that zlib must know the stream again, and move its pointers on.
template <typename Step>
__device__ int pump(z_stream &stream, Bytef *from, int size, Bytef *to, Step step) {
  stream.next_in = from, stream.avail_in = size, stream.next_out = to;
  int status = Z_OK;
  while (status == Z_OK) stream.avail_out = 700, status = step();
  return status == Z_STREAM_END ? stream.next_out - to : status;
}

// No call could copy the whole of `huge`.
__global__ void kernel(Bytef *huge) {
  Bytef *packed = huge + 10000, *unpacked = huge + 20000;
  for (int i = 0; i < kBytes; ++i) huge[i] = i * i / 7;

  z_stream stream{};
  deflateInit(&stream, 6);
  const int size = pump(stream, huge, kBytes, packed, [&] { return deflate(&stream, Z_FINISH); });
  // CHECK: deflated: 1 0
  printf("deflated: %d %d\n", size > 700 && stream.next_in == huge + kBytes, deflateEnd(&stream));

  inflateInit(&stream);
  const int back = pump(stream, packed, size, unpacked, [&] { return inflate(&stream, Z_NO_FLUSH); });
  // CHECK-NEXT: inflated: 5000 0
  printf("inflated: %d %d\n", back, memcmp(huge, unpacked, kBytes));
  inflateReset(&stream);
  pump(stream, huge, 9, unpacked, [&] { return inflate(&stream, Z_NO_FLUSH); });
  // CHECK-NEXT: unknown compression method
  puts(stream.msg);
  inflateEnd(&stream);

  uLongf room = 9000;
  uncompress(unpacked + 1, &room, packed, size);
  // CHECK-NEXT: at once: 5000 1 cbf43926
  printf("at once: %lu %d %lx\n", room, crc32(0, huge, kBytes) == crc32(0, unpacked + 1, kBytes),
         crc32(0, (const Bytef *)"123456789", 9));

  gzFile file = gzopen("lines.gz", "w");
  gzprintf(file, "%s %d\nx", "line", 1);
  gzclose(file);
  file = gzopen("lines.gz", "r");
  // CHECK-NEXT: line 1
  fputs(gzgets(file, (char *)huge, 100), stdout);
  // CHECK-NEXT: x
  printf("%c\n", (gzgetc)(file));
}

int main() {
  Bytef *huge;
  cudaMalloc(&huge, 65 << 20);
  kernel<<<1, 1>>>(huge);
  return cudaDeviceSynchronize();
}
