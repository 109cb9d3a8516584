#include "app/support/display-setup.h"

#include "view/gl-program.h"
#include "view/ray-caster.h"

void conifer_display_set_up (GdkDisplay *display) {
  g_autoptr (GdkGLContext) context = gdk_display_create_gl_context (display, NULL);
  if (!context || !gdk_gl_context_realize (context, NULL))
    return;
  gdk_gl_context_make_current (context);
  if (!conifer_gl_is_software ())
    conifer_ray_caster_fill_driver_cache ();
  else if (!g_getenv ("GSK_RENDERER")) /* GTK looks at the display first */
    g_object_set_data (G_OBJECT (display), "gsk-renderer", (gpointer) "cairo");
  gdk_gl_context_clear_current ();
}
