// passes: spill-private
// options: --private-limit 64
// expect: untouched
// remark: missed
// flags: -DLARGE
// The values of the arm that s2s reads are too small for the other.
#include <stdio.h>

static double column(int seed) {
#ifdef LARGE
  enum { LEVELS = 90 };
  const int faces = 91;
#else
  enum { LEVELS = 50 };
  const int faces = 51;
#endif
  double cell[LEVELS], face[faces], sum = 0;
  for (int k = 0; k < faces; k++) face[k] = seed + k;
  for (int k = 0; k < LEVELS; k++) cell[k] = face[k] + face[k + 1];
  for (int k = 0; k < LEVELS; k++) sum += cell[k];
  return sum;
}

int main(void) {
  double out[20];
#pragma omp target teams distribute parallel for map(from: out)
  for (int i = 0; i < 20; i++) out[i] = column(i);
  printf("%g %g\n", out[0], out[19]);
}
