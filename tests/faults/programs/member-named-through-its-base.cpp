// passes: offload-guard
// options: --min-compute 5000
// expect: applied
// `&Grid::n` is a pointer to a member, not the member's address.
#include <cstdio>

template <class T> struct Grid {
  int n = 20;
  T gain = 3;
};

template <class T> struct Solver : Grid<T> {
  void step(T *u) {
#pragma omp target teams distribute parallel for map(tofrom: u[0:20])
    for (int i = 0; i < Grid<T>::n; i++) u[i] += Grid<T>::gain;
  }
};

int main() {
  double u[20] = {};
  Solver<double> solver;
  solver.step(u);
  std::printf("%.1f\n", u[19]);
}
