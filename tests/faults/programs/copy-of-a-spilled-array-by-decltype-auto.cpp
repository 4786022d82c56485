// passes: spill-private
// expect: untouched
// remark: SP204
#include <array>
#include <cstdio>

static decltype(auto) column(int s) {
  std::array<double, 20000> w;
  w[0] = s;
  return w;
}

static double change(int s) {
  std::array<double, 20000> w;
  w[0] = s;
  decltype(auto) old = w;
  w[0] += 100;
  return w[0] - old[0];
}

int main() {
  double o[8];
#pragma omp target teams distribute parallel for map(from: o)
  for (int i = 0; i < 8; i++) {
    const auto &a = column(i);
    const auto &b = column(i + 5);
    o[i] = a[0] - b[0] + change(i);
  }
  std::printf("%.1f\n", o[7]);
}
