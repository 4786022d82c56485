// passes: use-lanes
// expect: applied
// has: parallel for simd
// flags: -O3
// Both uses are spelled `a[j][k]`, but with two variables `k`.
#include <stdio.h>
int main(void) {
  static double a[64][64], b[64][64];
  for (int j = 0; j < 64; j++)
    for (int i = 0; i < 64; i++) a[j][i] = b[j][i] = i * j % 7;
#pragma omp target teams distribute parallel for map(tofrom: a) map(to: b)
  for (int j = 0; j < 64; j++)
    for (int i = 1; i < 64; i++) {
      int k = i - 1;
      double left = a[j][k];
      {
        int k = i;
        a[j][k] = left + b[j][i];
      }
    }
  printf("%g %g\n", a[3][63], a[62][40]);
}
