/* Element-wise steps and stencils. Each is compiled when it is first used, so a run pays only for its own. */
#include "base/rounding.h"
#include "opencl/launch.h"

#include <glib/gi18n-lib.h>
#include <string.h>

/* The same on every card, so that sums are too. */
enum { MOST_GROUPS = 2048 };

/* The least that a driver may allow, less the buffers. */
G_STATIC_ASSERT (sizeof (ConiferClStep) <= 1024 - CONIFER_CL_MOST_BUFFERS * sizeof (cl_mem));

static char *describe (const ConiferStepKind *kind) {
  int read = 0, written = 0, broadcast = 0;
  for (int i = 0; i < kind->n_arrays; i++) {
    read |= conifer_access_reads (kind->access[i]) << i;
    written |= conifer_access_writes (kind->access[i]) << i;
    broadcast |= (kind->access[i] == 'b') << i;
  }
  return g_strdup_printf (
      "-DSTEP_BODY=%s_body -DSTEP_VALUES=%s_values -DSTEP_ARGUMENTS=%s_arguments -DN_ARRAYS=%d "
      "-DSTEP_CELL=%s_cell -DN_NEAR=%zu -DN_SUMS=%d -DRADIUS=%d -DREAD=%d -DWRITTEN=%d "
      "-DBROADCAST=%d",
      kind->name, kind->name, kind->name, kind->n_arrays, kind->run_cells != NULL ? kind->name : "no",
      strspn (kind->access, "n"), kind->n_sums, kind->radius, read, written, broadcast);
}

static ConiferClArray array_of (const ConiferBlock *block, float written_unit, const void **buffer) {
  *buffer = block->planes > 0 ? block->data : NULL;
  return (ConiferClArray){ block->data,   block->plane_stride, block->element,
                           block->planes, block->unit,         written_unit };
}

static ConiferClStep shorten (const ConiferStepCall *call, const void **buffers) {
  ConiferClStep step = {
    .shape = call->blocks[0], .rows = call->rows, .planes = call->planes, .dry_run = call->dry_run
  };
  for (int i = 0; i < call->kind->n_arrays; i++)
    step.arrays[i] = array_of (&call->blocks[i], call->written_units[i], &buffers[i]);
  for (int i = 0; i < CONIFER_STEP_HALO; i++) {
    step.before[i] = array_of (&call->before[i], 1, &buffers[CONIFER_STEP_ARRAYS + i]);
    step.after[i] = array_of (&call->after[i], 1, &buffers[CONIFER_STEP_ARRAYS + CONIFER_STEP_HALO + i]);
  }
  memcpy (step.broadcasts, call->broadcasts, sizeof step.broadcasts);
  memcpy (step.arguments, call->arguments, sizeof step.arguments);
  return step;
}

static size_t count_groups (const ConiferStepCall *call) {
  const ConiferBlock *shape = &call->blocks[0];
  if (call->kind->access[0] != 'n')
    return MIN (conifer_cl_groups_for (shape->width, shape->rows, shape->planes), MOST_GROUPS);
  size_t tiles = (size_t) CONIFER_DIVIDE_UP (shape->width, CONIFER_CL_NEAR_COLUMNS)
                 * CONIFER_DIVIDE_UP (shape->rows, CONIFER_CL_GROUP_ITEMS / CONIFER_CL_NEAR_COLUMNS)
                 * CONIFER_DIVIDE_UP (shape->planes, CONIFER_CL_NEAR_PLANES);
  return MIN (tiles, MOST_GROUPS);
}

static gboolean add_up (ConiferClState *state, const ConiferStepKind *kind, size_t groups,
                        ConiferTotals *totals, GError **error) {
  g_autofree ConiferClTotals *parts = g_new (ConiferClTotals, groups);
  if (!conifer_cl_check (clEnqueueReadBuffer (state->queues[CONIFER_QUEUE_COMPUTE].commands,
                                              conifer_cl_buffer_of (state->totals), CL_TRUE, 0,
                                              groups * sizeof *parts, parts, 0, NULL, NULL),
                         _ ("computing"), error))
    return FALSE;
  for (const ConiferClTotals *part = parts; part < parts + groups; part++) {
    for (int i = 0; i < kind->n_sums; i++)
      totals->sum[i] += (double) part->sum[i][0] + (isfinite (part->sum[i][0]) ? part->sum[i][1] : 0);
    for (int i = 0; i < kind->n_arrays; i++)
      totals->peak[i] = fmaxf (totals->peak[i], part->peak[i]);
  }
  return TRUE;
}

gboolean conifer_cl_step (ConiferDevice *device, const ConiferStepCall *call, ConiferTotals *totals,
                          GError **error) {
  ConiferClState *state = device->state;
  if (totals != NULL && state->totals == NULL)
    state->totals =
        conifer_cl_buffer_new (state->card, MOST_GROUPS * sizeof (ConiferClTotals), &state->error);
  g_autofree char *options = describe (call->kind);
  ConiferClStep step;
  ConiferClLaunch launch = { "steps.cl", "run_step", options, CONIFER_CL_CALL (&step),
                             .groups = { count_groups (call) } };
  if (call->table_length > 0)
    launch.buffers[0] =
        conifer_cl_table_set (state, &state->step_table, call->table, call->table_length * sizeof (float));
  launch.buffers[1] = totals != NULL ? state->totals : NULL;
  step = shorten (call, &launch.buffers[2]);
  conifer_cl_launch (state, &launch);
  return conifer_cl_conclude (state, error)
         && (totals == NULL || add_up (state, call->kind, launch.groups[0], totals, error));
}
