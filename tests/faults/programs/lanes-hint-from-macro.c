// passes: use-lanes
// expect: applied
// has: parallel for simd
// No directive may come between a loop and the hint that a macro gives it.
#include <stdio.h>
#define PRAGMA(text) _Pragma(#text)
#define UNROLL(times) PRAGMA(GCC unroll times)

int main(void) {
  static int a[40][64];
#pragma omp target teams distribute parallel for
  for (int j = 0; j < 40; j++) {
    UNROLL(4)
    for (int i = 0; i < 64; i++) a[j][i] = i + j;
  }
#pragma omp target
  UNROLL(2)
  for (int i = 0; i < 64; i++) a[3][i] += i;
  printf("%d %d\n", a[3][5], a[39][63]);
}
