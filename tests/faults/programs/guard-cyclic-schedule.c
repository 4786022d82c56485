// passes: offload-guard
// expect: untouched
// remark: OG207
// On the host with one thread, clang would run only the first iteration of each loop.
#include <stdio.h>
int main(void) {
  static double x[500], y[500];
#pragma omp target teams map(tofrom: x, y)
  {
#pragma omp distribute parallel for schedule(static, 1)
    for (int i = 0; i < 500; i++) x[i] += i + 1;
#pragma omp distribute parallel for schedule(static, 1)
    for (int i = 0; i < 500; i++) y[i] += i + 2;
  }
  printf("%g %g\n", x[0], y[0]);
}
