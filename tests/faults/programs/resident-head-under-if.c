// passes: keep-resident
// expect: correct
// A brace after the `if` would stand in one arm alone.
#include <stdio.h>

static void bump(int n, double *v) {
  for (int i = 0; i < n; i++) v[i] += 1;
}

int main(void) {
  static double b[9000];
  for (int t = 0; t < 9; t++) {
#pragma omp target map(tofrom: b)
    for (int i = 0; i < 9000; i++) b[i] += i;
#pragma omp target map(tofrom: b)
    for (int i = 0; i < 9000; i++) b[i] /= 2;
#if 1
    if (t == 2)
#else
    if (t == 4)
#endif
      bump(9000, b);
  }
  printf("%g\n", b[7]);
}
