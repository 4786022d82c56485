// passes: offload-guard
// expect: applied
#include <array>
#include <cstdio>

struct Grid {
  std::array<double, 1000> u;
  void add() {
#pragma omp target teams distribute parallel for
    for (size_t i = 0; i < u.size(); i++) u[i] += i;
  }
};

int main() {
  Grid grid{};
  grid.add();
  printf("%g\n", grid.u[9]);
}
