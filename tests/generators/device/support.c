#include "support.h"
#include <stdio.h>
long total;
int flag, dev, one;

void start(void) { flag = atoi(getenv("FLAG")), one = 1; }
void finish(void) { printf("%ld\n", total); }
@cell *same(@cell *v) { return v; }

void fill(@cell *v, int count, long k) {
  for (int i = 0; i < count; i++) v[i] = (k + 1) * (i + 7) % 9973;
}

long sum(const @cell *v, int count) {
  long s = 0;
  for (int i = 0; i < count; i++) s += v[i] * (i % 61 + 1);
  return s % 1000003;
}

/* Print the host's copy, and for each half and device the copy there and its references. */
void show(@cell *v, int count) {
  int half = (count + 1) / 2;
  printf("%ld", sum(v, count));
  for (int d = 0; d < 2; d++) {
    for (@cell *at = v; at < v + count; at += half) {
#pragma omp target update from(at[0:half]) device(d)
    }
    for (@cell *at = v; at < v + count; at += half) {
      int references = 0;
      for (; omp_target_is_present(at, d); references++) {
#pragma omp target exit data map(release: at[0:half]) device(d)
      }
      if (references) printf("/%d:%d:%ld", d, references, sum(v, count));
    }
  }
  printf("\n");
}
