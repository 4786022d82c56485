// passes: offload-guard
// options: --min-compute 1000000
// expect: applied
// The region reads its own copy of `scale`, whatever it stores through `first`.
#include <stdio.h>

int main(void) {
  double out[30];
  int scale = 7, *first = &scale;
#pragma omp target teams distribute parallel for map(tofrom: first[0:1]) map(from: out)
  for (int i = 0; i < 30; i++) {
    if (i == 0) *first = 100;
    out[i] = scale;
  }
  printf("%d %g\n", scale, out[29]);
  return 0;
}
