// passes: use-lanes
// options: --compiler llvm
// expect: correct
// remark: UL204
// With `teams distribute`, clang runs only the first iteration of a team that has one thread.
#include <stdio.h>
int main(void) {
  static double y[500];
#pragma omp target parallel for schedule(static, 1)
  for (int i = 0; i < 500; i++) y[i] += i;
  printf("%g %g\n", y[1], y[499]);
}
