/* Runs each case that an argument numbers in a process of its own, so that a crash or a hang is
 * that case's alone. A line "== NUMBER STATUS" ends its part of both output streams. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void run(const char *number) {
  char name[64];
  snprintf(name, sizeof name, "case%s_", number); /* as Fortran compilers spell it */
  void (*entry)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, name);
  alarm(atoi(getenv("CASE_PATIENCE")));
  entry();
  exit(0);
}

int main(int count, char **words) {
  for (int at = 1; at < count; at++) {
    int status;
    pid_t child = fork();
    if (child == 0) run(words[at]);
    if (child < 0 || waitpid(child, &status, 0) < 0) return 1;
    status = WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
    for (int stream = 1; stream <= 2; stream++) dprintf(stream, "\n== %s %d\n", words[at], status);
  }
}
