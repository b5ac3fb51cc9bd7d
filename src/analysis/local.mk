libcore_a_SOURCES += \
    src/analysis/causes.c \
    src/analysis/diagnosis.c \
    src/analysis/diagnosis.h \
    src/analysis/events.h \
    src/analysis/explain.c \
    src/analysis/explain.h \
    src/analysis/explain_parts.h \
    src/analysis/explain_waits.c \
    src/analysis/findings.c \
    src/analysis/findings.h \
    src/analysis/gap_index.c \
    src/analysis/gaps.c \
    src/analysis/gaps.h \
    src/analysis/host_waits.c \
    src/analysis/link.c \
    src/analysis/link.h \
    src/analysis/merge.c \
    src/analysis/merge.h \
    src/analysis/order.c \
    src/analysis/order.h \
    src/analysis/passes.h \
    src/analysis/pauses.c \
    src/analysis/pauses.h \
    src/analysis/place.c \
    src/analysis/place.h \
    src/analysis/pricing.c \
    src/analysis/prose.c \
    src/analysis/prose.h \
    src/analysis/queue.c \
    src/analysis/queue.h \
    src/analysis/ranking.c \
    src/analysis/replay.c \
    src/analysis/replay.h \
    src/analysis/replay_graph.c \
    src/analysis/replay_graph.h \
    src/analysis/replay_windows.c \
    src/analysis/rules/alloc_churn.c \
    src/analysis/rules/default_stream.c \
    src/analysis/rules/hidden_sync.c \
    src/analysis/rules/host_bound.c \
    src/analysis/rules/launch_bound.c \
    src/analysis/rules/launch_delay.c \
    src/analysis/rules/module_load.c \
    src/analysis/rules/pageable_copy.c \
    src/analysis/rules/ping_pong.c \
    src/analysis/rules/queue_full.c \
    src/analysis/rules/rule.h \
    src/analysis/rules/small_copies.c \
    src/analysis/rules/stalls.c \
    src/analysis/rules/stalls.h \
    src/analysis/rules/sync_stall.c \
    src/analysis/rules/table.c \
    src/analysis/rules/unawaited_work.c \
    src/analysis/rules/underfilled.c \
    src/analysis/sites.c \
    src/analysis/sites.h \
    src/analysis/tracker.c \
    src/analysis/tracker.h \
    src/analysis/waits.c \
    src/analysis/waits.h \
    src/analysis/walk.c \
    src/analysis/walk.h \
    src/analysis/where.c \
    src/analysis/where.h

check_PROGRAMS += tests/unit/test_diagnosis

check_PROGRAMS += tests/unit/test_replay

check_PROGRAMS += tests/unit/test_rules
