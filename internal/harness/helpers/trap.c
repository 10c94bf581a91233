/* Linked into a probe, where it tells of a trap that any process of the benchmark has sprung. */
#include <signal.h>
#include <unistd.h>

static void tell(int signal_number) {
  static const char mark[] = "stepwatch: changed code\n";
  _exit(write(STDERR_FILENO, mark, sizeof mark - 1) < 0 ? 1 : 128 + signal_number);
}

__attribute__((constructor(101))) static void listen_for_traps(void) { signal(SIGTRAP, tell); }
