// passes: spill-private
// options: --private-limit 256
// expect: correct
#include <stdio.h>

int main(void) {
  double out[100], w[100];
#pragma omp target teams distribute parallel for map(from: out) default(none) private(w) shared(out)
  for (size_t i = 0; i < sizeof w / sizeof *w; i++) {
    for (int j = 0; j < 100; j++) w[j] = i + j;
    out[i] = w[7];
  }
  printf("%g\n", out[99]);
}
