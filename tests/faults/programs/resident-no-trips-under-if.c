// passes: keep-resident
// expect: applied
// has: target data .*if\(0 < steps\)
// flags: -DDRY_RUN
// In one build the loop does not run, so nothing may be copied back.
#include <stdio.h>

#ifdef DRY_RUN
#define STEPS 0
#else
#define STEPS 5
#endif

int main(void) {
  static double a[4000] = {7};
  const int steps = STEPS;
  for (int t = 0; t < steps; t++) {
#pragma omp target teams distribute parallel for map(from: a)
    for (int i = 0; i < 4000; i++) a[i] = t;
  }
  printf("%g\n", a[0]);
}
