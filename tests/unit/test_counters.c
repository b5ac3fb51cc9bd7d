#include "unit.h"

#include "base/arith.h"
#include "model/counters.h"

static const struct placement everything = {NULL, INT64_MIN + 1, INT64_MAX};

/* Frees `staged`. */
static struct counter_tables place(struct counter_tables *staged, struct placement placement)
{
    struct counter_tables placed = {0};
    counter_tables_place(&placed, staged, &placement);
    counter_tables_visit(staged, vec_view_free, NULL);
    return placed;
}

static void add_sample(struct counter_tables *tables, int64_t start, int64_t end, float active,
                       float occupancy)
{
    counters_add_sample(tables, (struct counter_sample){
                                    .start = start,
                                    .end = end,
                                    .value = {active, occupancy, NAN, NAN, NAN},
                                });
}

static double mean_within(const struct counter_tables *tables, enum counter_kind kind, int64_t from,
                          int64_t to)
{
    return counter_mean(counter_within(tables, counter_find(tables, 0, kind), from, to));
}

static double memory_at(const struct counter_tables *tables, uint32_t device, int64_t time)
{
    const struct counter_series *series = counter_find(tables, device, COUNTER_MEMORY_IN_USE);
    return counter_mean(counter_over(tables, series, time, time + 1));
}

static struct counter_summary scan(const struct counter_tables *tables, int64_t from, int64_t to,
                                   bool whole_only)
{
    struct counter_summary sum = {0};
    for (size_t i = 0; i < tables->samples.count; i++) {
        const struct counter_sample *sample = &tables->samples.at[i];
        int64_t shared = overlap64(sample->start, sample->end, from, to);
        double value = sample->value[COUNTER_SM_ACTIVE];
        if (shared > 0 && (!whole_only || shared == sample->end - sample->start))
            counter_summary_add(
                &sum, (struct counter_summary){value * (double)shared, (double)shared, value});
    }
    return sum;
}

static void assert_same(struct counter_summary a, struct counter_summary b)
{
    assert_true(a.weight == b.weight && a.max == b.max && fabs(a.area - b.area) < 1e-6);
}

TEST(queries_agree_with_a_scan)
{
    uint64_t seed = 7;
    for (int trial = 0; trial < 60; trial++) {
        struct counter_tables staged = {0};
        int64_t time = 0;
        for (int64_t left = 1 + random_below(&seed, 700); left > 0; left--) {
            int64_t start = time + 20 * (random_below(&seed, 10) == 0);
            time = start + 1 + random_below(&seed, 9);
            add_sample(&staged, start, time, (float)random_below(&seed, 1000) / 1000, 0);
        }
        struct counter_tables tables = place(&staged, everything);
        const struct counter_series *series = counter_find(&tables, 0, COUNTER_SM_ACTIVE);
        for (int query = 0; query < 100; query++) {
            int64_t from = random_below(&seed, time + 20) - 10;
            int64_t to = from + random_below(&seed, query % 2 ? 20 : time);
            assert_same(counter_over(&tables, series, from, to), scan(&tables, from, to, false));
            assert_same(counter_within(&tables, series, from, to), scan(&tables, from, to, true));
        }
        counter_tables_visit(&tables, vec_view_free, NULL);
    }
}

TEST(a_kernel_gets_only_the_samples_inside_it)
{
    struct counter_tables staged = {0};
    add_sample(&staged, 100, 200, 0.5F, 1);
    add_sample(&staged, 0, 100, 1, 0.25F);
    add_sample(&staged, 200, 300, 0, NAN);
    struct counter_tables tables = place(&staged, everything);

    assert_true(isnan(mean_within(&tables, COUNTER_SM_ACTIVE, 1, 199)));
    assert_true(mean_within(&tables, COUNTER_SM_ACTIVE, 1, 299) == 0.5);
    /* Occupancy is per active SM, so the half-active sample counts half and the idle one not. */
    assert_true(mean_within(&tables, COUNTER_OCCUPANCY, 0, 300) == 0.5);
    assert_null(counter_find(&tables, 0, COUNTER_TENSOR_ACTIVE));
    assert_true(isnan(mean_within(&tables, COUNTER_TENSOR_ACTIVE, 0, 300)));
    counter_tables_visit(&tables, vec_view_free, NULL);
}

TEST(impossible_and_repeated_samples_are_left_out)
{
    struct counter_tables staged = {0};
    add_sample(&staged, 0, 100, 1.02F, -1);
    add_sample(&staged, 0, 100, 0, 0);
    add_sample(&staged, 300, 200, 0, 0);
    add_sample(&staged, INT64_MIN, INT64_MAX, 0, 0);
    add_sample(&staged, 100, 200, INFINITY, NAN);
    struct counter_tables tables = place(&staged, everything);

    assert_true(mean_within(&tables, COUNTER_SM_ACTIVE, 0, 1000) == 1);
    assert_null(counter_find(&tables, 0, COUNTER_OCCUPANCY));
    counter_tables_visit(&tables, vec_view_free, NULL);
}

static struct counter_tables two_processes_allocating(void)
{
    static const struct allocation allocations[] = {
        {30, 0xA, 0, 0, 0},  {10, 0xA, 100, 0, 0}, {0, 0xA, 7, 1, 0},
        {15, 0xB, 20, 0, 0}, {35, 0xC, 0, 0, 0},   {40, EVERY_ALLOCATION, 0, 0, 0},
        {50, 0xB, 0, 0, 0},  {60, 0xB, 1, 0, 0},   {10, 0xA, 999, 0, 2},
    };
    struct counter_tables staged = {0};
    for (size_t i = 0; i < COUNT_OF(allocations); i++)
        counters_add_allocation(&staged, allocations[i]);
    return place(&staged, (struct placement){(const int64_t[]){0, 20}, 0, INT64_MAX});
}

TEST(memory_in_use_follows_each_process_and_address)
{
    struct counter_tables tables = two_processes_allocating();
    static const double expected[][2] = {{10, 100}, {15, 120}, {19, 120}, {20, 127}, {30, 27},
                                         {35, 27},  {40, 7},   {50, 7},   {1e9, 8}};
    assert_true(isnan(memory_at(&tables, 0, 9)));
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_true(memory_at(&tables, 0, (int64_t)expected[i][0]) == expected[i][1]);
    assert_true(counter_find(&tables, 0, COUNTER_MEMORY_IN_USE)->peak == 127);
    assert_null(counter_find(&tables, 1, COUNTER_MEMORY_IN_USE));
    assert_true(memory_at(&tables, 2, 50) == 999);
    counter_tables_visit(&tables, vec_view_free, NULL);
}

TEST(a_window_starts_with_the_memory_allocated_before_it)
{
    struct counter_tables whole = two_processes_allocating();
    struct counter_tables window = place(&whole, (struct placement){NULL, 33, 45});
    assert_true(memory_at(&window, 0, 33) == 27);
    assert_true(memory_at(&window, 0, 44) == 7);
    assert_true(counter_find(&window, 0, COUNTER_MEMORY_IN_USE)->peak == 27);
    counter_tables_visit(&window, vec_view_free, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queries_agree_with_a_scan),
        cmocka_unit_test(a_kernel_gets_only_the_samples_inside_it),
        cmocka_unit_test(impossible_and_repeated_samples_are_left_out),
        cmocka_unit_test(memory_in_use_follows_each_process_and_address),
        cmocka_unit_test(a_window_starts_with_the_memory_allocated_before_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
