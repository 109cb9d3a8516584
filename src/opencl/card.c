#include "opencl/card.h"

#include "base/error.h"
#include "device/scoped-lock.h"

#include <gio/gio.h>
#include <glib/gi18n-lib.h>
#include <string.h>

enum { MOST_LOG_CHARACTERS = 600 };

gboolean conifer_cl_check (cl_int status, const char *action, GError **error) {
  if (status == CL_SUCCESS)
    return TRUE;
  gboolean is_memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY
                       || status == CL_INVALID_BUFFER_SIZE;
  g_autofree char *cause =
      g_strdup_printf (is_memory ? _ ("out of memory (OpenCL error %d)") : _ ("OpenCL error %d"), status);
  g_set_error (error, CONIFER_ERROR, is_memory ? CONIFER_ERROR_MEMORY : CONIFER_ERROR_DEVICE,
               _ ("The GPU failed while %s: %s"), action, cause);
  return FALSE;
}

gboolean conifer_cl_card_wake (ConiferClCard *self, GError **error) {
  CONIFER_LOCK_FOR_SCOPE (&self->lock);
  cl_int status = CL_SUCCESS;
  const cl_context_properties properties[] = { CL_CONTEXT_PLATFORM, (cl_context_properties) self->platform,
                                               0 };
  if (self->context == NULL)
    self->context = clCreateContext (properties, 1, &self->id, NULL, NULL, &status);
  if (self->errands == NULL && status == CL_SUCCESS)
    self->errands = clCreateCommandQueue (self->context, self->id, 0, &status);
  return conifer_cl_check (status, _ ("starting"), error);
}

static char *read_log (const ConiferClCard *self, cl_program program) {
  size_t bytes = 0;
  clGetProgramBuildInfo (program, self->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
  g_autofree char *log = g_malloc0 (bytes + 1);
  clGetProgramBuildInfo (program, self->id, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
  return g_strstrip (g_utf8_make_valid (log, (gssize) strnlen (log, MOST_LOG_CHARACTERS)));
}

cl_program conifer_cl_card_compile (ConiferClCard *self, const char *name, const char *source,
                                    const char *options, GError **error) {
  cl_int status;
  cl_program program = clCreateProgramWithSource (self->context, 1, &source, NULL, &status);
  if (!conifer_cl_check (status, _ ("starting"), error))
    return NULL;
  /* Without -w, some drivers print a count of warnings. */
  g_autofree char *all = g_strconcat ("-cl-std=CL1.2 -cl-single-precision-constant -w ", options, NULL);
  status = clBuildProgram (program, 1, &self->id, all, NULL, NULL);
  if (status == CL_SUCCESS)
    return program;
  g_autofree char *log = read_log (self, program);
  g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_DEVICE,
               _ ("The OpenCL driver could not compile %s (error %d): %s"), name, status, log);
  clReleaseProgram (program);
  return NULL;
}

static cl_program find_program (ConiferClCard *self, const char *file, const char *options, GError **error) {
  g_autofree char *key = g_strjoin (" ", file, options, NULL);
  cl_program program = g_hash_table_lookup (self->programs, key);
  if (program != NULL)
    return program;
  g_autofree char *path = g_strconcat ("/org/conifer_ct/opencl/", file, NULL);
  g_autoptr (GBytes) source = g_resources_lookup_data (path, G_RESOURCE_LOOKUP_FLAGS_NONE, error);
  if (source != NULL)
    program = conifer_cl_card_compile (self, file, g_bytes_get_data (source, NULL), options, error);
  if (program != NULL)
    g_hash_table_insert (self->programs, g_steal_pointer (&key), program);
  return program;
}

cl_kernel conifer_cl_card_find_kernel (ConiferClCard *self, const char *file, const char *options,
                                       const char *name, GError **error) {
  g_autofree char *key = g_strjoin (" ", name, options, NULL);
  cl_kernel kernel = g_hash_table_lookup (self->kernels, key);
  if (kernel != NULL)
    return kernel;
  cl_program program = find_program (self, file, options, error);
  if (program == NULL)
    return NULL;
  cl_int status;
  kernel = clCreateKernel (program, name, &status);
  if (!conifer_cl_check (status, _ ("starting"), error))
    return NULL;
  g_hash_table_insert (self->kernels, g_steal_pointer (&key), kernel);
  return kernel;
}
