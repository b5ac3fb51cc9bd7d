#include "analysis/diagnosis.h"

#include "analysis/passes.h"
#include "base/error.h"

#include <stdlib.h>

/* A pass reads only the results of those above it. */
static bool (*const passes[])(const struct analysis *analysis) = {
    find_idle,        /* when each device ran nothing */
    find_standstill,  /* whether the job was stuck at the end */
    find_order,       /* what each call and operation waited for */
    find_causes,      /* why each gap was idle */
    find_steps,       /* the loop, and its steps */
    find_paths,       /* the phase, module and operator of each launch */
    find_reasons,     /* what the host was doing */
    find_collectives, /* which ranks wait for which */
    find_findings,    /* what to change, and what that would save */
};

/* Runs the passes from the one given on. If they are cancelled, it frees the diagnosis. */
static struct diagnosis *run_passes(const struct analysis *analysis,
                                    bool (*first)(const struct analysis *analysis))
{
    size_t i = 0;
    while (passes[i] != first)
        i++;
    for (; i < COUNT_OF(passes); i++) {
        if (!progress_update(analysis->progress, "diagnosing", i, COUNT_OF(passes)) ||
            !passes[i](analysis)) {
            diagnosis_free(analysis->diagnosis);
            return NULL;
        }
    }
    return analysis->diagnosis;
}

struct diagnosis *diagnose(const struct trace *trace, struct progress *progress)
{
    struct diagnosis *diagnosis = xcalloc(1, sizeof *diagnosis);
    return run_passes(&(struct analysis){trace, diagnosis, progress, NULL}, passes[0]);
}

static void borrow(const struct vec_view *view, void *context)
{
    (void)context;
    *view->capacity = 0;
}

struct diagnosis *diagnosis_refocus(const struct trace *trace, const struct diagnosis *original,
                                    struct focus focus, struct progress *progress)
{
    struct diagnosis *diagnosis = xcalloc(1, sizeof *diagnosis);
    struct analysis analysis = {trace, diagnosis, progress, focus.step_name};
    if (!focus.step_name) {
        *diagnosis = *original;
        diagnosis_visit_arrays(diagnosis, borrow, NULL);
        diagnosis->findings = (struct findings_result){0};
        memset(&diagnosis->idle.gaps, 0, sizeof diagnosis->idle.gaps);
        vec_copy(&diagnosis->idle.gaps, &original->idle.gaps);
        for (size_t i = 0; i < diagnosis->idle.gaps.count; i++)
            diagnosis->idle.gaps.at[i].finding = NONE;
    }
    diagnosis->totals.scope = (struct finding_scope){focus.from, focus.to, focus.whole_run};
    return run_passes(&analysis, focus.step_name ? passes[0] : find_findings);
}

void diagnosis_visit_arrays(struct diagnosis *diagnosis, vec_visitor *visit, void *context)
{
    idle_result_visit(&diagnosis->idle, visit, context);
    order_result_visit(&diagnosis->order, visit, context);
    causes_result_visit(&diagnosis->causes, visit, context);
    steps_result_visit(&diagnosis->steps, visit, context);
    paths_result_visit(&diagnosis->paths, visit, context);
    reasons_result_visit(&diagnosis->reasons, visit, context);
    collectives_result_visit(&diagnosis->collectives, visit, context);
    findings_result_visit(&diagnosis->findings, visit, context);
}

void diagnosis_free(struct diagnosis *diagnosis)
{
    if (diagnosis)
        diagnosis_visit_arrays(diagnosis, vec_view_free, NULL);
    free(diagnosis);
}
