// passes: hoist-shared
// expect: untouched
// remark: missed
// flags: -DLARGE
// The value of the arm that s2s reads is too small for the other.
#include <stdio.h>

static double column(int seed) {
#ifdef LARGE
  enum { LEVELS = 90 };
#else
  enum { LEVELS = 50 };
#endif
  double cell[LEVELS], sum = 0;
#pragma omp parallel for
  for (int k = 0; k < LEVELS; k++) cell[k] = seed + k;
  for (int k = 0; k < LEVELS; k++) sum += cell[k];
  return sum;
}

int main(void) {
  double out[20];
#pragma omp target teams distribute map(from: out)
  for (int i = 0; i < 20; i++) out[i] = column(i);
  printf("%g %g\n", out[0], out[19]);
}
