#include "tests/unit/unit.h"

#include "capture/stacks/policy.h"

enum { US = 1000 };

struct thread {
    struct stack_policy policy;
    int64_t now;
    int64_t stack_cost;
    int64_t spent;
    uint32_t stack;
    bool has_one_site;
};

static struct thread new_thread(int64_t stack_cost)
{
    return (struct thread){.now = INT64_C(5000000000), .stack_cost = stack_cost};
}

static void take_stack(struct thread *thread)
{
    thread->stack += !thread->has_one_site;
    policy_charge(&thread->policy, thread->stack, thread->now, thread->now + thread->stack_cost);
    thread->now += thread->stack_cost;
    thread->spent += thread->stack_cost;
}

/* Returns whether the call got a stack. */
static bool call(struct thread *thread, int64_t pause, enum call_class class, int64_t duration)
{
    thread->now += pause;
    bool before = policy_wants_stack_on_entry(&thread->policy, class, thread->now);
    if (before)
        take_stack(thread);
    int64_t entered = thread->now;
    thread->now += duration;
    bool after = policy_wants_stack_on_exit(&thread->policy, class, entered, thread->now);
    if (after && !before)
        take_stack(thread);
    return before || after;
}

static int launch(struct thread *thread, int count)
{
    int stacks = 0;
    while (count--)
        stacks += call(thread, US, CALL_LAUNCH, 4 * US);
    return stacks;
}

TEST(a_loop_of_launches_has_few_stacks)
{
    struct thread thread = new_thread(2 * US);
    assert_int_equal(launch(&thread, 16), 16);
    assert_in_range(launch(&thread, 10000), 15, 25);
    assert_true(call(&thread, US, CALL_LAUNCH, 5000 * US));
}

TEST(a_loop_with_one_site_has_fewer_until_it_changes)
{
    struct thread thread = new_thread(2 * US);
    thread.has_one_site = true;
    launch(&thread, 10000);
    assert_in_range(launch(&thread, 100000), 11, 12);
    thread.has_one_site = false;
    assert_in_range(launch(&thread, 100000), 180, 200);
}

TEST(a_polling_loop_has_one_stack_and_any_call_after_a_long_pause_has_one)
{
    struct thread thread = new_thread(2 * US);
    launch(&thread, 20);
    assert_true(call(&thread, US, CALL_STREAM_QUERY, US));
    assert_false(call(&thread, US, CALL_STREAM_QUERY, US));
    assert_true(call(&thread, 1000 * US, CALL_LOAD, US));
    assert_int_equal(launch(&thread, 2), 1);
}

TEST(waits_and_the_launches_after_them_or_a_pause_have_stacks)
{
    struct thread thread = new_thread(2 * US);
    launch(&thread, 20);
    assert_true(call(&thread, US, CALL_COPY, 9 * US));
    assert_true(call(&thread, US, CALL_FREE, 9 * US));
    assert_true(call(&thread, US, CALL_STREAM_SYNC, 9 * US));
    assert_true(call(&thread, US, CALL_LAUNCH, 4 * US));
    assert_false(call(&thread, 300 * US, CALL_EVENT_RECORD, US));
    assert_true(call(&thread, US, CALL_GRAPH_LAUNCH, 4 * US));
    assert_false(call(&thread, US, CALL_LAUNCH, 4 * US));
}

TEST(costly_stacks_stay_within_their_share_and_long_pauses_keep_theirs)
{
    struct thread thread = new_thread(30 * US);
    int64_t start = thread.now;
    for (int step = 0; step < 500; step++) {
        for (int i = 0; i < 400; i++)
            call(&thread, i % 4 ? 20 * US : 120 * US, CALL_LAUNCH, 5 * US);
        assert_true(call(&thread, US, CALL_STREAM_SYNC, 10 * US));
        assert_true(call(&thread, 1500 * US, CALL_LAUNCH, 5 * US));
    }
    assert_in_range(thread.spent, 1, (thread.now - start) / 100);
}

TEST(a_loop_of_waits_is_thinned_out)
{
    struct thread thread = new_thread(30 * US);
    int64_t start = thread.now;
    for (int i = 0; i < 1000000; i++)
        call(&thread, US, CALL_DEVICE_SYNC, 2 * US);
    assert_in_range(thread.spent, (thread.now - start) / 10, (thread.now - start) / 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_of_launches_has_few_stacks),
        cmocka_unit_test(a_loop_with_one_site_has_fewer_until_it_changes),
        cmocka_unit_test(a_polling_loop_has_one_stack_and_any_call_after_a_long_pause_has_one),
        cmocka_unit_test(waits_and_the_launches_after_them_or_a_pause_have_stacks),
        cmocka_unit_test(costly_stacks_stay_within_their_share_and_long_pauses_keep_theirs),
        cmocka_unit_test(a_loop_of_waits_is_thinned_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
