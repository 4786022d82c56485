// passes: use-lanes
// expect: untouched
// remark: missed
// flags: -DRUNNING_SUM
// In one build the loop counts on having one thread.
#include <stdio.h>

#ifdef RUNNING_SUM
#define THREADS 1
#define LAG 1
#else
#define THREADS 4
#define LAG 0
#endif

int main(void) {
  static double a[4000];
#pragma omp target parallel for num_threads(THREADS) map(a)
  for (int i = 1; i < 4000; i++) a[i] = a[i - LAG] + 1;
  printf("%g\n", a[3999]);
}
