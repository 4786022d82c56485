// One declaration cannot become two in the header of a loop.
// passes: spill-private
// expect: correct
// options: --private-limit 1000
#include <stdio.h>

int main(void) {
  double out[9] = {0};
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 9; i++)
    for (double t[500] = {1}, *p = t; p < t + 3; p++) out[i] += *p + i;
  printf("%g\n", out[4]);
}
