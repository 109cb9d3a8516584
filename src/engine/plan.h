/* Where a job's arrays will live. A pure function, quick enough to follow typing; any thread. */
#pragma once

#include "device/device-list.h"
#include "device/projector.h"

typedef struct ConiferPlan ConiferPlan;

/* The most that exist at once. */
typedef struct {
  int volumes, projections;
  /* On each device: what a ConiferSource's fill or a preview allocates for itself. */
  size_t extra_device_bytes;
  /* In each process: what the caller holds on the host meanwhile. */
  size_t extra_host_bytes;
  /* Nothing is projected: the "views" are the planes of an array that is a convolution of the volume. */
  gboolean only_convolves;
} ConiferNeeds;

typedef struct {
  const ConiferGeometry *geometry;
  ConiferGrid grid;
  ConiferProjectorKind projector;
  ConiferPrecision precision;
  ConiferNeeds needs;
  const GArray *devices;     /* of ConiferDeviceInfo; in a cluster, from conifer_cluster_share_devices () */
  size_t memory_bytes;       /* the cap on each device; 0 for what is free */
  size_t host_memory_bytes;  /* the cap on each process; 0 for what is free */
  const ConiferPlan *within; /* a helper's: its parent, whose devices and caps stand for the three above */
} ConiferPlanRequest;

typedef enum {
  CONIFER_PLACEMENT_RESIDENT, /* each device holds its share of every array */
  CONIFER_PLACEMENT_STREAMED, /* the host holds them, and blocks pass through the devices */
  CONIFER_PLACEMENT_SPILLED,  /* a scratch file holds them */
} ConiferPlacement;

/* "resident", "streamed" or "spilled"; not translated. */
const char *conifer_placement_name (ConiferPlacement placement);

/* One logical device's part. */
typedef struct {
  ConiferDeviceInfo device;
  ConiferRange slices, rows, views; /* its slab, and its part of the projections; either may be empty */
  ConiferRange shadow;              /* the detector rows that its slab touches */
  int block_slices;                 /* the most that it works on at once */
  size_t cap_bytes;
  size_t bytes;         /* the expected peak: the sum of what follows, and the extra */
  size_t array_bytes;   /* of the arrays that stay on it */
  size_t slot_bytes;    /* for blocks of the others */
  size_t staging_bytes; /* of each of CONIFER_STAGES buffers, for batches of views and for halos */
  size_t projector_bytes, filter_bytes;
} ConiferShare;

enum { CONIFER_STAGES = 3, CONIFER_TRANSFERS = 3 };

struct ConiferPlan {
  ConiferGeometry *geometry;
  ConiferGrid grid;
  ConiferProjectorKind projector; /* ray, where shear was asked for and cannot do the scan */
  const char *warning;            /* the translated reason for that, or NULL */
  ConiferPrecision precision;
  ConiferNeeds needs;
  ConiferPlacement placement;
  gboolean volumes_stay;   /* on the devices, whatever becomes of the projections */
  gboolean split_by_views; /* else projections are split into bands of rows */
  int ranks;
  size_t transfer_bytes; /* of each of a GPU's CONIFER_TRANSFERS pinned buffers */
  size_t host_cap_bytes;
  size_t host_bytes;       /* the expected peak of the fullest process */
  size_t host_array_bytes; /* the part of that which stays between operations */
  size_t file_bytes;       /* of scratch files, over all processes */
  int n_shares;
  ConiferShare shares[];
};

/* A job that cannot fit is a setting error that says what it needs. */
ConiferPlan *conifer_plan_new (const ConiferPlanRequest *request, GError **error);
ConiferPlan *conifer_plan_copy (const ConiferPlan *plan);
void conifer_plan_free (ConiferPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferPlan, conifer_plan_free)

/* Of its large arrays. */
ConiferElement conifer_plan_element (const ConiferPlan *plan);
