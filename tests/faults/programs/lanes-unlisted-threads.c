// passes: use-lanes
// expect: untouched
// remark: UL204
#include <stdio.h>

int main(void) {
  const int threads = 4;
  int a[200] = {0};
  // Under `teams`, clang wants `threads` listed.
#pragma omp target parallel for default(none) shared(a) num_threads(threads) map(tofrom: a)
  for (int i = 0; i < 200; i++) a[i] += i;
  // The factor is octal, so each iteration uses a[0].
#pragma omp target map(tofrom: a)
  for (int i = 0; i < 200; i++)
    a[010*i - 8*i] += 1;
  printf("%d %d\n", a[0], a[199]);
}
