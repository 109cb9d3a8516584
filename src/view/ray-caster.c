#include "view/ray-caster.h"

#include "base/rounding.h"
#include "view/gl-program.h"
#include "view/slice.h"

enum { UNIT_VOLUME, UNIT_PINNED, UNIT_PALETTE, UNIT_OVERLAY };
enum { GROUP_EDGE = 8 }; /* as in cast.comp */

struct ConiferRayCaster {
  gboolean computes;
  GLuint programs[CONIFER_N_RENDERINGS]; /* built at first use */
  GLuint palette;
  GLuint overlay; /* 0 without one */
  ConiferCuboid overlay_span_mm;
  double overlay_voxel_mm;
};

/* One volume's share of the picture. */
typedef struct {
  const ConiferVolumeTexture *volume;
  ConiferRange cell;    /* the columns that the camera fills */
  ConiferRange columns; /* those to draw */
} Pass;

ConiferRayCaster *conifer_ray_caster_new (gboolean prefer_compute) {
  ConiferRayCaster *self = g_new0 (ConiferRayCaster, 1);
  self->computes = prefer_compute && conifer_gl_has_compute ();
  self->palette = conifer_gl_texture_new (GL_TEXTURE_2D);
  return self;
}

static void delete_programs (ConiferRayCaster *self) {
  for (int i = 0; i < CONIFER_N_RENDERINGS; i++) {
    glDeleteProgram (self->programs[i]);
    self->programs[i] = 0;
  }
}

void conifer_ray_caster_free (ConiferRayCaster *self) {
  delete_programs (self);
  glDeleteTextures (1, &self->palette);
  glDeleteTextures (1, &self->overlay);
  g_free (self);
}

void conifer_ray_caster_set_overlay (ConiferRayCaster *self, const ConiferOverlay *overlay) {
  glDeleteTextures (1, &self->overlay);
  self->overlay = overlay ? conifer_gl_texture_new (GL_TEXTURE_3D) : 0;
  if (!overlay)
    return;
  const int *size = overlay->size;
  glTexImage3D (GL_TEXTURE_3D, 0, GL_RGBA8, size[0], size[1], size[2], 0, GL_RGBA, GL_UNSIGNED_BYTE,
                overlay->texels);
  self->overlay_span_mm = conifer_cuboid_of_preview (
      &overlay->grid, &(ConiferPreview){ { size[0], size[1], size[2] }, overlay->reduction });
  self->overlay_voxel_mm = overlay->grid.voxel_mm * overlay->reduction;
}

gboolean conifer_ray_caster_computes (const ConiferRayCaster *self) {
  return self->computes;
}

static GLuint begin_program (ConiferRayCaster *self, ConiferRendering rendering) {
  static const char *const marches[] = { "march-shaded.glsl", "march-maximum.glsl", "march-surface.glsl",
                                         "march-difference.glsl", "march-glass.glsl" };
  const char *files[] = { "volume.glsl",
                          "lighting.glsl",
                          marches[rendering],
                          "picture.glsl",
                          self->computes ? "cast.comp" : "cast.frag",
                          NULL };
  if (!self->programs[rendering])
    self->programs[rendering] =
        conifer_gl_program_begin (self->computes ? GL_COMPUTE_SHADER : GL_FRAGMENT_SHADER, files);
  return self->programs[rendering];
}

static gboolean finish_program (ConiferRayCaster *self, ConiferRendering rendering, GError **error) {
  if (!conifer_gl_program_finish (begin_program (self, rendering), error))
    self->programs[rendering] = 0;
  return self->programs[rendering] != 0;
}

static GLuint get_program (ConiferRayCaster *self, ConiferRendering rendering, GError **error) {
  if (self->computes && !finish_program (self, rendering, NULL)) {
    delete_programs (self);
    self->computes = FALSE;
  }
  return finish_program (self, rendering, error) ? self->programs[rendering] : 0;
}

static ConiferRendering rendering_of (const ConiferRayCaster *self, const ConiferVolumeView *view,
                                      const ConiferVolumeTexture volumes[]) {
  gboolean subtracts = view->compare == CONIFER_COMPARE_DIFFERENCE && volumes[CONIFER_PINNED].name;
  gboolean glassy =
      self->overlay || (view->look.rendering == CONIFER_RENDERING_SHADED && view->look.transfer.glassy);
  return subtracts ? CONIFER_RENDERING_DIFFERENCE : glassy ? CONIFER_RENDERING_GLASS : view->look.rendering;
}

void conifer_ray_caster_fill_driver_cache (void) {
  if (!conifer_gl_check_version (NULL))
    return;
  ConiferRayCaster *caster = conifer_ray_caster_new (TRUE);
  get_program (caster, CONIFER_RENDERING_GLASS, NULL);
  get_program (caster, CONIFER_RENDERING_SHADED, NULL);
  conifer_ray_caster_free (caster);
}

gboolean conifer_ray_caster_is_ready (ConiferRayCaster *self, const ConiferVolumeView *view,
                                      const ConiferVolumeTexture *volumes) {
  return conifer_gl_program_is_compiled (begin_program (self, rendering_of (self, view, volumes)));
}

static void set_number (GLuint program, const char *name, double value) {
  glUniform1f (glGetUniformLocation (program, name), (float) value);
}

static void set_pair (GLuint program, const char *name, double x, double y) {
  glUniform2f (glGetUniformLocation (program, name), (float) x, (float) y);
}

static void set_vector (GLuint program, const char *name, ConiferVec3 value) {
  glUniform3f (glGetUniformLocation (program, name), (float) value.x, (float) value.y, (float) value.z);
}

/* For a uniform array of two vectors. */
static void set_vectors (GLuint program, const char *name, ConiferVec3 first, ConiferVec3 second) {
  const float values[] = { (float) first.x,  (float) first.y,  (float) first.z,
                           (float) second.x, (float) second.y, (float) second.z };
  glUniform3fv (glGetUniformLocation (program, name), 2, values);
}

static void set_texture (GLuint program, const char *name, int unit, GLenum target, GLuint texture) {
  glActiveTexture (GL_TEXTURE0 + unit);
  glBindTexture (target, texture);
  glUniform1i (glGetUniformLocation (program, name), unit);
}

static ConiferCuboid on_stage (const ConiferGrid *stage, ConiferCuboid box_mm) {
  return (ConiferCuboid){ conifer_stage_from_mm (stage, box_mm.lower),
                          conifer_stage_from_mm (stage, box_mm.upper) };
}

/* Texture coordinates are point x scale + offset. They run along +x, -y and -z. */
static void set_placement (GLuint program, const char *name, ConiferCuboid span) {
  ConiferVec3 extent = conifer_cuboid_extent (span);
  ConiferVec3 scale = { 1 / extent.x, -1 / extent.y, -1 / extent.z };
  set_vectors (program, name, scale,
               (ConiferVec3){ -span.lower.x * scale.x, -span.upper.y * scale.y, -span.upper.z * scale.z });
}

static void set_palette (ConiferRayCaster *self, GLuint program, const ConiferVolumeView *view,
                         ConiferRendering rendering) {
  ConiferColour transfer[CONIFER_COLOUR_STEPS];
  gboolean lit = rendering != CONIFER_RENDERING_MAXIMUM && rendering != CONIFER_RENDERING_DIFFERENCE;
  for (int step = 0; lit && step < CONIFER_COLOUR_STEPS; step++)
    transfer[step] = conifer_transfer_at (&view->look.transfer, step / (CONIFER_COLOUR_STEPS - 1.0));

  set_number (program, "clear_below", conifer_transfer_start (&view->look.transfer));
  set_texture (program, "palette", UNIT_PALETTE, GL_TEXTURE_2D, self->palette);
  glTexImage2D (GL_TEXTURE_2D, 0, GL_RGBA8, CONIFER_COLOUR_STEPS, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                lit ? transfer : conifer_colour_map_colours (view->colour_map));
}

/* What lies beyond the plane, along its normal, is cut away. */
static void set_clip (GLuint program, const ConiferLook *look, const ConiferLens *lens, ConiferCuboid box) {
  const ConiferVec3 normals[] = {
    { 0, 0, 1 }, { 1, 0, 0 }, { 0, -1, 0 }, { 0, 0, 1 }, conifer_vec3_scale (lens->forward, -1)
  };
  ConiferVec3 normal = normals[look->clip];
  double reach = look->clip == CONIFER_CLIP_FACING ? 1 : fabs (conifer_vec3_dot (normal, box.upper));
  double sign = look->clip_flipped && look->clip != CONIFER_CLIP_FACING ? -1 : 1;

  set_vector (program, "clip_normal", conifer_vec3_scale (normal, sign));
  set_number (program, "clip_offset",
              look->clip == CONIFER_CLIP_NONE ? 1e6 : sign * reach * (1 - 2 * look->clip_depth));
}

static void set_camera (GLuint program, const ConiferVolumeView *view, const ConiferGrid *stage,
                        ConiferRange cell, int height) {
  ConiferLens lens = conifer_camera_lens (&view->camera, cell.count, height);
  set_vector (program, "eye", lens.eye);
  set_vector (program, "forward", lens.forward);
  set_vector (program, "right", lens.right);
  set_vector (program, "up", lens.up);
  set_number (program, "pixel_angle", lens.pixel_angle);
  set_pair (program, "cell_centre", cell.first + cell.count / 2.0, height / 2.0);
  set_pair (program, "cell_size", cell.count, height);
  set_clip (program, &view->look, &lens, on_stage (stage, conifer_cuboid_of_grid (stage)));
}

static ConiferCuboid trim (ConiferCuboid box, const double trimmed[3][2]) {
  ConiferVec3 extent = conifer_cuboid_extent (box);
  return (ConiferCuboid){ { box.lower.x + extent.x * trimmed[0][0], box.lower.y + extent.y * trimmed[1][0],
                            box.lower.z + extent.z * trimmed[2][0] },
                          { box.upper.x - extent.x * trimmed[0][1], box.upper.y - extent.y * trimmed[1][1],
                            box.upper.z - extent.z * trimmed[2][1] } };
}

static void set_volume (GLuint program, const ConiferVolumeTexture *volume, const ConiferGrid *stage,
                        const ConiferVolumeView *view, gboolean draft) {
  ConiferLevels levels = view->levels;
  ConiferCuboid span = on_stage (stage, volume->span_mm),
                box = on_stage (stage, conifer_cuboid_of_grid (&volume->grid));
  double voxel = conifer_cuboid_extent (span).x / volume->size[0], width = levels.high - levels.low;

  set_texture (program, "volume", UNIT_VOLUME, GL_TEXTURE_3D, volume->name);
  set_placement (program, "placement", span);
  set_vectors (program, "box", box.lower, box.upper);
  box = trim (box, view->look.trimmed);
  set_vectors (program, "kept", box.lower, box.upper);
  set_number (program, "casts_shadows", !draft);
  set_pair (program, "contrast", volume->unit / width, -levels.low / width);
  set_number (program, "voxel", voxel);
  set_number (program, "stride", draft ? 1.5 * voxel : fmin (0.7 * voxel, 0.006));
}

static void set_pinned (GLuint program, const ConiferVolumeTexture *pinned, const ConiferGrid *stage,
                        ConiferLevels levels) {
  set_texture (program, "pinned", UNIT_PINNED, GL_TEXTURE_3D, pinned->name);
  set_placement (program, "pinned_placement", on_stage (stage, pinned->span_mm));
  set_number (program, "pinned_gain", pinned->unit / (levels.high - levels.low));
}

static void set_glass (const ConiferRayCaster *self, GLuint program, const ConiferVolumeView *view,
                       const ConiferGrid *stage) {
  set_number (program, "surface_level",
              self->overlay && isfinite (view->surface_value)
                  ? conifer_levels_fraction (view->levels, view->surface_value)
                  : conifer_transfer_start (&view->look.transfer));
  set_texture (program, "overlay", UNIT_OVERLAY, GL_TEXTURE_3D, self->overlay);
  if (!self->overlay)
    return;
  ConiferCuboid span = on_stage (stage, self->overlay_span_mm);
  set_placement (program, "overlay_placement", span);
  set_number (program, "overlay_voxel",
              self->overlay_voxel_mm * conifer_cuboid_extent (span).x
                  / conifer_cuboid_extent (self->overlay_span_mm).x);
}

static void set_planes (GLuint program, const ConiferVolumeView *view, const ConiferGrid *stage) {
  static const char *const names[] = { "plane_normals[0]", "plane_normals[1]", "plane_normals[2]" };
  const ConiferPlanes *planes = &view->planes;
  double black = conifer_levels_fraction (planes->levels, view->levels.low);
  set_number (program, "shows_planes", view->look.shows_planes);
  set_vector (program, "planes_point", conifer_stage_from_mm (stage, planes->through_mm));
  set_pair (program, "plane_contrast", conifer_levels_fraction (planes->levels, view->levels.high) - black,
            black);
  for (int axis = 0; axis < 3; axis++)
    set_vector (program, names[axis], planes->normals[axis]);
}

static void set_lines (GLuint program, const ConiferVolumeView *view, const ConiferGrid *stage,
                       double width) {
  ConiferCuboid region = on_stage (stage, view->region_mm);
  set_vectors (program, "region", region.lower, region.upper);
  set_pair (program, "line_opacity", view->look.outlined ? 0.22 : 0, view->shows_region ? 0.95 : 0);
  set_number (program, "line_width", width);
}

static void run (const ConiferRayCaster *self, GLuint program, const ConiferRayTarget *target,
                 ConiferRange columns) {
  ConiferRange rows = target->rows;
  if (self->computes) {
    glUniform4i (glGetUniformLocation (program, "area"), columns.first, rows.first, columns.count,
                 rows.count);
    glBindImageTexture (0, target->texture, 0, GL_FALSE, 0, GL_WRITE_ONLY, GL_RGBA8);
    glDispatchCompute (CONIFER_DIVIDE_UP (columns.count, GROUP_EDGE),
                       CONIFER_DIVIDE_UP (rows.count, GROUP_EDGE), 1);
    glMemoryBarrier (GL_TEXTURE_FETCH_BARRIER_BIT | GL_FRAMEBUFFER_BARRIER_BIT
                     | GL_SHADER_IMAGE_ACCESS_BARRIER_BIT);
  } else {
    glBindFramebuffer (GL_FRAMEBUFFER, target->framebuffer);
    glViewport (columns.first, rows.first, columns.count, rows.count);
    conifer_gl_cover ();
  }
}

static int plan_passes (const ConiferVolumeView *view, const ConiferVolumeTexture volumes[], int width,
                        Pass passes[2]) {
  const ConiferVolumeTexture *current = &volumes[CONIFER_CURRENT], *pinned = &volumes[CONIFER_PINNED];
  gboolean beside = view->compare == CONIFER_COMPARE_SIDE_BY_SIDE;
  ConiferRange whole = { 0, width };

  if (!pinned->name || (!beside && view->compare != CONIFER_COMPARE_WIPE)) {
    passes[0] = (Pass){ current, whole, whole };
    return 1;
  }
  int split = beside ? width / 2 : (int) lround (view->wipe * width);
  ConiferRange left = { 0, split }, right = { split, width - split };
  passes[0] = (Pass){ pinned, beside ? left : whole, left };
  passes[1] = (Pass){ current, beside ? right : whole, right };
  return 2;
}

gboolean conifer_ray_caster_cast (ConiferRayCaster *self, const ConiferVolumeView *view,
                                  const ConiferVolumeTexture *volumes, const ConiferRayTarget *target,
                                  GError **error) {
  const ConiferGrid *stage = &volumes[CONIFER_CURRENT].grid;
  ConiferRendering rendering = rendering_of (self, view, volumes);
  GLuint program = get_program (self, rendering, error);
  if (!program)
    return FALSE;

  glUseProgram (program);
  set_palette (self, program, view, rendering);
  set_lines (program, view, stage, target->line_width);
  set_number (program, "threshold", view->look.threshold);
  set_planes (program, view, stage);
  if (rendering == CONIFER_RENDERING_GLASS)
    set_glass (self, program, view, stage);
  if (rendering == CONIFER_RENDERING_DIFFERENCE)
    set_pinned (program, &volumes[CONIFER_PINNED], stage, view->levels);

  Pass passes[2];
  int n_passes = plan_passes (view, volumes, target->width, passes);
  for (int i = 0; i < n_passes; i++) {
    set_camera (program, view, stage, passes[i].cell, target->height);
    set_volume (program, passes[i].volume, stage, view, target->draft);
    set_number (program, "has_overlay", self->overlay && passes[i].volume == &volumes[CONIFER_CURRENT]);
    run (self, program, target, passes[i].columns);
  }
  return TRUE;
}
