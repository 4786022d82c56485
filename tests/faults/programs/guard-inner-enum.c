// The guard stands outside the loop, where its enumerators and types cannot be named.
// passes: offload-guard
// expect: applied
#include <stdio.h>

int main(void) {
  double a[20] = {0};
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 20; i++) {
    enum { SPECIES = 3 };
    for (int k = 0; k < SPECIES; k++) a[i] += k;
  }
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 20; i++) {
    typedef char tag[5];
    for (unsigned k = 0; k < sizeof(tag); k++) a[i] += k;
  }
  printf("%g\n", a[7]);
}
