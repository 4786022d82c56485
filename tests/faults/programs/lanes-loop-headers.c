// passes: use-lanes
// expect: applied
// A directive cannot stand on a loop with a real limit, or with parentheses around its index.
#include <stdio.h>
#define FOR(v, lo, hi) for ((v) = (lo); (v) < (hi); (v)++)
int main(void) {
  static double a[64][64];
  double width = 40.5, sum = 0;
  int i;
#pragma omp target teams distribute parallel for map(tofrom: a)
  for (int j = 0; j < 64; j++)
    for (int k = 0; k < width; k++)
      a[j][k] += k;
#pragma omp target teams distribute parallel for private(i) map(tofrom: a)
  for (int j = 0; j < 64; j++) {
    FOR(i, 0, 64)
      a[j][i] += j;
  }
  for (int j = 0; j < 64; j++)
    for (i = 0; i < 64; i++) sum += a[j][i];
  printf("%g\n", sum);
}
