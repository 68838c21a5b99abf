// A call with an inferred contract moves only the bytes that the function uses.
// RUN: %cxx-cpu -O2 %s -o %t
// RUN: env HOSTRPC_STATS=1 %run %t 2>&1 | FileCheck %s

struct View {
  const int *values;
  int count;
};

struct Two {
  int *small;
  int *huge;
};

int element(const int *a, int i) { return a[i]; }
int two(const int *a, int i, int j) { return a[i] + a[j]; }
void fill(int *a, int n) {
  for (int i = 0; i < n; ++i) a[i] = i;
}
int sum(View view) {
  int total = 0;
  for (int i = 0; i < view.count; ++i) total += view.values[i];
  return total;
}
int first(Two both) { return *both.small; }

constexpr int kCount = 64 << 20;

// Each line has the calls, the bytes to the host and the bytes to the device.
__global__ void kernel(int *a, int n) {
  // CHECK-DAG: {{^}} 1 0 4000 {{.*}} fill at
  fill(a, n);
  a[kCount - 1] = 1;
  // CHECK-DAG: {{^}} 1 4 0 {{.*}} element at
  int total = element(a, kCount - 1);
  // CHECK-DAG: {{^}} 1 8 0 {{.*}} two at
  total += two(a, 7, kCount - 1);
  // CHECK-DAG: {{^}} 1 4000 0 {{.*}} sum at
  total += sum({a, n});
  // CHECK-DAG: {{^}} 1 4 0 {{.*}} first at
  total += first({a + 5, a});
  if (total != 1 + 8 + n * (n - 1) / 2 + 5) __trap();
}

int main() {
  int *a = nullptr;
  cudaMalloc(&a, kCount * sizeof *a);
  kernel<<<1, 1>>>(a, 1000);
  return cudaDeviceSynchronize();
}
