#include "view/volume-renderer.h"

#include "view/gl-program.h"
#include "view/gl-timer.h"
#include "view/ray-caster.h"

#include <glib/gi18n-lib.h>

/* How many times more a sharp pixel costs than a draft's, and one in the busiest band than the average. */
static const double sharp_cost = 2.8, band_cost = 1.5;
static const double least_draft_scale = 0.2, least_band_rows = 8;

typedef struct {
  double seconds, pictures;
  double pixels; /* of a draft, or their equal in work */
} Timing;

struct ConiferVolumeRenderer {
  ConiferRendererOptions options;
  ConiferRendererStatus status;
  gboolean is_software;
  char *interop_fault;
  ConiferRayCaster *caster;
  GLuint vertex_array, present_program;

  ConiferVolumeTexture volumes[CONIFER_N_PICTURES];
  ConiferVolumeView view;

  ConiferRayTarget draft, sharp, print;
  gboolean changed; /* neither picture is worth showing */
  int sharp_rows;   /* from the top; the draft shows below them */
  int next_row;     /* from the top */
  int stale_rows;   /* still to be cast */

  ConiferGlTimer timer;
  Timing timed;
  double seconds_per_pixel; /* of a draft */
};

ConiferRendererOptions conifer_renderer_options_default (void) {
  return (ConiferRendererOptions){ .prefer_compute = !conifer_gl_is_software (), .budget_s = 0.03 };
}

static void give_up_interop (ConiferVolumeRenderer *self, const char *fault) {
  GLint most = 0;
  glGetIntegerv (GL_MAX_3D_TEXTURE_SIZE, &most);
  self->options.interop = NULL;
  self->status.interop_fault = self->interop_fault = g_strdup (fault);
  /* An upload holds up the main loop, and takes some 30 ms for 384 cubed. */
  self->status.host_edge = MIN (self->is_software ? 192 : 384, most);
  self->status.device_edge = 0;
}

static void choose_upload (ConiferVolumeRenderer *self) {
  g_autoptr (GError) error = NULL;
  self->status.host_edge = 256;
  self->status.device_edge = 512;
  if (!self->options.interop)
    give_up_interop (self, _ ("CUDA is not available"));
  else if (self->options.interop->find_display (&error) < 0)
    give_up_interop (self, error->message);
}

ConiferVolumeRenderer *conifer_volume_renderer_new (const ConiferRendererOptions *options, GError **error) {
  if (!conifer_gl_check_version (error))
    return NULL;
  GLuint program =
      conifer_gl_program_new (GL_FRAGMENT_SHADER, (const char *const[]){ "present.frag", NULL }, error);
  if (!program)
    return NULL;

  ConiferVolumeRenderer *self = g_new0 (ConiferVolumeRenderer, 1);
  self->options = *options;
  self->present_program = program;
  self->caster = conifer_ray_caster_new (options->prefer_compute);
  self->is_software = conifer_gl_is_software ();
  self->seconds_per_pixel = self->is_software ? 2e-6 : 1e-8;
  glGenVertexArrays (1, &self->vertex_array);
  conifer_gl_timer_init (&self->timer);
  choose_upload (self);
  return self;
}

void conifer_volume_renderer_offer_interop (ConiferVolumeRenderer *self, const ConiferInterop *interop) {
  g_clear_pointer (&self->interop_fault, g_free);
  self->status.interop_fault = NULL;
  self->options.interop = interop;
  choose_upload (self);
}

static void clear_target (ConiferRayTarget *target) {
  glDeleteFramebuffers (1, &target->framebuffer);
  glDeleteTextures (1, &target->texture);
}

void conifer_volume_renderer_free (ConiferVolumeRenderer *self) {
  for (int which = 0; which < CONIFER_N_PICTURES; which++)
    conifer_volume_texture_clear (&self->volumes[which]);
  clear_target (&self->draft);
  clear_target (&self->sharp);
  clear_target (&self->print);
  conifer_gl_timer_clear (&self->timer);
  conifer_ray_caster_free (self->caster);
  glDeleteProgram (self->present_program);
  glDeleteVertexArrays (1, &self->vertex_array);
  g_free (self->interop_fault);
  g_free (self);
}

static gboolean load_from_device (ConiferVolumeRenderer *self, ConiferVolumeTexture *texture,
                                  const ConiferSnapshot *snapshot) {
  g_autoptr (GError) error = NULL;
  if (!self->options.interop || snapshot->device_preview.n_slabs == 0)
    return FALSE;
  if (conifer_volume_texture_from_device (texture, snapshot, self->options.interop, &error))
    return TRUE;
  give_up_interop (self, error->message);
  return FALSE;
}

gboolean conifer_volume_renderer_load (ConiferVolumeRenderer *self, ConiferWhich which,
                                       const ConiferSnapshot *snapshot, GError **error) {
  ConiferVolumeTexture *texture = &self->volumes[which];
  ConiferUpload upload = CONIFER_UPLOAD_NONE;
  gboolean loaded = TRUE;

  self->changed |= !texture->name;
  self->stale_rows = self->sharp.height;
  if (snapshot && load_from_device (self, texture, snapshot)) {
    upload = CONIFER_UPLOAD_INTEROP;
  } else if (snapshot && snapshot->preview.halves) {
    loaded = conifer_volume_texture_from_host (texture, snapshot, error);
    upload = loaded ? CONIFER_UPLOAD_HOST : CONIFER_UPLOAD_NONE;
  } else {
    conifer_volume_texture_clear (texture);
  }
  if (which == CONIFER_CURRENT)
    self->status.upload = upload;
  return loaded;
}

void conifer_volume_renderer_load_overlay (ConiferVolumeRenderer *self, const ConiferOverlay *overlay) {
  conifer_ray_caster_set_overlay (self->caster, overlay);
  self->stale_rows = self->sharp.height;
}

void conifer_volume_renderer_release (ConiferVolumeRenderer *self) {
  for (int which = 0; which < CONIFER_N_PICTURES; which++)
    conifer_volume_texture_detach (&self->volumes[which]);
}

void conifer_volume_renderer_set_view (ConiferVolumeRenderer *self, const ConiferVolumeView *view,
                                       gboolean slight) {
  self->view = *view;
  self->changed |= !slight;
  self->stale_rows = self->sharp.height;
}

static void resize_target (ConiferRayTarget *target, int width, int height) {
  clear_target (target);
  *target = (ConiferRayTarget){ .texture = conifer_gl_texture_new (GL_TEXTURE_2D),
                                .width = width,
                                .height = height };
  glTexImage2D (GL_TEXTURE_2D, 0, GL_RGBA8, width, height, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL);
  glGenFramebuffers (1, &target->framebuffer);
  glBindFramebuffer (GL_FRAMEBUFFER, target->framebuffer);
  glFramebufferTexture2D (GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, target->texture, 0);
  glClearColor (0, 0, 0, 0); /* for the frames during a first upload */
  glClear (GL_COLOR_BUFFER_BIT);
}

/* Bands differ too much to judge by one, so they are summed until they make a picture. The cost falls at once
 * but rises by steps, since a shader's first use includes its compilation. */
static void learn_cost (ConiferVolumeRenderer *self) {
  double seconds = 0;
  if (!conifer_gl_timer_read (&self->timer, &seconds))
    return;
  self->timed.seconds += seconds;
  if (self->timed.pictures < 0.999)
    return;
  self->status.cast_s = self->timed.seconds / self->timed.pictures;
  self->seconds_per_pixel =
      fmin (fmax (self->timed.seconds / self->timed.pixels, 1e-12), 2 * self->seconds_per_pixel);
  self->timed = (Timing){ 0 };
}

static double affordable_pixels (const ConiferVolumeRenderer *self) {
  return self->options.budget_s / self->seconds_per_pixel;
}

static gboolean cast_rows (ConiferVolumeRenderer *self, ConiferRayTarget *target, ConiferRange rows,
                           GError **error) {
  gboolean timed = !self->timer.pending;
  target->rows = rows;
  if (timed) {
    self->timed = rows.count == target->height ? (Timing){ 0 } : self->timed;
    self->timed.pictures += (double) rows.count / target->height;
    self->timed.pixels += (double) target->width * rows.count * (target->draft ? 1 : sharp_cost);
    conifer_gl_timer_start (&self->timer);
  }
  glBindVertexArray (self->vertex_array);
  gboolean cast = conifer_ray_caster_cast (self->caster, &self->view, self->volumes, target, error);
  if (timed)
    conifer_gl_timer_stop (&self->timer);
  return cast;
}

static gboolean cast_whole (ConiferVolumeRenderer *self, ConiferRayTarget *target, GError **error) {
  self->changed = FALSE;
  self->next_row = 0;
  self->sharp_rows = target->draft ? 0 : self->sharp.height;
  self->stale_rows = self->sharp.height - self->sharp_rows;
  return cast_rows (self, target, (ConiferRange){ 0, target->height }, error);
}

static gboolean is_uploading (const ConiferVolumeRenderer *self) {
  return self->volumes[CONIFER_CURRENT].arriving || self->volumes[CONIFER_PINNED].arriving;
}

static void continue_upload (ConiferVolumeRenderer *self) {
  conifer_volume_texture_continue (
      &self->volumes[self->volumes[CONIFER_CURRENT].arriving ? CONIFER_CURRENT : CONIFER_PINNED]);
}

/* Bands go round from top to bottom, so that a stream of iterations starves no part of the picture. */
gboolean conifer_volume_renderer_refine (ConiferVolumeRenderer *self, GError **error) {
  ConiferRayTarget *sharp = &self->sharp;
  if (is_uploading (self)) {
    continue_upload (self);
    return TRUE;
  }
  if (self->changed || self->stale_rows == 0 || !self->volumes[CONIFER_CURRENT].name)
    return TRUE;

  learn_cost (self);
  double affordable_rows =
      fmax (affordable_pixels (self) / (sharp_cost * band_cost * sharp->width), least_band_rows);
  int rows = (int) fmin (affordable_rows, sharp->height - self->next_row), end = self->next_row + rows;
  self->sharp_rows = MAX (self->sharp_rows, end);
  self->next_row = end % sharp->height;
  self->stale_rows = MAX (self->stale_rows - rows, 0);
  return cast_rows (self, sharp, (ConiferRange){ sharp->height - end, rows }, error);
}

static gboolean cast (ConiferVolumeRenderer *self, gboolean complete, GError **error) {
  learn_cost (self);
  double share = affordable_pixels (self) / ((double) self->sharp.width * self->sharp.height);

  do
    continue_upload (self);
  while (complete && is_uploading (self));
  if (is_uploading (self) || (!self->changed && self->stale_rows == 0))
    return TRUE;
  if (!complete && !conifer_ray_caster_is_ready (self->caster, &self->view, self->volumes)) {
    self->changed = TRUE; /* so that refining does not wait for it either */
    return TRUE;
  }
  if (complete || share >= sharp_cost)
    return cast_whole (self, &self->sharp, error);
  if (!self->changed)
    return TRUE;

  double scale = fmin (fmax (sqrt (share), least_draft_scale), 1);
  self->draft.width = (int) ceil (self->sharp.width * scale);
  self->draft.height = (int) ceil (self->sharp.height * scale);
  self->draft.line_width = self->sharp.line_width * scale;
  self->draft.draft = TRUE;
  return cast_whole (self, &self->draft, error);
}

gboolean conifer_volume_renderer_print (ConiferVolumeRenderer *self, ConiferPrint *print, GError **error) {
  ConiferRayTarget *target = &self->print;
  if (is_uploading (self)) {
    continue_upload (self);
    return TRUE;
  }
  if (target->width != print->width || target->height != print->height)
    resize_target (target, print->width, print->height);
  double affordable_rows = fmax (affordable_pixels (self) / (sharp_cost * band_cost * print->width), 2);
  target->rows =
      (ConiferRange){ print->rows_done, (int) fmin (affordable_rows, print->height - print->rows_done) };
  target->line_width = print->line_width;
  glBindVertexArray (self->vertex_array);
  if (self->volumes[CONIFER_CURRENT].name
      && !conifer_ray_caster_cast (self->caster, &print->view, self->volumes, target, error))
    return FALSE;
  glBindFramebuffer (GL_FRAMEBUFFER, target->framebuffer);
  glReadPixels (0, target->rows.first, print->width, target->rows.count, GL_RGBA, GL_UNSIGNED_BYTE,
                print->pixels + (size_t) target->rows.first * (size_t) print->width);
  print->rows_done += target->rows.count;
  if (print->rows_done == print->height) {
    clear_target (target);
    *target = (ConiferRayTarget){ 0 };
  }
  return TRUE;
}

static void present (const ConiferVolumeRenderer *self) {
  GLuint program = self->present_program;
  glBindVertexArray (self->vertex_array);
  glUseProgram (program);
  glActiveTexture (GL_TEXTURE1);
  glBindTexture (GL_TEXTURE_2D, self->draft.texture);
  glActiveTexture (GL_TEXTURE0);
  glBindTexture (GL_TEXTURE_2D, self->sharp.texture);
  glUniform1i (glGetUniformLocation (program, "sharp"), 0);
  glUniform1i (glGetUniformLocation (program, "draft"), 1);
  glUniform2f (glGetUniformLocation (program, "draft_size"), (float) self->draft.width,
               (float) self->draft.height);
  glUniform1f (glGetUniformLocation (program, "draft_rows"), (float) (self->sharp.height - self->sharp_rows));
  conifer_gl_cover ();
}

gboolean conifer_volume_renderer_draw (ConiferVolumeRenderer *self, int width, int height, int scale,
                                       gboolean complete, GError **error) {
  if (!self->volumes[CONIFER_CURRENT].name) {
    glClearColor (0, 0, 0, 0);
    glClear (GL_COLOR_BUFFER_BIT);
    return TRUE;
  }

  GLint framebuffer = 0;
  glGetIntegerv (GL_FRAMEBUFFER_BINDING, &framebuffer);
  if (width != self->sharp.width || height != self->sharp.height) {
    resize_target (&self->draft, width, height);
    resize_target (&self->sharp, width, height);
    self->changed = TRUE;
  }
  self->sharp.line_width = scale;
  gboolean drawn = cast (self, complete, error);

  glBindFramebuffer (GL_FRAMEBUFFER, (GLuint) framebuffer);
  glViewport (0, 0, width, height);
  present (self);
  /* GTK 4.8 reads the picture from another context with no fence, and software draws on threads of its own.
   */
  if (self->is_software)
    glFinish ();
  return drawn;
}

ConiferRendererStatus conifer_volume_renderer_status (const ConiferVolumeRenderer *self) {
  ConiferRendererStatus status = self->status;
  status.holds_snapshot = self->volumes[CONIFER_CURRENT].source || self->volumes[CONIFER_PINNED].source;
  status.computes = conifer_ray_caster_computes (self->caster);
  status.uploading = is_uploading (self);
  status.sharp = !self->volumes[CONIFER_CURRENT].name || (!self->changed && self->stale_rows == 0);
  return status;
}
