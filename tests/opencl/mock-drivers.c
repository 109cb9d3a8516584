/* OpenCL drivers for a crowded machine. They list devices and start them, but compute nothing.
 * CONIFER_MOCK_BROKEN holds the names of those whose compiler fails. */
#include <CL/cl_icd.h>
#include <glib.h>
#include <string.h>

static const cl_icd_dispatch dispatch;

struct _cl_platform_id { /* NOLINT(bugprone-reserved-identifier): OpenCL's name */
  const cl_icd_dispatch *dispatch;
  const char *name;
};

/* It also stands for its context, queues and programs. */
struct _cl_device_id { /* NOLINT(bugprone-reserved-identifier): OpenCL's name */
  const cl_icd_dispatch *dispatch;
  cl_platform_id platform;
  const char *name;
  cl_device_type type;
  cl_uint vendor, bus; /* the bus is 0 where the driver does not say */
  cl_bool is_integrated, is_old;
};

static struct _cl_platform_id platforms[] = { { &dispatch, "Maker" },
                                              { &dispatch, "Community" },
                                              { &dispatch, "Stale" } };

static struct _cl_device_id devices[] = {
  { &dispatch, &platforms[0], "Red processor's", CL_DEVICE_TYPE_GPU, 0x1002, 9, .is_integrated = TRUE },
  { &dispatch, &platforms[0], "Red one", CL_DEVICE_TYPE_GPU, 0x1002, 1 },
  { &dispatch, &platforms[0], "Red two", CL_DEVICE_TYPE_GPU, 0x1002, 7 },
  { &dispatch, &platforms[1], "Processor", CL_DEVICE_TYPE_CPU, 0x10006, 0, .is_integrated = TRUE },
  { &dispatch, &platforms[1], "Red one again", CL_DEVICE_TYPE_GPU, 0x1002, 0 },
  { &dispatch, &platforms[1], "Blue", CL_DEVICE_TYPE_GPU, 0x8086, 8 },
  { &dispatch, &platforms[1], "Antique", CL_DEVICE_TYPE_GPU, 0x10de, 0, .is_old = TRUE },
};

static cl_int answer (const void *value, size_t bytes, size_t room, void *to, size_t *needed) {
  if (needed != NULL)
    *needed = bytes;
  if (to != NULL && room < bytes)
    return CL_INVALID_VALUE;
  if (to != NULL)
    memcpy (to, value, bytes);
  return CL_SUCCESS;
}

#define TEXT(text) answer (text, strlen (text) + 1, room, to, needed)
#define VALUE(type, ...) answer ((type[]){ __VA_ARGS__ }, sizeof ((type[]){ __VA_ARGS__ }), room, to, needed)

static cl_int describe_platform (cl_platform_id platform, cl_platform_info what, size_t room, void *to,
                                 size_t *needed) {
  const char *text = what == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : platform->name;
  return TEXT (text);
}

static cl_int get_devices (cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *to,
                           cl_uint *count) {
  cl_uint found = 0;
  for (cl_device_id device = devices; device < devices + G_N_ELEMENTS (devices); device++)
    if (device->platform == platform && device->type & type && found++ < room)
      to[found - 1] = device;
  if (count != NULL)
    *count = found;
  return found > 0 ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

static cl_int describe (cl_device_id device, cl_device_info what, size_t room, void *to, size_t *needed) {
  const char *language = device->is_old ? "OpenCL C 1.1" : "OpenCL C 1.2";
  switch (what) {
  case CL_DEVICE_NAME:
    return TEXT (device->name);
  case CL_DEVICE_OPENCL_C_VERSION:
    return TEXT (language);
  case CL_DEVICE_TYPE:
    return VALUE (cl_device_type, device->type);
  case CL_DEVICE_VENDOR_ID:
    return VALUE (cl_uint, device->vendor);
  case CL_DEVICE_HOST_UNIFIED_MEMORY:
    return VALUE (cl_bool, device->is_integrated);
  case CL_DEVICE_PCI_BUS_INFO_KHR:
    return device->bus > 0 ? VALUE (cl_uint, 0, device->bus, 0, 0) : CL_INVALID_VALUE;
  case CL_DEVICE_COMPILER_AVAILABLE:
  case CL_DEVICE_ENDIAN_LITTLE:
    return VALUE (cl_bool, CL_TRUE);
  case CL_DEVICE_ADDRESS_BITS:
    return VALUE (cl_uint, 64);
  case CL_DEVICE_MAX_WORK_GROUP_SIZE:
    return VALUE (size_t, 256);
  case CL_DEVICE_LOCAL_MEM_SIZE:
    return VALUE (cl_ulong, 32768);
  case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
    return VALUE (cl_ulong, (cl_ulong) 1 << 30);
  case CL_DEVICE_GLOBAL_MEM_SIZE:
    return VALUE (cl_ulong, (cl_ulong) 16 << 30);
  default:
    return CL_INVALID_VALUE;
  }
}

static void *succeed (void *object, cl_int *status) {
  *status = CL_SUCCESS;
  return object;
}

static cl_context create_context (const cl_context_properties *properties, cl_uint count,
                                  const cl_device_id *ids,
                                  void (*notify) (const char *, const void *, size_t, void *), void *data,
                                  cl_int *status) {
  return succeed (ids[0], status);
}

static cl_command_queue create_queue (cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *status) {
  return succeed (device, status);
}

static cl_program create_program (cl_context context, cl_uint count, const char **texts,
                                  const size_t *lengths, cl_int *status) {
  return succeed (context, status);
}

static cl_int build (cl_program program, cl_uint count, const cl_device_id *ids, const char *options,
                     void (*notify) (cl_program, void *), void *data) {
  const char *broken = g_getenv ("CONIFER_MOCK_BROKEN");
  return broken != NULL && strstr (broken, ids[0]->platform->name) != NULL ? CL_BUILD_PROGRAM_FAILURE
                                                                           : CL_SUCCESS;
}

static cl_int get_log (cl_program program, cl_device_id device, cl_program_build_info what, size_t room,
                       void *to, size_t *needed) {
  return TEXT ("cannot open its built-in functions\n");
}

static cl_int release_program (cl_program program) {
  return CL_SUCCESS;
}

static const cl_icd_dispatch dispatch = {
  .clGetPlatformInfo = describe_platform,
  .clGetDeviceIDs = get_devices,
  .clGetDeviceInfo = describe,
  .clCreateContext = create_context,
  .clCreateCommandQueue = create_queue,
  .clCreateProgramWithSource = create_program,
  .clBuildProgram = build,
  .clGetProgramBuildInfo = get_log,
  .clReleaseProgram = release_program,
};

static cl_int get_platforms (cl_uint room, cl_platform_id *to, cl_uint *count) {
  for (cl_uint i = 0; i < MIN (room, G_N_ELEMENTS (platforms)); i++)
    to[i] = &platforms[i];
  if (count != NULL)
    *count = G_N_ELEMENTS (platforms);
  return CL_SUCCESS;
}

void *clGetExtensionFunctionAddress (const char *name) {
  if (g_str_equal (name, "clGetPlatformInfo"))
    return (void *) describe_platform;
  return g_str_equal (name, "clIcdGetPlatformIDsKHR") ? (void *) get_platforms : NULL;
}
