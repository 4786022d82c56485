/* Exercises the shim. It replaces pthread_create, to see and to refuse the helper threads. */
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "s2s_transfer.h"

enum { N = 1 << 17 };

static _Atomic int helpers, most_cpus, fewest_cpus = CPU_SETSIZE;
static int refuse;

struct start { void *(*routine)(void *), *argument; };

static void *observed(void *argument) {
  struct start start = *(struct start *)argument;
  cpu_set_t cpus;
  free(argument);
  sched_getaffinity(0, sizeof cpus, &cpus);
  if (CPU_COUNT(&cpus) < fewest_cpus) fewest_cpus = CPU_COUNT(&cpus);
  if (CPU_COUNT(&cpus) > most_cpus) most_cpus = CPU_COUNT(&cpus);
  return start.routine(start.argument);
}

int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*routine)(void *), void *argument) {
  if (refuse) return EAGAIN;
  struct start *start = malloc(sizeof *start);
  *start = (struct start){routine, argument};
  helpers++;
  return __real_pthread_create(thread, attributes, observed, start);
}

static int last_on_device(int *v, int device) {
  int last;
#pragma omp target map(alloc: v[0:N]) map(from: last) device(device)
  last = v[N - 1];
  return last;
}

static void copy_now(s2s_motion motion, int *v, int value) {
  v[N - 1] = value;
  s2s_copy copy = s2s_issue(motion, v, N * sizeof *v, S2S_DEFAULT_DEVICE);
  s2s_wait(&copy);
  if (motion != S2S_UPDATE) s2s_release(&copy);
}

static void *exercise(void *unused) {
  int *v = calloc(N, sizeof *v);
  omp_set_default_device(1);
  for (int round = 0; round < 20; round++) {
    v[N - 1] = 1;
    s2s_copy whole = s2s_issue(S2S_MAP, v, N * sizeof *v, S2S_DEFAULT_DEVICE);
    s2s_copy part = s2s_issue(S2S_MAP, v + 8, 8 * sizeof *v, 1);
    s2s_copy none = s2s_no_copy();
    s2s_wait(&whole), s2s_wait(&part), s2s_wait(&none);
    assert(!omp_target_is_present(v, 0) && last_on_device(v, 1) == 1);
    copy_now(S2S_MAP, v, 2);
    assert(last_on_device(v, 1) == 1);
    copy_now(S2S_MAP_ALWAYS, v, 3);
    assert(last_on_device(v, 1) == 3);
    copy_now(S2S_UPDATE, v, 4);
    assert(last_on_device(v, 1) == 4);
    s2s_release(&part), s2s_release(&none);
    assert(omp_target_is_present(v, 1));
    s2s_release(&whole);
    assert(!omp_target_is_present(v, 1));
  }
  free(v);
  return unused;
}

static int arrives_before_its_wait(void) {
  static char small[64];
  s2s_copy copy = s2s_issue(S2S_MAP, small, sizeof small, 0);
  int present = omp_target_is_present(small, 0);
  s2s_wait(&copy);
  s2s_release(&copy);
  return present;
}

int main(int argc, char **argv) {
  cpu_set_t cpus;
  pthread_t other;
  refuse = argc > 1 && strcmp(argv[1], "refuse") == 0;
  int early = arrives_before_its_wait();
  sched_getaffinity(0, sizeof cpus, &cpus);
  int available = CPU_COUNT(&cpus);
  CPU_ZERO(&cpus);
  CPU_SET(sched_getcpu(), &cpus);
  sched_setaffinity(0, sizeof cpus, &cpus);

  __real_pthread_create(&other, NULL, exercise, NULL);
  exercise(NULL);
  pthread_join(other, NULL);
  assert(most_cpus <= available);
  printf("helpers=%d pinned=%d early=%d\n", helpers > 0, fewest_cpus < available, early);
}
