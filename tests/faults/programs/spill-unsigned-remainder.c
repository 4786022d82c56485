// passes: spill-private
// expect: applied
// The difference wraps around; with a sign, the size would be negative.
#include <stdio.h>
#pragma omp declare target
static double queued(unsigned head, unsigned tail, int seed) {
  int count = (head - tail) % 65536 + 1;
  double items[(head - tail) % 65536 + 1], total = 0;
  for (int k = 0; k < count; k++) items[k] = seed + k;
  for (int k = 0; k < count; k++) total += items[k];
  return total;
}
#pragma omp end declare target

int main(int argc, char **argv) {
  unsigned head = argc, tail = 65000;
  double total = 0;
#pragma omp target teams distribute parallel for reduction(+: total) num_teams(2) thread_limit(2)
  for (int i = 0; i < 64; i++) total += queued(head, tail, i);
  printf("%f\n", total);
}
