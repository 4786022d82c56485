// passes: offload-guard
// options: --min-compute 5000
// expect: correct
// A bit-field has no address, also where the layout of its class is not known.
#include <cstdio>

struct Grid {
  int n = 20;
};

struct Solver : Grid {
  unsigned forced : 1;

  void step(double *u) {
#pragma omp target teams distribute parallel for map(tofrom: u[0:20])
    for (int i = 0; i < n; i++) u[i] += forced;
  }
};

int main() {
  double u[20] = {};
  Solver solver;
  solver.forced = 1;
  solver.step(u);
  std::printf("%.1f\n", u[19]);
}
