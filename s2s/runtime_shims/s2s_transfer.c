/* Host-to-device copies on a helper thread, for code rewritten by s2s.
 *
 * Outside a parallel region libgomp runs a `nowait` transfer at once, so it overlaps nothing.
 * Here a thread runs the same directive on the item's bytes. The OpenMP runtime still decides
 * whether the data is present, and counts the reference.
 *
 * S2S_TRANSFERS=delay puts each copy off until its wait; S2S_TRANSFERS=blocking makes it at
 * once. A correct program gives the same result at both extremes. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "s2s_transfer.h"

#include <stdarg.h>
#include <stdint.h>

s2s_copy s2s_no_copy(void) {
  s2s_copy none = {NULL, 0, 0, NULL};
  return none;
}

s2s_copy s2s_issue(s2s_motion motion, const void *start, size_t bytes, int device) {
  return s2s_issue_via(motion, start, bytes, device, NULL);
}

void s2s_wait_all(int count, ...) {
  va_list copies;
  va_start(copies, count);
  while (count-- > 0) s2s_wait(va_arg(copies, s2s_copy *));
  va_end(copies);
}

#ifdef __cplusplus
extern "C" {
#endif

/* For s2s_transfer_mod.f90, where c_loc does not take a polymorphic variable. */
intptr_t s2s_address(void *);
intptr_t s2s_address(void *variable) { return (intptr_t)variable; }

/* For the module of version 0.1, which a tree that was rewritten in place may still hold.
   The Fortran standard fixes the first members of a descriptor. */
struct s2s_descriptor {
  const void *base_address;
  size_t element_bytes;
};

s2s_copy s2s_issue_array(int, const struct s2s_descriptor *, size_t, int);
s2s_copy s2s_issue_array(int motion, const struct s2s_descriptor *array, size_t count, int device) {
  return s2s_issue((s2s_motion)motion, array->base_address, count * array->element_bytes, device);
}

#ifdef __cplusplus
}
#endif

#ifndef _OPENMP

s2s_copy s2s_issue_via(s2s_motion motion, const void *start, size_t bytes, int device,
                       const volatile void *base) {
  (void)motion, (void)start, (void)bytes, (void)device, (void)base;
  return s2s_no_copy();
}
void s2s_wait(s2s_copy *copy) { (void)copy; }
void s2s_release(s2s_copy *copy) { (void)copy; }
void s2s_release_from(s2s_copy *copy) { (void)copy; }

#else

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* A smaller copy is over before a thread has started. */
#ifndef S2S_THREAD_BYTES
#define S2S_THREAD_BYTES (256 * 1024)
#endif

struct s2s_job {
  s2s_motion motion;
  const char *start;
  size_t bytes;
  int device;
  const volatile void *base;
  int delayed;
  pthread_t helper;
  struct s2s_job *older;
};

/* The copies that have begun and not ended, newest first. */
static struct s2s_job *running;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t one_ended = PTHREAD_COND_INITIALIZER;

static void transfer(const struct s2s_job *job) {
  const char *start = job->start;
  size_t bytes = job->bytes;
  int device = job->device;
  struct holder { const char *pointer; } *base = (struct holder *)(uintptr_t)job->base;
  ptrdiff_t first = base ? start - base->pointer : 0;
  (void)start; /* GCC does not count a standalone directive as a use */
  if (job->motion == S2S_UPDATE) {
#pragma omp target update to(start[0:bytes]) device(device)
    return;
  }
#if defined(__clang__) && __clang_major__ >= 22
  /* This runtime attaches a pointer only while one of its ends is being mapped, so it has to
   * happen now. The others attach when the program's own directive runs. */
  if (base) {
    if (job->motion == S2S_MAP) {
#pragma omp target enter data map(to: base->pointer[first:bytes]) device(device)
    } else {
#pragma omp target enter data map(always, to: base->pointer[first:bytes]) device(device)
    }
    return;
  }
#endif
  if (base) start = base->pointer; /* a kernel may look for the item from there */
  if (job->motion == S2S_MAP) {
#pragma omp target enter data map(to: start[first:bytes]) device(device)
  } else {
#pragma omp target enter data map(always, to: start[first:bytes]) device(device)
  }
}

static int has_to_queue(const struct s2s_job *job) {
  const struct s2s_job *other;
  for (other = job->older; other; other = other->older)
    if (other->device == job->device &&
        (uintptr_t)other->start < (uintptr_t)job->start + job->bytes &&
        (uintptr_t)job->start < (uintptr_t)other->start + other->bytes)
      return 1;
  return 0;
}

static void begin(struct s2s_job *job) {
  pthread_mutex_lock(&lock);
  job->older = running;
  running = job;
  pthread_mutex_unlock(&lock);
}

/* Copies of the same memory keep their order: a whole has to be mapped before its part. */
static void *complete(void *argument) {
  struct s2s_job *job = (struct s2s_job *)argument, **link = &running;
  pthread_mutex_lock(&lock);
  while (has_to_queue(job)) pthread_cond_wait(&one_ended, &lock);
  pthread_mutex_unlock(&lock);

  transfer(job);

  pthread_mutex_lock(&lock);
  while (*link != job) link = &(*link)->older;
  *link = job->older;
  pthread_cond_broadcast(&one_ended);
  pthread_mutex_unlock(&lock);
  return NULL;
}

#ifdef __GLIBC__
/* The CPUs that the process was given, by taskset or an MPI launcher. */
static cpu_set_t given_cpus;

__attribute__((__constructor__)) static void note_given_cpus(void) {
  sched_getaffinity(0, sizeof given_cpus, &given_cpus);
}

/* libgomp may have bound the first thread before that. Its places hold the other CPUs. */
static void add_places(void) {
  int place, k, ids[CPU_SETSIZE];
  for (place = 0; place < omp_get_num_places(); place++) {
    int count = omp_get_place_num_procs(place);
    if (count > CPU_SETSIZE) continue;
    omp_get_place_proc_ids(place, ids);
    for (k = 0; k < count; k++) CPU_SET((size_t)ids[k], &given_cpus);
  }
}
#endif

/* A new thread inherits its parent's pinning, and would take turns with the work on one core. */
static int create_unpinned(struct s2s_job *job) {
#ifdef __GLIBC__
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_attr_t attributes;
  pthread_once(&once, add_places);
  if (pthread_attr_init(&attributes) == 0) {
    int failed = pthread_attr_setaffinity_np(&attributes, sizeof given_cpus, &given_cpus) ||
                 pthread_create(&job->helper, &attributes, complete, job);
    pthread_attr_destroy(&attributes);
    if (!failed) return 1;
  }
#endif
  return pthread_create(&job->helper, NULL, complete, job) == 0;
}

static int start_helper(struct s2s_job *job) {
  sigset_t all, previous;
  int started;
  sigfillset(&all); /* the program's signal handlers must not run on the helper */
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  started = create_unpinned(job);
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  return started;
}

/* libgomp holds a lock while it copies, so even a small copy has to wait for a running one. */
static int is_quick(size_t bytes) {
  int quick;
  pthread_mutex_lock(&lock);
  quick = bytes < S2S_THREAD_BYTES && !running;
  pthread_mutex_unlock(&lock);
  return quick;
}

static int mode_is(const char *name) {
  const char *mode = getenv("S2S_TRANSFERS");
  return mode && strcmp(mode, name) == 0;
}

s2s_copy s2s_issue_via(s2s_motion motion, const void *start, size_t bytes, int device,
                       const volatile void *base) {
  s2s_copy copy = s2s_no_copy();
  struct s2s_job on_stack, *job = NULL;
  int delayed = mode_is("delay");
  if (!start || !bytes || omp_get_num_devices() == 0) return copy;

  /* The default device belongs to the calling task; a helper would see device 0. */
  if (device == S2S_DEFAULT_DEVICE) device = omp_get_default_device();
  copy.s2s_start = start;
  copy.s2s_bytes = bytes;
  copy.s2s_device = device;

  if (delayed || !(is_quick(bytes) || mode_is("blocking")))
    job = (struct s2s_job *)malloc(sizeof *job);
  if (!job) job = &on_stack;
  job->motion = motion;
  job->start = (const char *)start;
  job->bytes = bytes;
  job->device = device;
  job->base = base;
  job->delayed = delayed && job != &on_stack;

  if (!job->delayed) begin(job);
  if (job != &on_stack && (job->delayed || start_helper(job))) {
    copy.s2s_pending = job;
  } else {
    complete(job);
    if (job != &on_stack) free(job);
  }
  return copy;
}

void s2s_wait(s2s_copy *copy) {
  struct s2s_job *job = copy->s2s_pending;
  if (!job) return;
  if (job->delayed) {
    begin(job);
    complete(job);
  } else {
    pthread_join(job->helper, NULL);
  }
  free(job);
  copy->s2s_pending = NULL;
}

void s2s_release(s2s_copy *copy) {
  const char *start = (const char *)copy->s2s_start;
  size_t bytes = copy->s2s_bytes;
  (void)start;
  if (!bytes) return;
#pragma omp target exit data map(release: start[0:bytes]) device(copy->s2s_device)
  copy->s2s_bytes = 0;
}

void s2s_release_from(s2s_copy *copy) {
  char *start = (char *)(uintptr_t)copy->s2s_start;
  size_t bytes = copy->s2s_bytes;
  (void)start;
  if (!bytes) return;
#pragma omp target exit data map(from: start[0:bytes]) device(copy->s2s_device)
  copy->s2s_bytes = 0;
}

#endif
