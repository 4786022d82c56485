// passes: use-lanes
// expect: untouched
// remark: UL205
// Under `simd`, clang gives all lanes one copy of a scalar that it cannot hold in a register.
#include <stdio.h>
static void tally(double *plus, double *minus, double x) { *(x > 0 ? plus : minus) += x; }
int main(void) {
  static double x[1100];
  double gain = 0, loss = 0;
  for (int i = 0; i < 1100; i++) x[i] = i % 13 - 5;
#pragma omp target teams distribute parallel for reduction(+: gain, loss)
  for (int i = 0; i < 1100; i++) *(x[i] > 0 ? &gain : &loss) += x[i];
#pragma omp target teams distribute parallel for reduction(+: gain, loss)
  for (int i = 0; i < 1100; i++) tally(&gain, &loss, x[i]);
  printf("%g %g\n", gain, loss);
}
