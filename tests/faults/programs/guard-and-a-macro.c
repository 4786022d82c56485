// passes: offload-guard
// flags: -DLEVEL=2
// options: --min-compute 1000000000
// expect: correct
// LEVEL is no variable, so no clause may list it.
#include <stdio.h>

void step(long *p, int n) {
#pragma omp target teams distribute parallel for map(tofrom: p[0:n])
  for (int i = 0; i < n; i++) p[i] += LEVEL;
}

int main(void) {
  long a[9] = {0};
  step(a, 9);
  printf("%ld\n", a[8]);
}
