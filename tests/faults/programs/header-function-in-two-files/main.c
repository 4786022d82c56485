// passes: spill-private
// expect: applied
// has: s2s_work
// One kernel reaches two copies of a header's function.
#include <stdio.h>
#include "smooth.h"
int main(void) {
  double out[8];
  int n = 5;
#pragma omp target teams distribute parallel for map(from: out)
  for (int i = 0; i < 8; i++) out[i] = column(n, i) + smooth(n, i);
  printf("%g %g\n", out[1], out[7]);
}
