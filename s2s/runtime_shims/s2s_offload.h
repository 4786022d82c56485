/* What the offload guards of s2s ask at run time. In C it includes nothing, so it may come first. */
#ifndef S2S_OFFLOAD_H
#define S2S_OFFLOAD_H

#ifdef _OPENMP
#ifdef __cplusplus
#include <omp.h>
#else
extern int omp_get_default_device(void);
extern int omp_get_num_devices(void);
extern int omp_target_is_present(const void *, int);
#endif
/* A host-only build with clang has none to link to, and no device to ask about. */
#pragma weak omp_target_is_present
#endif

/* Only the address is used, so GCC need not warn that what lies there is uninitialised. */
#if defined __GNUC__ && __GNUC__ >= 11
#define S2S_ADDRESS_ONLY __attribute__((__access__(__none__, 1)))
#else
#define S2S_ADDRESS_ONLY
#endif

static __inline__ double s2s_min(double s2s_a, double s2s_b) {
  return s2s_a < s2s_b ? s2s_a : s2s_b;
}

static __inline__ double s2s_max(double s2s_a, double s2s_b) {
  return s2s_a > s2s_b ? s2s_a : s2s_b;
}

/* How often a loop runs in all, if it is entered `entries` times and its index has `distance`
   to go. The cap keeps every sum finite. */
static __inline__ double s2s_trips(double s2s_entries, double s2s_distance, double s2s_step) {
  double s2s_each = s2s_step > 0 || s2s_step < 0 ? s2s_distance / s2s_step + 1 : 0;
  s2s_each = s2s_max(s2s_each, 0);
  if (s2s_each < 1e9) s2s_each = (int)s2s_each;
  return s2s_min(s2s_entries * s2s_each, 1e30);
}

/* The trips of a loop with `n` to do: none if that is negative. */
#if defined __cplusplus && __cplusplus >= 201103L /* a template's arguments may hold commas */
#define s2s_count(...) s2s_trips(1, (double)(__VA_ARGS__) - 1, 1)
#else
#define s2s_count(n) s2s_trips(1, (double)(n) - 1, 1)
#endif

/* Whether the device saves more than its launch and copies cost. The last four are nanoseconds:
   saved on an operation, taken by one on a lone device thread, by the launch, and by a byte. */
static __inline__ int s2s_pays(double s2s_work, double s2s_width, double s2s_bytes, double s2s_saved,
                               double s2s_alone, double s2s_launch, double s2s_byte) {
  double s2s_gain = s2s_work * (s2s_saved - s2s_alone / s2s_max(s2s_width, 1));
  return s2s_gain > s2s_launch + s2s_byte * s2s_bytes;
}

/* The same, with the costs of the default profile. */
static __inline__ int s2s_device_pays(double s2s_work, double s2s_width, double s2s_bytes) {
  return s2s_pays(s2s_work, s2s_width, s2s_bytes, 0.18, 5, 1100000, 0.11);
}

static __inline__ int s2s_default_device(void) {
#ifdef _OPENMP
  return omp_get_default_device();
#else
  return 0;
#endif
}

/* Whether `address` lies in storage that is mapped to `device`. */
S2S_ADDRESS_ONLY
static __inline__ int s2s_on_given_device(const volatile void *s2s_address, int s2s_device) {
#ifdef _OPENMP
  int s2s_devices = omp_get_num_devices();
  if (!s2s_address || s2s_devices == 0 || s2s_device == s2s_devices) return 0;
  if (s2s_device < 0 || s2s_device > s2s_devices) return 1; /* for the construct to judge */
  return omp_target_is_present((const void *)(__UINTPTR_TYPE__)s2s_address, s2s_device);
#else
  return (void)s2s_address, (void)s2s_device, 0;
#endif
}

S2S_ADDRESS_ONLY
static __inline__ int s2s_on_device(const volatile void *s2s_address) {
  return s2s_on_given_device(s2s_address, s2s_default_device());
}

#endif
