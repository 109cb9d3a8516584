/* Small helpers over the file system. Callable from any thread. */
#pragma once

#include <glib.h>

/* Opens a regular file for reading; a pipe would block for ever. Returns -1 on failure. */
int conifer_file_open (const char *path, guint64 *n_bytes, GError **error);
/* Reads exactly n_bytes. The path is for messages. */
gboolean conifer_file_read_at (int descriptor, const char *path, guint64 offset, void *bytes, size_t n_bytes,
                               GError **error);
/* The same from a file that is not open. */
gboolean conifer_file_load_at (const char *path, guint64 offset, void *bytes, size_t n_bytes, GError **error);

/* The endings, such as ".tif", are NULL-terminated and match in any case. */
gboolean conifer_path_ends_with (const char *path, ...) G_GNUC_NULL_TERMINATED;
gboolean conifer_path_is_tiff (const char *path);
gboolean conifer_path_is_raw (const char *path);
/* The file's name without folder and extension, to be freed. */
char *conifer_path_stem (const char *path);
/* As "scan_rec.log" and "scan~01.log" do from "scan.log"; "scan10.log" does not from "scan1.log". */
gboolean conifer_name_derives_from (const char *name, const char *original);

/* The names in a folder, sorted, without hidden ones. */
GPtrArray *conifer_folder_list (const char *folder, GError **error);
/* The path of the entry of that name in any case, to be freed, or NULL. */
char *conifer_folder_find (const char *folder, const char *name);
/* For messages: the first few names, then how many more. To be freed. */
char *conifer_names_summarise (const GPtrArray *names);
/* The same of paths, without their folders. */
char *conifer_paths_summarise (const GPtrArray *paths);

/* Fails, naming the output, if the folder's disk is known to have less room. */
gboolean conifer_check_free_space (const char *folder, const char *output_path, guint64 n_bytes,
                                   GError **error);
