// passes: use-lanes
// expect: applied
// flags: -O3 -march=native
// has: (?s)\A(?!.*for simd)
// Under `simd`, clang gives all lanes one copy of `pair`.
#include <stdio.h>
#define N 4800
static double pick(double x, double y, int k) {
  double pair[2] = {x, y};
  return pair[k & 1];
}
int main(void) {
  static double a[N], b[N];
  static int c[N];
  double pair[2], sum = 0;
  for (int i = 0; i < N; i++) a[i] = i % 13, b[i] = i % 11, c[i] = i % 17;
#pragma omp target parallel for private(pair) map(tofrom: a) map(to: b, c)
  for (int i = 0; i < N; i++) {
    pair[0] = a[i], pair[1] = b[i];
    a[i] += pair[c[i] & 1];
  }
#pragma omp target parallel for map(tofrom: a) map(to: b, c)
  for (int i = 0; i < N; i++) a[i] += pick(a[i], b[i], c[i]);
  for (int i = 0; i < N; i++) sum += a[i] * (i % 7);
  printf("%.0f\n", sum);
}
