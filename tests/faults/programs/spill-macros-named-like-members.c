// passes: spill-private
// expect: applied
// flags: -Dslots=3
#include <stdio.h>
#define threads 2
#define teams 5
int main(void) {
  double out[teams];
#pragma omp target parallel for map(from: out)
  for (int i = 0; i < teams; i++) {
    double work[20000];
    for (int k = 0; k < 20000; k++) work[k] = i * k;
    out[i] = work[threads] + work[slots];
  }
  printf("%g\n", out[4]);
}
