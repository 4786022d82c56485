// passes: spill-private
// expect: applied
// has: s2s_row
// The kernels of two files each reach their own copy of a header's function.
#include <stdio.h>
#include "smooth.h"
void other(int n, double *out);
int main(void) {
  double out[8];
  int n = 5;
#pragma omp target teams distribute parallel for map(from: out)
  for (int i = 0; i < 8; i++) out[i] = smooth(n, i);
  other(n, out);
  printf("%g %g\n", out[1], out[7]);
}
