// passes: spill-private
// options: --private-limit 256
// flags: -DDEEP
// expect: correct
#include <stdio.h>

#ifdef DEEP
#define DEPTH 2
#else
#define DEPTH 1
#endif

int main(void) {
  double out[8][8], work[512];
#pragma omp target teams distribute parallel for collapse(DEPTH) private(work) map(from: out)
  for (int i = 0; i < 8; i++) {
    for (int j = 0; j < 8; j++) {
      for (int k = 0; k < 512; k++) work[k] = i + j * k;
      out[i][j] = work[511 - i];
    }
  }
  printf("%g %g\n", out[1][2], out[7][7]);
  return 0;
}
