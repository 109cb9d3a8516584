#include "engine/mpi/cluster.h"

#include "base/error.h"
#include "base/module-file.h"
#include "config.h"
#include "device/device-list.h"
#include "engine/mpi/mpi-table.h"

#include <glib/gi18n-lib.h>

struct ConiferCluster {
  const ConiferMpiTable *mpi;
  ConiferMembership membership;
};

static gboolean counts_several (const char *variable) {
  return g_getenv (variable) != NULL && g_ascii_strtoll (g_getenv (variable), NULL, 10) > 1;
}

/* Open MPI's launcher; PMI, which is MPICH's, Intel's and `srun --mpi=pmi2`; or `srun --mpi=pmix`. Slurm
 * counts the tasks of every step, but without PMI or PMIx they cannot meet, and each is a program of its own.
 */
static gboolean launched_as_one_of_several (void) {
  if (g_getenv ("OMPI_COMM_WORLD_SIZE") != NULL)
    return counts_several ("OMPI_COMM_WORLD_SIZE");
  if (g_getenv ("PMI_SIZE") != NULL)
    return counts_several ("PMI_SIZE");
  return g_getenv ("PMIX_RANK") != NULL && counts_several ("SLURM_STEP_NUM_TASKS");
}

/* Where PMIx is a site's default, a step whose tasks each take another scan looks like any parallel job. */
static gboolean all_have_this_job (ConiferCluster *self, const char *job) {
  g_autofree char *own = g_compute_checksum_for_string (G_CHECKSUM_SHA256, job, -1), *first = g_strdup (own);
  conifer_cluster_broadcast (self, first, strlen (first), 0);
  guint8 differs = !g_str_equal (own, first);
  conifer_cluster_merge (self, &differs, 1);
  return !differs;
}

gboolean conifer_cluster_join (const char *job, ConiferCluster **cluster, GError **error) {
  static const ConiferModuleFile file = { "libconifer-mpi.so", "src/engine", "CONIFER_MPI_MODULE",
                                          CONIFER_MPI_ENTRY };
  *cluster = NULL;
  if (!launched_as_one_of_several ())
    return TRUE;
  g_autoptr (GError) cause = NULL;
  const ConiferMpiTable *mpi = conifer_module_file_load (&file, &cause);
  if (mpi == NULL || !g_str_equal (mpi->version, CONIFER_VERSION)) {
    g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_DEVICE,
                 _ ("Several processes were started, but this copy of Conifer cannot use MPI: %s"),
                 cause != NULL ? cause->message : _ ("its module belongs to another version"));
    return FALSE;
  }
  ConiferCluster joined = { mpi, mpi->start () };
  *cluster = g_memdup2 (&joined, sizeof joined);
  gboolean met = joined.membership.size > 1;
  if (!met || !all_have_this_job (*cluster, job))
    conifer_cluster_leave (g_steal_pointer (cluster));
  /* Each process would do the whole job. */
  if (!met)
    g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_DEVICE,
                         _ ("Several processes were started, but not by the MPI that Conifer was built with. "
                            "Give srun --mpi=pmix for one job, or --mpi=none for a job in each task"));
  return met;
}

void conifer_cluster_leave (ConiferCluster *self) {
  if (self != NULL)
    self->mpi->finish ();
  g_free (self);
}

void conifer_cluster_abort (ConiferCluster *self, int exit_status) {
  if (self != NULL)
    self->mpi->abort (exit_status);
}

int conifer_cluster_rank (const ConiferCluster *self) {
  return self != NULL ? self->membership.rank : 0;
}

int conifer_cluster_size (const ConiferCluster *self) {
  return self != NULL ? self->membership.size : 1;
}

void conifer_cluster_broadcast (ConiferCluster *self, void *data, size_t bytes, int from_rank) {
  if (self != NULL)
    self->mpi->broadcast (data, bytes, from_rank);
}

void conifer_cluster_merge (ConiferCluster *self, void *data, size_t bytes) {
  if (self != NULL)
    self->mpi->merge (data, bytes);
}

void conifer_cluster_exchange (ConiferCluster *self, const ConiferMessage *messages, int count) {
  self->mpi->exchange (messages, count);
}

static gboolean same_processor (const ConiferDeviceInfo *a, const ConiferDeviceInfo *b) {
  return g_str_equal (a->machine, b->machine) && a->is_gpu == b->is_gpu && g_str_equal (a->bus_id, b->bus_id);
}

/* Ranks on one machine may see the same cards, or each its own as under Slurm's --gpus-per-task. */
typedef struct {
  const ConiferDeviceInfo *seen; /* each rank's view of each card, in order of rank */
  guint count;
  int *tenants; /* of each entry's card */
  int *held;    /* by each rank */
  int rank;
  GArray *own;
} Deal;

static void give (Deal *deal, guint entry) {
  const ConiferDeviceInfo *card = &deal->seen[entry];
  deal->held[card->rank]++;
  for (guint i = 0; i < deal->count; i++)
    deal->tenants[i] += same_processor (card, &deal->seen[i]);
  if (card->rank == deal->rank)
    g_array_append_vals (deal->own, card, 1);
}

static guint neediest_rank_of_card (const Deal *deal, guint first) {
  guint best = first;
  for (guint i = first; i < deal->count; i++)
    if (same_processor (&deal->seen[i], &deal->seen[first])
        && deal->held[deal->seen[i].rank] < deal->held[deal->seen[best].rank])
      best = i;
  return best;
}

static guint quietest_card_of_rank (const Deal *deal, guint first) {
  guint best = first;
  for (guint i = first; i < deal->count && deal->seen[i].rank == deal->seen[first].rank; i++)
    if (deal->tenants[i] < deal->tenants[best])
      best = i;
  return best;
}

/* Every card goes to one rank that sees it. A rank that is left without one then shares. */
static void keep_dealt_cards (GArray *own, const GArray *seen, ConiferMembership membership) {
  g_autofree int *tenants = g_new0 (int, seen->len), *held = g_new0 (int, membership.size);
  Deal deal = { (const ConiferDeviceInfo *) seen->data, seen->len, tenants, held, membership.rank, own };
  g_array_set_size (own, 0);
  for (guint i = 0; i < deal.count; i++)
    if (tenants[i] == 0)
      give (&deal, neediest_rank_of_card (&deal, i));
  for (guint i = 0; i < deal.count; i++)
    if (held[deal.seen[i].rank] == 0)
      give (&deal, quietest_card_of_rank (&deal, i));
}

/* Ranks that share a card or a machine each plan with their part of its memory. */
static void divide_memory (GArray *devices, int ranks_on_machine, int rank) {
  ConiferDeviceInfo *all = (ConiferDeviceInfo *) devices->data, *end = all + devices->len;
  for (ConiferDeviceInfo *own = all; own < end; own++) {
    if (own->rank != rank)
      continue;
    size_t tenants = 0, own_tenants = 0;
    for (const ConiferDeviceInfo *other = all; other < end; other++) {
      tenants += (size_t) same_processor (own, other);
      own_tenants += (size_t) (same_processor (own, other) && other->rank == rank);
    }
    own->free_bytes = own->free_bytes / MAX (tenants, 1) * own_tenants;
    own->host_free_bytes /= (size_t) ranks_on_machine;
  }
}

static GArray *gather_devices (ConiferCluster *self, const GArray *own) {
  GArray *all = g_array_new (FALSE, TRUE, sizeof (ConiferDeviceInfo));
  for (int rank = 0; rank < self->membership.size; rank++) {
    guint count = own->len, first = all->len;
    conifer_cluster_broadcast (self, &count, sizeof count, rank);
    if (rank == self->membership.rank)
      g_array_append_vals (all, own->data, count);
    g_array_set_size (all, first + count);
    conifer_cluster_broadcast (self, &g_array_index (all, ConiferDeviceInfo, first),
                               count * sizeof (ConiferDeviceInfo), rank);
  }
  return all;
}

GArray *conifer_cluster_share_devices (ConiferCluster *self, const char *names, GError **error) {
  g_autoptr (GArray) own = conifer_devices_parse (names, error);
  if (own == NULL || self == NULL)
    return g_steal_pointer (&own);
  for (guint i = 0; i < own->len; i++) {
    ConiferDeviceInfo *device = &g_array_index (own, ConiferDeviceInfo, i);
    device->rank = self->membership.rank;
    g_strlcpy (device->machine, g_get_host_name (), sizeof device->machine);
  }
  g_autoptr (GArray) seen = gather_devices (self, own);
  if (conifer_devices_are_automatic (names))
    keep_dealt_cards (own, seen, self->membership);
  GArray *all = gather_devices (self, own);
  divide_memory (all, self->membership.machine_size, self->membership.rank);
  /* Again, so that every rank plans with the same numbers. */
  for (guint i = 0; i < all->len; i++) {
    ConiferDeviceInfo *device = &g_array_index (all, ConiferDeviceInfo, i);
    conifer_cluster_broadcast (self, device, sizeof *device, device->rank);
  }
  return all;
}
