// passes: keep-resident
// expect: untouched
// remark: KR207
// needs: device memory
#include <cstdio>

static void run(int n) {
  double *result = nullptr;
  auto make = [&] {
    double *a = new double[n]();
    result = a;
    for (int t = 0; t < 6; t++) {
#pragma omp target teams distribute parallel for map(tofrom: a[0:n])
      for (int i = 0; i < n; i++) a[i] = a[i] * 0.5 + i % 7 + 1;
    }
  };
  make();
  printf("%g\n", result[3]);
}

int main(int argc, char **) { run(999 + argc); }
