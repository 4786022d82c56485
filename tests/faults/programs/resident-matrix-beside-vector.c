// passes: keep-resident
// expect: correct
// has: x\) \{\n  for \(int t = 0
// remark: KR201
// The two may be the same memory, so keeping the vector would send the matrix once more.
#include <stdio.h>

void step(int n, const double *a, double *x) {
#pragma omp target teams distribute parallel for map(to: a[0:n*n]) map(tofrom: x[0:n])
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) x[i] += a[i*n + j];
#pragma omp target teams distribute parallel for map(tofrom: x[0:n])
  for (int i = 0; i < n; i++) x[i] *= 0.25;
}

void solve(int n, const double *a, double *x) {
  for (int t = 0; t < 12; t++) {
    step(n, a, x);
    printf("%f\n", x[1]);
  }
}

void run(void (*solver)(int, const double *, double *)) {
  static double a[32*32], x[32];
  for (int i = 0; i < 32*32; i++) a[i] = i % 11;
  solver(32, a, x);
}

int main(void) { run(solve); }
