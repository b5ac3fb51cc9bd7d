/* The pure parts of `record --watch`. */
#include "unit.h"

#include "capture/output/held_events.h"
#include "capture/watch/allowance.h"
#include "capture/watch/loops.h"
#include "capture/watch/optimizer_end.h"
#include "capture/watch/pace.h"
#include "format/watch_records.h"

#define MS INT64_C(1000000)
#define SECOND (1000 * MS)

static uint32_t tokens[1 << 16];
static size_t token_count;

static uint32_t add_token(uint64_t name, enum token_kind kind)
{
    return tokens[token_count++] = make_token(name, kind);
}

static void add_layers(int count, bool each_syncs)
{
    for (int layer = 0; layer < count; layer++) {
        for (int kernel = 0; kernel < 12; kernel++)
            add_token(100 + kernel, TOKEN_KERNEL);
        if (each_syncs)
            add_token(200, TOKEN_SYNC);
    }
    for (int kernel = 0; kernel < 8; kernel++)
        add_token(300 + kernel, TOKEN_KERNEL);
}

TEST(the_anchor_is_the_steps_sync_and_not_a_layers_or_a_loggers)
{
    for (int layers = 2; layers <= 96; layers *= 2) {
        token_count = 0;
        for (int step = 0; step < 60; step++) {
            add_layers(layers, true);
            add_token(1, TOKEN_COPY);
            add_token(2, TOKEN_SYNC);
            if (step % 10 == 0)
                add_token(3, TOKEN_SYNC);
        }
        assert_int_equal(anchor_choose(tokens, token_count, true), make_token(2, TOKEN_SYNC));
    }
}

TEST(a_graph_counts_steps_that_sync_seldom)
{
    token_count = 0;
    for (int step = 0; step < 200; step++) {
        add_token(1, TOKEN_GRAPH);
        if (step % 10 == 0)
            add_token(2, TOKEN_SYNC);
    }
    assert_int_equal(anchor_choose(tokens, token_count, false), make_token(1, TOKEN_GRAPH));
}

TEST(a_kernel_is_the_last_resort_and_uploads_alone_are_no_loop)
{
    token_count = 0;
    for (int step = 0; step < 20; step++)
        add_layers(6, false);
    assert_int_equal(anchor_choose(tokens, token_count, false), 0);
    uint32_t anchor = anchor_choose(tokens, token_count, true);
    size_t beats = 0;
    for (size_t i = 0; i < token_count; i++)
        beats += tokens[i] == anchor;
    assert_int_equal(beats, 20);

    for (token_count = 0; token_count < 400; add_token(2, TOKEN_SYNC))
        add_token(1, TOKEN_COPY);
    assert_int_equal(anchor_choose(tokens, token_count, true), 0);
}

static const struct found_loop *tick(void)
{
    static int64_t now;
    return loops_follow(now += SECOND / 5, true);
}

/* Ten steps a tick, each with a kernel, a copy and a sync. Returns the loop as it was noticed. */
static struct found_loop run_loop(uint64_t kind, int seconds)
{
    struct found_loop noticed = {0};
    for (int step = 1; step <= 50 * seconds; step++) {
        loops_hear(make_token(kind, TOKEN_KERNEL));
        loops_hear(make_token(kind, TOKEN_COPY));
        loops_hear(make_token(kind, TOKEN_SYNC));
        const struct found_loop *loop = step % 10 ? NULL : tick();
        noticed = loop ? *loop : noticed;
    }
    return noticed;
}

TEST(short_work_is_a_slow_step_and_a_loop_that_comes_back_is_known_at_once)
{
    struct found_loop training = run_loop(1, 10);
    assert_int_equal(training.steps, 10);
    assert_int_equal(run_loop(2, 8).number, 0);
    assert_int_equal(run_loop(1, 2).number, 0);
    struct found_loop evaluation = run_loop(2, 25);
    assert_int_equal(evaluation.number, training.number + 1);
    assert_in_range(evaluation.steps, 50 * (8 + 19), 50 * (8 + 21));
    struct found_loop again = run_loop(1, 1);
    assert_int_equal(again.number, training.number);
    assert_int_equal(again.steps, 50 * 12 + 10);
}

TEST(steps_are_counted_from_before_their_sync_was_heard_and_without_trials)
{
    for (uint64_t kernel = 11; kernel < 19; kernel += 2)
        for (int trial = 0; trial < 2 * 20; trial++)
            loops_hear(make_token(kernel + trial % 2, TOKEN_KERNEL));
    const struct found_loop *loop = NULL;
    uint64_t steps = 0;
    for (; !loop && steps < 10000; loop = tick()) {
        for (uint64_t kernel = 10; kernel < 19; kernel++)
            loops_hear(make_token(kernel, TOKEN_KERNEL));
        if (++steps > 5)
            loops_hear(make_token(10, TOKEN_SYNC));
    }
    assert_non_null(loop);
    assert_int_equal(loop->steps, steps);
}

/* Each letter is a launch. Returns how many steps were counted. */
static int64_t play_steps(struct optimizer_end *end, const char *step, int count)
{
    static int64_t launches;
    int64_t ends = 0;
    while (count-- > 0) {
        int64_t before = ends;
        for (const char *token = step; *token; token++) {
            if (optimizer_end_hear(end, (uint32_t)*token, ++launches)) {
                ends++;
                launches = 0;
            }
        }
        if (ends == before && optimizer_end_needs_marks(end, launches)) {
            ends += optimizer_end_mark(end, (uint32_t)step[strlen(step) - 1], launches);
            launches = 0;
        }
    }
    return ends;
}

TEST(the_optimizers_last_kernel_counts_steps_as_its_callback_did)
{
    struct optimizer_end end = {0};
    assert_int_equal(play_steps(&end, "fffffbbbbbbbbbbbxyy", 100), 100);
    assert_true(optimizer_end_is_learnt(&end));
    assert_int_equal(play_steps(&end, "ffbbbffbbbffbbbffbbbxyxyxy", 10), 10);
    assert_int_equal(optimizer_end_mark(&end, 'y', 4), 0);
    assert_int_equal(play_steps(&end, "fffffbbbbbbbbbbbxzz", 100), 100);
    assert_true(optimizer_end_is_learnt(&end));
}

TEST(a_kernel_that_the_model_has_too_or_that_changes_does_not_stand_in)
{
    struct optimizer_end end = {0};
    assert_int_equal(play_steps(&end, "ffyffbbbbbbbbxy", 100), 100);
    assert_false(optimizer_end_is_learnt(&end));
    for (int step = 0; step < 100; step++)
        assert_int_equal(play_steps(&end, step % 2 ? "ffffbbbbg" : "ffffbbbbd", 1), 1);
    assert_false(optimizer_end_is_learnt(&end));
}

static struct pace pace;
static struct slow_step found[16];
static size_t found_count;
static struct watched_step last;

static void note_slow_step(const struct slow_step *slow)
{
    assert_in_range(found_count, 0, COUNT_OF(found) - 1);
    found[found_count++] = *slow;
}

static void start_pace(void)
{
    pace = (struct pace){.slowdown_percent = 50, .on_slow_step = note_slow_step};
    last = (struct watched_step){.end = SECOND, .index = UINT64_MAX};
    found_count = 0;
}

static void add_steps(int count, int64_t duration, bool is_traced)
{
    for (int i = 0; i < count; i++) {
        last = (struct watched_step){
            last.end, last.end + duration, {duration}, last.index + 1, .is_traced = is_traced};
        pace_add(&pace, &last);
    }
}

TEST(a_slow_step_is_kept_with_the_steps_before_it)
{
    start_pace();
    add_steps(100, 20 * MS, false);
    add_steps(1, 29 * MS, false);
    add_steps(99, 20 * MS, false);
    add_steps(1, 50 * MS, false);
    assert_int_equal(pace_horizon(&pace, last.end), last.start - 8 * 20 * MS);
    add_steps(10, 20 * MS, false);
    assert_int_equal(found_count, 1);
    assert_int_equal(found[0].step.index, 200);
    assert_int_equal(found[0].excess, 30 * MS);
    assert_int_equal(found[0].steps_before, 8);
    assert_int_equal(pace.stretch.steps, 211);
    assert_int_equal(pace.stretch.longest, 50 * MS);
    assert_int_equal(pace.stretch.ordinary_steps, 210);
    assert_int_equal(pace.stretch.ordinary_time, (209 * 20 + 29) * MS);
}

TEST(a_wait_that_the_next_steps_make_up_for_is_not_slow)
{
    start_pace();
    add_steps(100, 20 * MS, false);
    add_steps(1, 56 * MS, false);
    add_steps(2, 2 * MS, false);
    add_steps(10, 20 * MS, false);
    assert_int_equal(found_count, 0);
}

TEST(steps_that_take_turns_and_traced_steps_are_not_slow)
{
    start_pace();
    for (int i = 0; i < 100; i++) {
        add_steps(1, 80 * MS, false);
        add_steps(1, 600 * MS, false);
    }
    assert_int_equal(found_count, 0);
    start_pace();
    add_steps(100, 20 * MS, false);
    add_steps(12, 45 * MS, true);
    add_steps(1, 400 * MS, true);
    add_steps(10, 20 * MS, false);
    assert_int_equal(found_count, 1);
    assert_int_equal(pace.usual[MEASURE_DURATION], 20 * MS);
}

TEST(a_stretch_of_steps_that_take_turns_needs_many)
{
    start_pace();
    add_steps(16, 300 * MS, false);
    assert_true(pace_stretch_is_telling(&pace));
    start_pace();
    for (int steps = 2; steps <= 60; steps += 2) {
        add_steps(1, 80 * MS, false);
        add_steps(1, 520 * MS, false);
        assert_int_equal(pace_stretch_is_telling(&pace), steps >= 48);
    }
}

TEST(what_is_kept_grows_with_the_logarithm_of_the_run)
{
    struct allowance allowance = {.credit = 3, .least_price = 120 * SECOND, .part = 50};
    int64_t kept = 0, day = 86400 * SECOND;
    for (int64_t time = 0; time < 100 * day; time += 10 * SECOND) {
        kept += allowance_take(&allowance, time);
        if (time == 30 * SECOND)
            assert_int_equal(kept, 3);
    }
    assert_in_range(kept, 300, 450);
}

TEST(held_events_keep_their_order_and_the_oldest_go_first)
{
    static uint8_t bytes[1 << 20];
    struct chunk_body body;
    for (uint8_t i = 1; i <= 6; i++) {
        memset(bytes, i, sizeof bytes);
        held_events_add(&(struct chunk_body){.bytes = bytes, .length = sizeof bytes - i}, i);
    }
    held_events_forget(2);
    assert_true(held_events_take(&body));
    assert_int_equal(body.bytes[body.length - 1], 4);
    held_events_forget(6);
    assert_true(held_events_take(&body));
    assert_int_equal(body.length, sizeof bytes - 6);
    assert_int_equal(body.bytes[0], 6);
    assert_false(held_events_take(&body));
}

TEST(slowdowns_are_read_as_shares_or_factors)
{
    assert_int_equal(slowdown_percent("30%"), 30);
    assert_int_equal(slowdown_percent("1.25x"), 25);
    assert_int_equal(slowdown_percent("3x"), 200);
    static const char *const bad[] = {"",    "1", "0%",  "1x",
                                      "-5%", "x", "2xx", "99999999999999999999%"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(slowdown_percent(bad[i]), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_anchor_is_the_steps_sync_and_not_a_layers_or_a_loggers),
        cmocka_unit_test(a_graph_counts_steps_that_sync_seldom),
        cmocka_unit_test(a_kernel_is_the_last_resort_and_uploads_alone_are_no_loop),
        cmocka_unit_test(short_work_is_a_slow_step_and_a_loop_that_comes_back_is_known_at_once),
        cmocka_unit_test(steps_are_counted_from_before_their_sync_was_heard_and_without_trials),
        cmocka_unit_test(the_optimizers_last_kernel_counts_steps_as_its_callback_did),
        cmocka_unit_test(a_kernel_that_the_model_has_too_or_that_changes_does_not_stand_in),
        cmocka_unit_test(a_slow_step_is_kept_with_the_steps_before_it),
        cmocka_unit_test(a_wait_that_the_next_steps_make_up_for_is_not_slow),
        cmocka_unit_test(steps_that_take_turns_and_traced_steps_are_not_slow),
        cmocka_unit_test(a_stretch_of_steps_that_take_turns_needs_many),
        cmocka_unit_test(what_is_kept_grows_with_the_logarithm_of_the_run),
        cmocka_unit_test(held_events_keep_their_order_and_the_oldest_go_first),
        cmocka_unit_test(slowdowns_are_read_as_shares_or_factors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
