// passes: use-lanes
// expect: untouched
// remark: missed
// With `teams`, such a kernel can hang on clang 22's CPU device.
#include <stdio.h>

int main(void) {
  long sum = 0;
#pragma omp target parallel for reduction(+: sum) map(tofrom: sum) nowait
  for (int i = 0; i < 8192; i++) sum += i % 7;
#pragma omp taskwait
  printf("%ld\n", sum);
}
