#include "report/gate.h"

#include "analysis/summary/totals.h"
#include "base/units.h"
#include "explain/explain.h"
#include "explain/standstill.h"
#include "explain/verdict.h"

#include <stdlib.h>
#include <string.h>

struct trial {
    const struct condition *condition;
    struct diff_input judged;
    const struct diff *diff;
};

struct gate_rule {
    const char *name;                          /* NULL for any kind of finding */
    char *(*judge)(const struct trial *trial); /* why the condition holds, or NULL */
    int subject;                               /* an enum severity or diff_total */
    bool takes_limit;
    bool compares;
};

static bool exceeds(const struct condition *condition, int64_t part, int64_t whole)
{
    if (condition->ns != UNKNOWN)
        return part > condition->ns;
    return (double)part * 100 > condition->percent * (double)whole;
}

static char *judge_findings(const struct trial *trial)
{
    const struct condition *condition = trial->condition;
    const struct diagnosis *diagnosis = trial->judged.diagnosis;
    for (size_t i = 0; i < diagnosis->findings.ranked.count; i++) {
        const struct finding *finding = &diagnosis->findings.ranked.at[i];
        if (!finding_counts(trial->judged.trace, finding))
            continue;
        if (condition->rule->name ? (int)finding->severity < condition->rule->subject
                                  : strcmp(finding_kind(finding), condition->text) != 0)
            continue;
        char *where = finding_where(trial->judged.trace, diagnosis, finding);
        char *reason =
            xasprintf("%s: %s: %s", severity_name(finding->severity), finding_kind(finding), where);
        free(where);
        return reason;
    }
    if (strcmp(condition->text, "stream-race") == 0 &&
        !streams_were_checked(&trial->judged.trace->hazards))
        return xstrdup("the run's streams were not checked. Record with --check-sync=device");
    bool takes_problems = condition->rule->name && condition->rule->subject <= SEVERITY_PROBLEM;
    return takes_problems && trial->judged.diagnosis->totals.stands_still &&
                   !standstill_may_be_a_long_queue(trial->judged.trace)
               ? phrase_standstill(trial->judged.trace, trial->judged.diagnosis)
               : NULL;
}

static char *judge_completeness(const struct trial *trial)
{
    return trial->judged.trace->totals.complete ? NULL : xstrdup("the trace is incomplete");
}

/* A run that never reached the GPU must not pass for a fast one. */
static char *nothing_to_judge(void)
{
    return xstrdup("there is no GPU work to judge");
}

static char *judge_idle(const struct trial *trial)
{
    struct run_totals totals = recorded_totals(trial->judged.diagnosis);
    if (totals.device_count == 0)
        return nothing_to_judge();
    if (!exceeds(trial->condition, totals.idle.total, totals.span))
        return NULL;
    return xasprintf("idle for %s, %.2f%% of the time", show_duration(totals.idle.total).text,
                     100.0 * (double)totals.idle.total / (double)totals.span);
}

static char *judge_slowdown(const struct trial *trial)
{
    const struct diff_row *span = &trial->diff->groups[DIFF_TOTALS].rows.at[DIFF_SPAN];
    if (span->side[BEFORE].ns == 0 || span->side[AFTER].ns == 0)
        return nothing_to_judge();
    const struct diff_row *row =
        &trial->diff->groups[DIFF_TOTALS].rows.at[trial->condition->rule->subject];
    if (!exceeds(trial->condition, diff_change(row), row->side[BEFORE].ns))
        return NULL;
    return xasprintf("the %s grew by %s, from %s to %s", row->label,
                     show_duration(diff_change(row)).text, show_duration(row->side[BEFORE].ns).text,
                     show_duration(row->side[AFTER].ns).text);
}

static char *no_loop_to_judge(void)
{
    return xstrdup("there is no loop to judge");
}

static char *judge_step_idle(const struct trial *trial)
{
    const struct loop *loop = main_loop(&trial->judged.diagnosis->steps);
    if (!loop)
        return no_loop_to_judge();
    struct run_totals totals = loop_totals(trial->judged.trace, trial->judged.diagnosis, loop);
    double share = totals.span ? (double)totals.idle.total / (double)totals.span : 0;
    int64_t idle = (int64_t)(share * (double)loop->step_time);
    if (!exceeds(trial->condition, idle, loop->step_time))
        return NULL;
    return xasprintf("idle for %s of a step, %.2f%% of it", show_duration(idle).text, 100 * share);
}

static char *judge_step_slowdown(const struct trial *trial)
{
    const struct step_change *steps = &trial->diff->steps;
    if (!steps->side[BEFORE].loop)
        return no_loop_to_judge();
    int64_t before = steps->side[BEFORE].time;
    int64_t after = steps->side[AFTER].time;
    if (!exceeds(trial->condition, after - before, before))
        return NULL;
    return xasprintf("a step grew by %s, from %s to %s%s", show_duration(after - before).text,
                     show_duration(before).text, show_duration(after).text,
                     steps->exceeds_spread ? "" : ", which is within the steps' own spread");
}

static char *judge_new_findings(const struct trial *trial)
{
    const struct diff_rows *findings = &trial->diff->groups[DIFF_FINDINGS];
    for (size_t i = 0; i < findings->rows.count; i++) {
        const struct diff_row *row = &findings->rows.at[i];
        if (row->side[AFTER].severity > row->side[BEFORE].severity)
            return xasprintf("%s: %s: %s", severity_name(row->side[AFTER].severity), row->label,
                             row->detail);
    }
    return NULL;
}

static const struct gate_rule rules[] = {
    {"error", judge_findings, SEVERITY_ERROR, false, false},
    {"problem", judge_findings, SEVERITY_PROBLEM, false, false},
    {"note", judge_findings, SEVERITY_NOTE, false, false},
    {"incomplete", judge_completeness, 0, false, false},
    {"idle", judge_idle, 0, true, false},
    {"step-idle", judge_step_idle, 0, true, false},
    {"step-slowdown", judge_step_slowdown, 0, true, true},
    {"slowdown", judge_slowdown, DIFF_SPAN, true, true},
    {"kernel-slowdown", judge_slowdown, DIFF_KERNEL_TIME, true, true},
    {"new-problem", judge_new_findings, 0, false, true},
    {NULL, judge_findings, 0, false, false},
};

static const struct gate_rule *find_rule(const char *text, size_t length)
{
    const struct gate_rule *rule = rules;
    while (rule->name && (strlen(rule->name) != length || strncmp(rule->name, text, length) != 0))
        rule++;
    return rule->name || finding_kind_exists(text) ? rule : NULL;
}

static bool parse_limit(const char *text, struct condition *condition)
{
    size_t digits = strspn(text, "0123456789.");
    char *end = NULL;
    condition->percent = strtod(text, &end);
    if (digits && end == text + digits && strcmp(end, "%") == 0)
        return true;
    return parse_duration(text, &condition->ns);
}

static bool parse_condition(const struct gate *gate, struct condition *condition,
                            struct error *error)
{
    const char *text = condition->text;
    size_t length = strcspn(text, "=");
    const struct gate_rule *rule = condition->rule = find_rule(text, length);
    if (!rule)
        return fail(
            error,
            "'%s' is no condition; use error, problem, note, a kind of finding, "
            "incomplete%s, step-idle=LIMIT or idle=LIMIT",
            text,
            gate->compares
                ? ", new-problem, slowdown=LIMIT, step-slowdown=LIMIT, kernel-slowdown=LIMIT"
                : "");
    if (rule->compares && !gate->compares)
        return fail(error, "'%s' compares two traces; use it with `gapscope diff`", text);
    if (!rule->takes_limit && text[length])
        return fail(error, "'%.*s' takes no limit", (int)length, text);
    if (rule->takes_limit && !(text[length] && parse_limit(text + length + 1, condition)))
        return fail(error, "'%s' needs a share or a time as its limit, such as %s=5%% or %s=20ms",
                    text, rule->name, rule->name);
    return true;
}

bool gate_add(struct gate *gate, const char *list, struct error *error)
{
    for (;; list++) {
        int length = (int)strcspn(list, ",");
        vec_push(&gate->conditions,
                 (struct condition){.text = xasprintf("%.*s", length, list), .ns = UNKNOWN});
        if (!parse_condition(gate, &vec_last(&gate->conditions), error))
            return false;
        list += length;
        if (!*list)
            return true;
    }
}

void gate_free(struct gate *gate)
{
    for (size_t i = 0; i < gate->conditions.count; i++)
        free(gate->conditions.at[i].text);
    vec_free(&gate->conditions);
}

bool gate_trips(const struct gate *gate, struct diff_input judged, const struct diff *diff)
{
    bool tripped = false;
    bool is_distorted =
        streams_were_checked(&judged.trace->hazards) || (diff && diff->is_distorted);
    for (size_t i = 0; i < gate->conditions.count; i++) {
        const struct condition *condition = &gate->conditions.at[i];
        char *reason =
            condition->rule->takes_limit && is_distorted
                ? xstrdup("--check-sync=device distorted the times, so they cannot be judged")
                : condition->rule->judge(&(struct trial){condition, judged, diff});
        if (reason)
            complain("--fail-on=%s: %s", condition->text, reason);
        tripped |= reason != NULL;
        free(reason);
    }
    return tripped;
}
