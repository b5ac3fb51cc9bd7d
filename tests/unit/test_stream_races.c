/* The race finder, against a reference that compares each byte and walks a dependency graph. */
#include "capture/stream_check/graph.h"
#include "tests/unit/unit.h"

#include <string.h>

enum { BYTES = 96, STREAMS = 4, EVENTS = 3, MAX_OPERATIONS = 64, PROGRAMS = 300 };

static const struct order_stream streams[STREAMS] = {
    {1, 0, HOLDER_LEGACY_STREAM},
    {1, 10, HOLDER_BLOCKING_STREAM},
    {1, 20, HOLDER_NON_BLOCKING_STREAM},
    {1, 30, HOLDER_NON_BLOCKING_STREAM},
};

static struct race_finder finder;
static struct stream_race last_race;
static uint64_t reported; /* a bit for each earlier operation */
static int race_count, flag_count;

static void on_race(const struct stream_race *race)
{
    last_race = *race;
    reported |= UINT64_C(1) << race->earlier->call.time % MAX_OPERATIONS;
    race_count++;
}

static void on_flag(uint32_t stream, uint32_t other)
{
    assert_int_not_equal(stream, other);
    flag_count++;
}

static int reset(void **state __attribute__((unused)))
{
    races_forget_all(&finder);
    assert_int_equal(finder.held_runs, 0);
    finder.on_race = on_race;
    finder.on_flag = on_flag;
    race_count = flag_count = 0;
    return 0;
}

static void add(uint32_t stream, struct footprint footprint, int64_t number)
{
    footprint_settle(&footprint);
    races_add(&finder,
              (struct checked_operation){
                  streams[stream], stream, {number, 1, 0}, footprint, true, NULL, false, NULL});
}

static void touch(uint32_t stream, uint64_t from, uint64_t to, enum access_kind kind)
{
    struct footprint footprint = {0};
    footprint_add(&footprint, (struct byte_run){from, to}, kind);
    add(stream, footprint, 0);
}

static void follow(enum call_role role, uint32_t stream, uint64_t object)
{
    races_follow(&finder, &(struct ordering_call){role, streams[stream], {object}, {7, 1, 0}});
}

/* Sets of operations, one bit each. */
static struct reference {
    int count;
    uint8_t kinds[MAX_OPERATIONS][BYTES]; /* a bit for each enum access_kind */
    uint32_t stream_of[MAX_OPERATIONS];
    uint64_t behind_stream[STREAMS];
    uint64_t behind_event[EVENTS];
    uint64_t finished;
} model;

static uint64_t enqueue(uint32_t stream)
{
    if (stream < 2) /* the legacy stream and the blocking one */
        model.behind_stream[stream] |= model.behind_stream[!stream];
    return model.behind_stream[stream];
}

static bool bytes_conflict(int first, int second, int byte)
{
    for (int a = ACCESS_READ; a < ACCESS_KINDS; a++)
        for (int b = ACCESS_READ; b < ACCESS_KINDS; b++)
            if (model.kinds[first][byte] >> a & model.kinds[second][byte] >> b & 1 &&
                (a != b || a == ACCESS_WRITE))
                return true;
    return false;
}

static uint64_t expected_races(int later, uint64_t before)
{
    uint64_t races = 0, racing_streams = 0;
    for (int earlier = later; earlier-- > 0;) {
        bool conflicts = false;
        for (int byte = 0; byte < BYTES; byte++)
            conflicts |= bytes_conflict(earlier, later, byte);
        if (conflicts && !(before >> earlier & 1) &&
            !(racing_streams >> model.stream_of[earlier] & 1)) {
            races |= UINT64_C(1) << earlier;
            racing_streams |= 1U << model.stream_of[earlier];
        }
    }
    return races;
}

static struct byte_run random_run(uint64_t *seed)
{
    uint64_t from = (uint64_t)random_below(seed, BYTES - 12);
    return (struct byte_run){from, from + (uint64_t)random_below(seed, 12)};
}

static struct footprint random_footprint(uint64_t *seed, int number)
{
    struct footprint footprint = {0};
    for (int64_t left = random_below(seed, 5); left > 0; left--) {
        struct byte_run run = random_run(seed);
        enum access_kind kind = ACCESS_READ + (int)random_below(seed, 3);
        footprint_add(&footprint, run, kind);
        for (uint64_t byte = run.from; byte < run.to; byte++)
            model.kinds[number][byte] |= 1 << kind;
    }
    return footprint;
}

static void add_random_operation(uint64_t *seed, uint32_t stream)
{
    int number = model.count++;
    model.stream_of[number] = stream;
    reported = 0;
    add(stream, random_footprint(seed, number), number);
    assert_int_equal(reported, expected_races(number, enqueue(stream) | model.finished));
    for (uint64_t byte = last_race.conflict.bytes.from;
         reported && byte < last_race.conflict.bytes.to; byte++)
        assert_true(bytes_conflict((int)last_race.earlier->call.time, number, (int)byte));
    model.behind_stream[stream] |= UINT64_C(1) << number;
}

static void take_random_step(uint64_t *seed)
{
    uint32_t stream = (uint32_t)random_below(seed, STREAMS);
    uint64_t event = (uint64_t)random_below(seed, EVENTS);
    int64_t choice = random_below(seed, 40);
    if (choice < 20) {
        add_random_operation(seed, stream);
    } else if (choice < 27) {
        follow(ROLE_RECORD_EVENT, stream, event + 1);
        model.behind_event[event] = enqueue(stream);
    } else if (choice < 35) {
        follow(ROLE_STREAM_WAIT_EVENT, stream, event + 1);
        model.behind_stream[stream] = enqueue(stream) | model.behind_event[event];
    } else if (choice < 37) {
        follow(ROLE_SYNC_EVENT, stream, event + 1);
        model.finished |= model.behind_event[event];
    } else if (choice < 38) {
        follow(ROLE_SYNC_STREAM, stream, 0);
        model.finished |=
            model.behind_stream[stream] | (stream < 2 ? model.behind_stream[!stream] : 0);
    } else {
        struct byte_run gone = random_run(seed);
        races_forget_memory(&finder, gone);
        for (int i = 0; i < model.count; i++)
            memset(&model.kinds[i][gone.from], 0, gone.to - gone.from);
    }
}

TEST(random_programs_agree_with_the_reference)
{
    uint64_t seed = 19;
    for (int program = 0; program < PROGRAMS; program++) {
        races_forget_all(&finder);
        model = (struct reference){0};
        while (model.count < MAX_OPERATIONS)
            take_random_step(&seed);
    }
    assert_true(race_count > PROGRAMS);
}

static uint64_t reported_for[MAX_OPERATIONS];

static void on_race_of_nodes(const struct stream_race *race)
{
    reported_for[race->later->call.time] |= UINT64_C(1) << race->earlier->call.time;
}

/* Its nodes are listed backwards. `before` gets all that each comes after. */
static struct graph random_graph(uint64_t *seed, int count, uint64_t before[])
{
    struct graph graph = {0};
    for (int i = 0; i < count; i++)
        graph_include(&graph, &before[i]);
    for (int number = 0; number < count; number++) {
        struct graph_node *node = &graph.nodes[count - 1 - number];
        node->operation.call.time = number;
        node->operation.footprint = random_footprint(seed, number);
        for (int need = 0; need < number; need++) {
            if (random_below(seed, 1 + number - need) == 0) {
                copy_set_flip(&node->needs, (unsigned)(count - 1 - need));
                before[number] |= before[need] | UINT64_C(1) << need;
            }
        }
    }
    return graph;
}

TEST(random_graphs_agree_with_the_reference)
{
    uint64_t seed = 23;
    finder.on_race = on_race_of_nodes;
    for (int program = 0; program < PROGRAMS; program++) {
        model = (struct reference){.count = 1 + (int)random_below(&seed, 24)};
        uint64_t before[MAX_OPERATIONS] = {0};
        memset(reported_for, 0, sizeof reported_for);
        struct graph graph = random_graph(&seed, model.count, before);
        graph_find_races(&graph, &finder);
        bool is_a_chain = true;
        for (int number = 0; number < model.count; number++) {
            model.stream_of[number] = graph.nodes[model.count - 1 - number].operation.stream_id;
            assert_int_equal(reported_for[number], expected_races(number, before[number]));
            is_a_chain &= before[number] == (UINT64_C(1) << number) - 1;
            race_count += reported_for[number] != 0;
        }
        assert_int_equal(graph_has_branches(&graph), !is_a_chain);
        graph_free(&graph);
    }
    assert_true(race_count > PROGRAMS);
}

/* No two of these nodes are alike, so the order of the list must not matter. */
TEST(a_copy_that_is_listed_in_another_order_gets_the_same_calls)
{
    uint64_t seed = 29;
    for (int program = 0; program < PROGRAMS; program++) {
        uint64_t before[MAX_OPERATIONS] = {0};
        size_t count = 1 + (size_t)random_below(&seed, 24), last = count - 1;
        struct graph original = random_graph(&seed, (int)count, before), copy = {0};
        for (size_t i = 0; i < count; i++) {
            struct graph_node *node = &original.nodes[last - i];
            graph_include(&copy, node);
            copy.nodes[i].threads = node->threads = i;
            for (unsigned need = 0; graph_next_need(node, &need); need++)
                copy_set_flip(&copy.nodes[i].needs, (unsigned)last - need);
        }
        graph_pass_calls_on(&original, &copy);
        for (size_t i = 0; i < count; i++)
            assert_int_equal(copy.nodes[i].operation.call.time, i);
        graph_free(&original);
        graph_free(&copy);
    }
}

TEST(a_race_names_its_bytes_and_the_event_that_would_fix_it)
{
    touch(2, 0, 100, ACCESS_WRITE);
    follow(ROLE_RECORD_EVENT, 2, 1);
    touch(2, 200, 300, ACCESS_WRITE);
    touch(3, 60, 160, ACCESS_READ);
    assert_int_equal(race_count, 1);
    assert_int_equal(last_race.conflict.bytes.from, 60);
    assert_int_equal(last_race.conflict.bytes.to, 100);
    assert_int_equal(last_race.conflict.kinds[0], ACCESS_WRITE);
    assert_int_equal(last_race.conflict.kinds[1], ACCESS_READ);
    assert_int_equal(last_race.event.time, 7);
    assert_true(last_race.work_followed);
}

TEST(only_a_lone_word_that_is_read_may_be_a_flag)
{
    touch(2, 0, 100, ACCESS_WRITE);
    touch(3, 96, 200, ACCESS_READ);
    touch(3, 0, 4, ACCESS_WRITE);
    assert_int_equal(flag_count, 0);
    touch(3, 8, 12, ACCESS_READ);
    assert_int_equal(flag_count, 1);
    touch(2, 400, 404, ACCESS_ATOMIC);
    touch(3, 400, 404, ACCESS_ATOMIC);
    assert_int_equal(flag_count, 2);
    assert_int_equal(race_count, 3);
}

TEST(a_doubt_covers_what_its_stream_had_reached)
{
    touch(2, 0, 100, ACCESS_WRITE);
    races_doubt(&finder, &streams[2], "a signal");
    touch(2, 100, 200, ACCESS_WRITE);
    touch(3, 0, 100, ACCESS_READ);
    assert_string_equal(last_race.earlier->doubt, "a signal");
    touch(3, 100, 200, ACCESS_READ);
    assert_null(last_race.earlier->doubt);
}

TEST(a_long_run_without_a_wait_forgets_only_its_oldest_operations)
{
    enum { LENGTH = 3 * MAX_COPIES };
    for (uint64_t i = 0; i < LENGTH; i++)
        touch(2, 16 * i, 16 * i + 16, ACCESS_WRITE);
    touch(3, 0, 16, ACCESS_READ);
    assert_int_equal(race_count, 0);
    uint64_t recent = LENGTH - MAX_COPIES * 7 / 8;
    touch(3, 16 * recent, 16 * recent + 16, ACCESS_READ);
    assert_int_equal(race_count, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(random_programs_agree_with_the_reference, reset, reset),
        cmocka_unit_test_setup(random_graphs_agree_with_the_reference, reset),
        cmocka_unit_test(a_copy_that_is_listed_in_another_order_gets_the_same_calls),
        cmocka_unit_test_setup(a_race_names_its_bytes_and_the_event_that_would_fix_it, reset),
        cmocka_unit_test_setup(only_a_lone_word_that_is_read_may_be_a_flag, reset),
        cmocka_unit_test_setup(a_doubt_covers_what_its_stream_had_reached, reset),
        cmocka_unit_test_setup(a_long_run_without_a_wait_forgets_only_its_oldest_operations, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
