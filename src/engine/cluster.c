#include "engine/cluster.h"

#include "base/error.h"
#include "base/module-file.h"
#include "config.h"
#include "device/device-list.h"
#include "engine/mpi-table.h"

#include <glib/gi18n-lib.h>

struct ConiferCluster {
  const ConiferMpiTable *mpi;
  ConiferMembership membership;
};

/* Open MPI's launcher, MPICH's and Intel's, and Slurm's. A batch script that has not called srun has none. */
static gboolean launched_as_one_of_several (void) {
  static const char *const variables[] = { "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS" };
  for (size_t i = 0; i < G_N_ELEMENTS (variables); i++)
    if (g_getenv (variables[i]) != NULL)
      return g_ascii_strtoll (g_getenv (variables[i]), NULL, 10) > 1;
  return FALSE;
}

gboolean conifer_cluster_join (ConiferCluster **cluster, GError **error) {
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
  if (joined.membership.size > 1)
    return TRUE;
  /* Each process would do the whole job, and write the same file. */
  conifer_cluster_leave (g_steal_pointer (cluster));
  g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_DEVICE,
                       _ ("Several processes were started, but not by the MPI that Conifer was built with"));
  return FALSE;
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

/* Deals a machine's cards to its ranks. With more ranks than cards, they take turns. */
static void keep_own_cards (GArray *cards, ConiferMembership membership) {
  int hands = MIN (membership.machine_size, (int) cards->len);
  for (int i = (int) cards->len - 1; i >= 0; i--)
    if (i % hands != membership.machine_rank % hands)
      g_array_remove_index (cards, (guint) i);
}

static gboolean same_processor (const ConiferDeviceInfo *a, const ConiferDeviceInfo *b) {
  return g_str_equal (a->machine, b->machine) && a->is_gpu == b->is_gpu && g_str_equal (a->bus_id, b->bus_id);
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
  if (conifer_devices_are_automatic (names))
    keep_own_cards (own, self->membership);
  for (guint i = 0; i < own->len; i++) {
    ConiferDeviceInfo *device = &g_array_index (own, ConiferDeviceInfo, i);
    device->rank = self->membership.rank;
    g_strlcpy (device->machine, g_get_host_name (), sizeof device->machine);
  }
  GArray *all = gather_devices (self, own);
  divide_memory (all, self->membership.machine_size, self->membership.rank);
  /* Again, so that every rank plans with the same numbers. */
  for (guint i = 0; i < all->len; i++) {
    ConiferDeviceInfo *device = &g_array_index (all, ConiferDeviceInfo, i);
    conifer_cluster_broadcast (self, device, sizeof *device, device->rank);
  }
  return all;
}
