// passes: keep-resident
// options: --more-device-memory
// expect: correct
// remark: KR201
// clang takes no `(&state.sum)[0:1]` in `target update`.
#include <stdio.h>

static void add(long *p) {
#pragma omp target map(tofrom: p[0:1])
  p[0] += 2;
}

int main(void) {
  struct { long sum; } state = {0};
  long total = 0;
  for (int t = 0; t < 9; t++) {
    for (int k = 0; k < 9; k++) add(&state.sum);
    total += state.sum;
  }
  printf("%ld\n", total);
}
