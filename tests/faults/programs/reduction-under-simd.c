// passes: use-lanes,offload-guard
// options: --min-compute 100000000
// expect: applied
// At -O1, clang 22 loses half of each sum if the loop becomes `parallel for simd`.
#include <stdio.h>

static double in_host_copy(int n, double *x, double *y) {
  double s = 0;
#pragma omp target teams distribute parallel for map(tofrom: x[0:n]) map(to: y[0:n]) reduction(+: s)
  for (int i = 0; i < n; i++) {
    x[i] += y[i];
    s += x[i];
  }
  return s;
}

static double in_one_team(int n, double *x, double *y) {
  double s = 0;
#pragma omp target map(tofrom: x[0:n], s) map(to: y[0:n])
  {
#pragma omp parallel for reduction(+: s)
    for (int i = 0; i < n; i++) {
      x[i] += y[i];
      s += x[i];
    }
#pragma omp parallel for
    for (int i = 0; i < n; i++) x[i] += 1;
  }
  return s;
}

int main(void) {
  static double x[1000], y[1000];
  for (int i = 0; i < 1000; i++) x[i] = y[i] = i % 13;
  printf("%g\n", in_host_copy(1000, x, y));
  printf("%g\n", in_one_team(1000, x, y));
}
