/* Saving. The keys of describe () are part of the file format, and never change their meaning or type. */
#include "run/checkpoint-private.h"

#include "base/error.h"
#include "config.h"
#include "io/writing/draft.h"
#include "run/checkpoint-file.h"
#include "run/fingerprint.h"
#include "settings/options.h"
#include "settings/paths.h"

#include <glib/gi18n-lib.h>

struct ConiferSpareState {
  GArray *arrays; /* of ConiferNamedArray, which it owns */
  GVariant *description;
};

const char *conifer_checkpoint_path (const ConiferRunLoop *loop) {
  gboolean iterates = !conifer_settings_is (loop->wanted, CONIFER_KEY_METHOD, "fdk")
                      || loop->next_edit < loop->project->edits->len;
  return iterates ? conifer_settings_text (loop->wanted, CONIFER_KEY_CHECKPOINT) : NULL;
}

gboolean conifer_checkpoint_check_path (const ConiferRunLoop *loop, GError **error) {
  const char *path = conifer_checkpoint_path (loop);
  if (!path)
    return TRUE;
  const char *output = loop->options->output;
  g_autofree char *volume = output ? conifer_path_absolute (output, NULL) : NULL;
  g_autofree char *project = output ? conifer_project_path_beside (output) : NULL;
  if (g_strcmp0 (path, volume) == 0 || g_strcmp0 (path, project) == 0) {
    g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_INPUT,
                         _ ("The checkpoint and the output need different names"));
    return FALSE;
  }
  gboolean exists = conifer_checkpoint_file_exists (path);
  g_autoptr (ConiferCheckpointFile) file = exists ? conifer_checkpoint_file_open (path, error) : NULL;
  return (file || !exists) && conifer_dataset_check_not_replaced (loop->dataset, loop->project, path, error)
         && (conifer_cluster_rank (loop->options->cluster) > 0
             || conifer_draft_check (path, loop->options->overwrite, error));
}

/* With the memory that was free on each and on its host, from which the plan follows. */
static GVariant *describe_devices (const ConiferPlan *plan) {
  GVariantBuilder devices = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a(stt)"));
  for (int i = 0; i < plan->n_shares; i++) {
    const ConiferDeviceInfo *device = &plan->shares[i].device;
    g_autofree char *processor = g_utf8_make_valid (device->description, -1);
    g_variant_builder_add (&devices, "(stt)", processor, (guint64) device->free_bytes,
                           (guint64) device->host_free_bytes);
  }
  return g_variant_builder_end (&devices);
}

/* A run may go on for longer, or elsewhere. Files are known by the views and the data that they led to. */
gboolean conifer_checkpoint_binds_setting (ConiferKey key) {
  const ConiferSettingInfo *info = conifer_setting_info (key);
  return info->stale > CONIFER_STALE_NOTHING && info->type != CONIFER_SETTING_PATH
         && info->type != CONIFER_SETTING_BYTES && key != CONIFER_KEY_ITERATIONS
         && key != CONIFER_KEY_DEVICES;
}

static GVariant *describe_measured (const ConiferSettings *settings) {
  GVariantBuilder measured = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{ss}"));
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if (conifer_settings_origin (settings, key) == CONIFER_ORIGIN_MEASURED)
      g_variant_builder_add (&measured, "{ss}", conifer_setting_info (key)->name,
                             conifer_settings_text (settings, key));
  return g_variant_builder_end (&measured);
}

GVariant *conifer_checkpoint_describe_settings (const ConiferRunLoop *loop, const ConiferSettings *in_force) {
  g_autoptr (ConiferSettings) settings = conifer_settings_copy (loop->workspace->setup->settings);
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if (conifer_setting_info (key)->stale == CONIFER_STALE_STEP)
      conifer_settings_assign (settings, in_force, key);
  ConiferSolverOptions options = conifer_options_solver (settings);
  conifer_options_note_solver (settings, &options);
  GVariantBuilder builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a{ss}"));
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++) {
    const char *text = conifer_settings_text (settings, key);
    if (conifer_checkpoint_binds_setting (key))
      g_variant_builder_add (&builder, "{ss}", conifer_setting_info (key)->name, text ? text : "");
  }
  return g_variant_builder_end (&builder);
}

gboolean conifer_checkpoint_take_fingerprint (ConiferRunLoop *loop, GError **error) {
  if (!loop->fingerprint)
    loop->fingerprint =
        conifer_fingerprint_of_projections (loop->workspace->measured, loop->options->cluster, error);
  return loop->fingerprint != NULL;
}

GArray *conifer_checkpoint_list_arrays (const ConiferSolver *solver) {
  GArray *arrays = g_array_new (FALSE, FALSE, sizeof (ConiferNamedArray));
  for (ConiferNamedArray named;
       (named.array = conifer_solver_state_array (solver, (int) arrays->len, &named.name));)
    g_array_append_val (arrays, named);
  return arrays;
}

static GVariant *describe (const ConiferRunLoop *loop) {
  GVariantBuilder history = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a(ddddb)"));
  for (guint i = 0; i < loop->history->len; i++) {
    const ConiferIteration *done = &g_array_index (loop->history, ConiferIteration, i);
    g_variant_builder_add (&history, "(ddddb)", done->objective, done->seconds, done->passes, done->gups,
                           done->edited);
  }
  const char *form = conifer_engine_get_form (loop->workspace->engine);
  g_auto (GVariantDict) description = G_VARIANT_DICT_INIT (NULL);
  g_variant_dict_insert_value (&description, "settings",
                               conifer_checkpoint_describe_settings (loop, loop->applied));
  g_variant_dict_insert_value (&description, "measured",
                               describe_measured (loop->workspace->setup->settings));
  g_variant_dict_insert_value (&description, "history", g_variant_builder_end (&history));
  g_variant_dict_insert_value (&description, "solver", conifer_solver_save (loop->workspace->solver));
  g_variant_dict_insert_value (&description, "views", conifer_fingerprint_of_views (loop->setup->geometry));
  g_variant_dict_insert_value (&description, "projections", loop->fingerprint);
  g_variant_dict_insert_value (&description, "devices", describe_devices (loop->setup->plan));
  g_variant_dict_insert (&description, "converged", "b", loop->converged);
  g_variant_dict_insert (&description, "release", "s", CONIFER_VERSION);
  if (form)
    g_variant_dict_insert (&description, "kernel", "s", form);
  return g_variant_ref_sink (g_variant_dict_end (&description));
}

gboolean conifer_checkpoint_is_behind (const ConiferRunLoop *loop) {
  return conifer_checkpoint_path (loop) && loop->has_volume && loop->phase == CONIFER_RUN_PHASE_ITERATE
         && (!loop->mid_step || loop->spare) && (int) loop->history->len > loop->checkpoint_at;
}

gboolean conifer_checkpoint_is_due (const ConiferRunLoop *loop) {
  if (!conifer_checkpoint_is_behind (loop))
    return FALSE;
  double seconds = (double) (g_get_monotonic_time () - loop->checkpoint_us) / G_USEC_PER_SEC;
  gboolean due = seconds >= conifer_settings_number (loop->wanted, CONIFER_KEY_CHECKPOINT_SECONDS, 0);
  conifer_cluster_broadcast (loop->options->cluster, &due, sizeof due, 0);
  return due;
}

static gboolean has_room_for_spare (const ConiferPlan *plan) {
  gboolean has_room = plan->placement == CONIFER_PLACEMENT_RESIDENT && plan->ranks == 1;
  for (int i = 0; i < plan->n_shares; i++)
    has_room &= plan->shares[i].bytes + plan->shares[i].array_bytes <= plan->shares[i].cap_bytes;
  return has_room;
}

static void clear_named_array (void *named) {
  conifer_array_free (((ConiferNamedArray *) named)->array);
}

/* NULL where the memory has gone since the plan was made. */
static GArray *copy_arrays (const ConiferWorkspace *workspace) {
  g_autoptr (GArray) originals = conifer_checkpoint_list_arrays (workspace->solver);
  g_autoptr (GArray) copies = g_array_new (FALSE, FALSE, sizeof (ConiferNamedArray));
  g_array_set_clear_func (copies, clear_named_array);
  for (guint i = 0; i < originals->len; i++) {
    const ConiferNamedArray *original = &g_array_index (originals, ConiferNamedArray, i);
    ConiferNamedArray copy = {
      original->name, conifer_array_new (workspace->engine, conifer_array_get_space (original->array), NULL)
    };
    if (!copy.array)
      return NULL;
    g_array_append_val (copies, copy);
    conifer_array_copy (copy.array, original->array);
  }
  return g_steal_pointer (&copies);
}

gboolean conifer_checkpoint_keep_spare (ConiferRunLoop *loop, GError **error) {
  if (!conifer_checkpoint_is_behind (loop) || !has_room_for_spare (loop->setup->plan))
    return TRUE;
  if (!conifer_checkpoint_take_fingerprint (loop, error))
    return FALSE;
  g_autoptr (GArray) copies = copy_arrays (loop->workspace);
  if (!conifer_engine_check (loop->workspace->engine, error))
    return FALSE;
  if (copies) {
    loop->spare = g_new (ConiferSpareState, 1);
    *loop->spare = (ConiferSpareState){ g_steal_pointer (&copies), describe (loop) };
  }
  return TRUE;
}

void conifer_checkpoint_drop_spare (ConiferRunLoop *loop) {
  g_autofree ConiferSpareState *spare = g_steal_pointer (&loop->spare);
  if (!spare)
    return;
  g_array_unref (spare->arrays);
  g_variant_unref (spare->description);
}

gboolean conifer_checkpoint_save (ConiferRunLoop *loop, GError **error) {
  if (!conifer_checkpoint_is_behind (loop))
    return TRUE;
  gboolean writes = conifer_cluster_rank (loop->options->cluster) == 0;
  if ((writes && !conifer_checkpoint_check_path (loop, error))
      || !conifer_checkpoint_take_fingerprint (loop, error))
    return FALSE;
  const ConiferSpareState *spare = loop->spare;
  g_autoptr (GVariant) description = spare ? g_variant_ref (spare->description) : describe (loop);
  g_autoptr (GArray) arrays =
      spare ? g_array_ref (spare->arrays) : conifer_checkpoint_list_arrays (loop->workspace->solver);
  if (!conifer_checkpoint_file_write (writes ? conifer_checkpoint_path (loop) : NULL,
                                      loop->options->overwrite, arrays, description, loop->monitor, error))
    return FALSE;
  loop->checkpoint_at = (int) loop->history->len;
  loop->checkpoint_us = g_get_monotonic_time ();
  conifer_checkpoint_drop_spare (loop);
  return TRUE;
}
