// passes: keep-resident
// expect: applied
#include <cstdio>

namespace grid { int cells = 1000; }
namespace other { int size = 5; }
static int size = 1000;

static void imported(double *a) {
  using namespace grid;
#pragma omp target teams distribute parallel for map(a[0:cells])
  for (int i = 0; i < cells; i++) a[i] += i;
}

static void hidden(double *a) {
#pragma omp target teams distribute parallel for map(a[0:size])
  for (int i = 0; i < size; i++) a[i] += i;
}

static void cast(double *a, long n) {
  using count = int;
#pragma omp target teams distribute parallel for map(a[0:static_cast<count>(n)])
  for (int i = 0; i < n; i++) a[i] += i;
}

int main() {
  using other::size;
  double *a = new double[1000]();
  for (int t = 0; t < size; t++) imported(a);
  printf("%g\n", a[900]);
  for (int t = 0; t < size; t++) hidden(a);
  printf("%g\n", a[900]);
  for (int t = 0; t < size; t++) cast(a, 1000);
  printf("%g\n", a[900]);
}
