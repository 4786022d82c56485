// passes: spill-private
// expect: untouched
// remark: missed
#include <cstdio>

constexpr int N = 20000;
struct Point { double x = 1, y = 2; };
namespace scratch { double row[N]; }

static double asked(int i) {
  double work[N];
  decltype( work ) *whole = &work;
  work[i] = i;
  return (*whole)[i];
}

int main() {
  double out[8];
  Point points[N];
#pragma omp target teams distribute parallel for private(points) map(from: out)
  for (int i = 0; i < 8; i++) out[i] = points[i].y;
#pragma omp target teams distribute parallel for private(scratch::row) map(out)
  for (int i = 0; i < 8; i++) {
    scratch::row[i] = i;
    out[i] += scratch::row[i];
  }
#pragma omp target teams distribute parallel for map(out)
  for (int i = 0; i < 8; i++) out[i] += asked(i);
  printf("%g\n", out[7]);
}
