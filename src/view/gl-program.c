#include "view/gl-program.h"

#include "base/error.h"
#include "shader-resources.h"

#include <glib/gi18n-lib.h>

gboolean conifer_gl_check_version (GError **error) {
  if (epoxy_gl_version () >= (epoxy_is_desktop_gl () ? 32 : 30))
    return TRUE;
  g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_DEVICE,
               _ ("This display has OpenGL %s, but OpenGL 3.2 or OpenGL ES 3.0 is needed"),
               (const char *) glGetString (GL_VERSION));
  return FALSE;
}

gboolean conifer_gl_is_software (void) {
  const char *renderer = (const char *) glGetString (GL_RENDERER);
  return renderer
         && g_regex_match_simple ("llvmpipe|softpipe|swiftshader|software", renderer, G_REGEX_CASELESS, 0);
}

gboolean conifer_gl_has_compute (void) {
  return epoxy_is_desktop_gl () && epoxy_has_gl_extension ("GL_ARB_compute_shader")
         && epoxy_has_gl_extension ("GL_ARB_shader_image_load_store");
}

static const char *preamble (GLenum stage) {
  if (stage == GL_COMPUTE_SHADER)
    return "#version 430 core\n";
  if (epoxy_is_desktop_gl ())
    return "#version 150 core\n";
  return "#version 300 es\nprecision highp float;\nprecision highp int;\nprecision highp sampler3D;\n";
}

static void attach_stage (GLuint program, GLenum stage, const char *const *files) {
  g_autoptr (GString) source = g_string_new (preamble (stage));
  for (; *files; files++) {
    g_autofree char *path = g_strconcat ("/org/conifer_ct/Conifer/shaders/", *files, NULL);
    g_autoptr (GBytes) text = g_resource_lookup_data (conifer_shaders_get_resource (), path, 0, NULL);
    g_string_append (source, g_bytes_get_data (text, NULL));
  }

  GLuint shader = glCreateShader (stage);
  glShaderSource (shader, 1, (const char *const *) &source->str, NULL);
  glCompileShader (shader);
  glAttachShader (program, shader);
  glDeleteShader (shader);
}

static gboolean compiles_in_parallel (void) {
  return epoxy_has_gl_extension ("GL_KHR_parallel_shader_compile");
}

/* Asks for no log or status, since that would wait for the compiler. Nor for more compiler threads: NVIDIA's
 * driver then sleeps for 0.1 s at a time. */
GLuint conifer_gl_program_begin (GLenum stage, const char *const *files) {
  GLuint program = glCreateProgram ();
  if (stage == GL_FRAGMENT_SHADER)
    attach_stage (program, GL_VERTEX_SHADER, (const char *const[]){ "cover.vert", NULL });
  attach_stage (program, stage, files);
  glLinkProgram (program);
  return program;
}

gboolean conifer_gl_program_is_compiled (GLuint program) {
  GLint compiled = GL_TRUE;
  if (compiles_in_parallel ())
    glGetProgramiv (program, GL_COMPLETION_STATUS_KHR, &compiled);
  return compiled;
}

static char *read_logs (GLuint program) {
  GString *log = g_string_new (NULL);
  char message[1024] = "";
  GLuint shaders[2];
  GLsizei n_shaders = 0;

  glGetAttachedShaders (program, G_N_ELEMENTS (shaders), &n_shaders, shaders);
  for (int i = 0; i < n_shaders; i++) {
    glGetShaderInfoLog (shaders[i], sizeof message, NULL, message);
    g_string_append (log, message);
  }
  glGetProgramInfoLog (program, sizeof message, NULL, message);
  return g_string_free (g_string_append (log, message), FALSE);
}

gboolean conifer_gl_program_finish (GLuint program, GError **error) {
  GLint linked = GL_FALSE;
  glGetProgramiv (program, GL_LINK_STATUS, &linked);
  if (linked)
    return TRUE;

  g_autofree char *log = read_logs (program);
  glDeleteProgram (program);
  g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_DEVICE, _ ("The graphics driver refused a shader: %s"),
               log);
  return FALSE;
}

GLuint conifer_gl_program_new (GLenum stage, const char *const *files, GError **error) {
  GLuint program = conifer_gl_program_begin (stage, files);
  return conifer_gl_program_finish (program, error) ? program : 0;
}

void conifer_gl_cover (void) {
  glDrawArrays (GL_TRIANGLES, 0, 3);
}

GLuint conifer_gl_texture_new (GLenum target) {
  GLuint texture = 0;
  glGenTextures (1, &texture);
  glBindTexture (target, texture);
  glTexParameteri (target, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
  glTexParameteri (target, GL_TEXTURE_MAG_FILTER, GL_LINEAR);
  glTexParameteri (target, GL_TEXTURE_MAX_LEVEL, 0);
  glTexParameteri (target, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
  glTexParameteri (target, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
  glTexParameteri (target, GL_TEXTURE_WRAP_R, GL_CLAMP_TO_EDGE);
  return texture;
}
