/* Computes, then sleeps, between launches, and fails if a sampler disturbs it. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

int fake_launch(const char *name, void *stream, int64_t ns);

#define OWN_FRAME __attribute__((noinline))

static volatile double total;
static volatile sig_atomic_t timer_signals;

static void require(int condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "failed: %s (%s)\n", what, strerror(errno));
        exit(1);
    }
}

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* The time goes by inside libc, so naming this function takes unwinding. */
static OWN_FRAME void parse_input(double seconds)
{
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        for (int i = 0; i < 2000; i++)
            total += strtod("3.14159265358979e-7", NULL);
}

static OWN_FRAME void wait_for_data(int milliseconds)
{
    require(poll(NULL, 0, milliseconds) == 0, "an undisturbed poll");
}

static void count_signal(int number)
{
    (void)number;
    timer_signals++;
}

static void use_own_profiling_timer(void)
{
    signal(SIGPROF, count_signal);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {0, 1000}}, NULL);
    while (!timer_signals)
        parse_input(0.002);
    parse_input(0.01);
    require(timer_signals == 1, "exactly its own SIGPROF");

    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGUSR1);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    kill(getpid(), SIGUSR1);
    require(sigwaitinfo(&awaited, NULL) == SIGUSR1, "its own SIGUSR1");
}

static void fork_children(void)
{
    for (int i = 0; i < 20; i++) {
        int status = 1;
        pid_t child = fork();
        if (child == 0)
            exit(0);
        require(waitpid(child, &status, 0) == child && status == 0, "a child's exit");
    }
}

/* As a container's default profile does. */
static void forbid_perf_events(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0,
            "a seccomp filter");
}

int main(int argc, char **argv)
{
    const char *scene = argc > 1 ? argv[1] : "";
    if (strcmp(scene, "forbidden") == 0)
        forbid_perf_events();
    fake_launch("first", NULL, 1000);
    parse_input(0.15);
    fake_launch("after_computing", NULL, 1000);
    wait_for_data(150);
    fake_launch("after_sleeping", NULL, 1000);
    if (strcmp(scene, "signals") == 0) {
        use_own_profiling_timer();
        fork_children();
    }
    return 0;
}
