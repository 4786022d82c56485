// passes: keep-resident
// expect: applied
#include <cstdio>
#include "field.hpp"
int main() {
  Field f{new double[1024](), 1024};
  for (int t = 0; t < 6; t++) f += t;
  std::printf("%.0f\n", f.u[3]);
}
