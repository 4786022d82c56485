// passes: use-lanes
// expect: applied
// flags: -O3 -march=native
// has: (?s)\A(?!.*for simd)
// Under `simd`, clang gives all lanes one copy of an array that has no name.
#include <stdio.h>
#define N 4800
static double pick(const double *pair, int k) { return pair[k & 1]; }
static double either(double x, double y, int k) { return (double[]){x, y}[k & 1]; }
int main(void) {
  static double a[N], b[N];
  static int c[N];
  double sum = 0;
  for (int i = 0; i < N; i++) a[i] = i % 13, b[i] = i % 11, c[i] = i % 17;
#pragma omp target parallel for map(tofrom: a) map(to: b, c)
  for (int i = 0; i < N; i++) a[i] += pick((double[]){a[i], b[i]}, c[i]);
#pragma omp target parallel for map(tofrom: a) map(to: b, c)
  for (int i = 0; i < N; i++) a[i] += either(a[i], b[i], c[i]);
  for (int i = 0; i < N; i++) sum += a[i] * (i % 7);
  printf("%.0f\n", sum);
}
