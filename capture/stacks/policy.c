#include "capture/stacks/policy.h"

#include "base/arith.h"

enum {
    SHORT_PAUSE_NS = 100000,
    LONG_NS = 1000000, /* a pause or call this long is always worth a stack */
    /* A loop that never pauses needs its lines too. A prime stride meets each of its launches. */
    FIRST_LAUNCHES = 16,
    LAUNCH_STRIDE = 509,
    /* One that keeps giving the same stack has little more to tell. */
    DULL_REPEATS = 8,
    DULL_STRIDE = 17 * LAUNCH_STRIDE,
    /* Each nanosecond spent on a stack takes this many of the thread's to pay off. */
    WAIT_PRICE = 8,
    LAUNCH_PRICE = 500,
    CREDIT_NS = 200000000,
    /* More than this is a page fault or another process's turn, not the stack's own cost. */
    MAX_CHARGE_NS = 250000,
};

static bool afford(struct stack_policy *policy, struct allowance *allowance, int64_t now)
{
    policy->charged = allowance;
    return allowance->paid_at - now < CREDIT_NS;
}

static bool may_block(enum call_class class)
{
    return call_is_sync(class) || class == CALL_COPY || class == CALL_ALLOC || class == CALL_FREE;
}

static bool submits(enum call_class class)
{
    return class == CALL_LAUNCH || class == CALL_GRAPH_LAUNCH || class == CALL_MEMSET ||
           class == CALL_HOST_FUNCTION;
}

static bool is_query(enum call_class class)
{
    return class == CALL_STREAM_QUERY || class == CALL_EVENT_QUERY;
}

bool policy_wants_stack_on_entry(struct stack_policy *policy, enum call_class class, int64_t now)
{
    int64_t pause = now - policy->last_exit;
    policy->longest_pause = max64(policy->longest_pause, pause);
    policy->charged = NULL;
    if (pause >= LONG_NS && !submits(class))
        return true;
    if (is_query(class) && !policy->polled)
        return afford(policy, &policy->for_launches, now);
    return may_block(class) && afford(policy, &policy->for_waits, now);
}

bool policy_wants_stack_on_exit(struct stack_policy *policy, enum call_class class, int64_t entered,
                                int64_t now)
{
    policy->last_exit = now;
    policy->charged = NULL;
    policy->waited = policy->waited || call_is_sync(class);
    policy->polled = policy->polled || is_query(class);
    bool is_long = now - entered >= LONG_NS;
    if (!submits(class))
        return is_long;

    int64_t pause = policy->longest_pause;
    bool waited = policy->waited;
    policy->longest_pause = 0;
    policy->waited = policy->polled = false;
    if (++policy->launches <= FIRST_LAUNCHES || is_long || pause >= LONG_NS)
        return true;
    if (waited || pause >= SHORT_PAUSE_NS)
        return afford(policy, &policy->for_launches, now);
    if (policy->repeats < DULL_REPEATS ? policy->launches % LAUNCH_STRIDE
                                       : policy->launches % DULL_STRIDE)
        return false;
    return policy->strode = afford(policy, &policy->for_launches, now);
}

void policy_charge(struct stack_policy *policy, uint32_t stack, int64_t from, int64_t to)
{
    if (policy->strode) {
        policy->repeats = stack == policy->stride_stack ? policy->repeats + 1 : 0;
        policy->stride_stack = stack;
        policy->strode = false;
    }
    struct allowance *allowance = policy->charged;
    policy->last_exit = to;
    if (allowance) {
        int64_t price = allowance == &policy->for_waits ? WAIT_PRICE : LAUNCH_PRICE;
        allowance->paid_at =
            max64(allowance->paid_at, from) + min64(to - from, MAX_CHARGE_NS) * price;
    }
}
