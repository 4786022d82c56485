// expect: applied
// passes: spill-private,keep-resident
// remark: KR101
// has: s2s_spill_bytes
#include <stdio.h>
#pragma omp declare target
static double column(int depth, int i) {
  double w[depth];
  for (int k = 0; k < depth; k++) w[k] = i + k;
  return w[depth - 1] + w[depth / 2];
}
#pragma omp end declare target
int main(void) {
  static double out[2000];
  static int depth[2000] = {3};
  for (int t = 0; t < 5; t++) {
    // Only the device has the new size.
#pragma omp target teams distribute parallel for map(tofrom: depth, out)
    for (int i = 0; i < 2000; i++) depth[i] += 200, out[i] /= 2;
#pragma omp target teams distribute parallel for map(to: depth) map(tofrom: out)
    for (int i = 0; i < 2000; i++) out[i] += column(depth[0], i);
  }
  printf("%g %g %d\n", out[0], out[1999], depth[0]);
}
