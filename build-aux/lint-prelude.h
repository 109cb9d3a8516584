/* Read by clang-tidy before each file. GLib gives every type of GIO and GTK six clean-up functions, and most
 * of clang-tidy's time would go on checking those. Its analyser does not follow them. */
#pragma once
#pragma clang system_header

/* The examples see only the public header. */
#if __has_include(<glib.h>)
#include <glib.h>
#endif

void lint_clean_up (void *variable);

#undef g_autoptr
#undef g_autolist
#undef g_autoslist
#undef _GLIB_DEFINE_AUTOPTR_CLEANUP_FUNCS
#define g_autoptr(Type) __attribute__ ((cleanup (lint_clean_up))) __typeof__ (Type *)
#define g_autolist(Type) g_autoptr (GList)
#define g_autoslist(Type) g_autoptr (GSList)
#define _GLIB_DEFINE_AUTOPTR_CLEANUP_FUNCS(...)
