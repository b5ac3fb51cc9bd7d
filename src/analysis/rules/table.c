#include "analysis/rules/rule.h"

extern const struct rule observed_race_rule;
extern const struct rule unawaited_work_rule;
extern const struct rule module_load_rule;
extern const struct rule ping_pong_rule;
extern const struct rule small_copies_rule;
extern const struct rule alloc_churn_rule;
extern const struct rule pageable_copy_rule;
extern const struct rule hidden_sync_rule;
extern const struct rule sync_stall_rule;
extern const struct rule default_stream_rule;
extern const struct rule launch_delay_rule;
extern const struct rule launch_bound_rule;
extern const struct rule host_bound_rule;
extern const struct rule queue_full_rule;
extern const struct rule underfilled_rule;

const struct rule *const rules[] = {
    &observed_race_rule, &unawaited_work_rule, &module_load_rule,   &ping_pong_rule,
    &small_copies_rule,  &alloc_churn_rule,    &pageable_copy_rule, &hidden_sync_rule,
    &sync_stall_rule,    &default_stream_rule, &launch_delay_rule,  &launch_bound_rule,
    &host_bound_rule,    &queue_full_rule,     &underfilled_rule,
};

const size_t rule_count = COUNT_OF(rules);
