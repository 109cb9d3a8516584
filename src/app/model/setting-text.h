/* Settings as the user reads and types them: numbers in the user's locale, words translated. Where the
 * decimal mark is a comma, semicolons part the numbers of a list. Results are to be freed. */
#pragma once

#include "volume/snapshot.h"

/* For an entry, from a value as stored. NULL gives an empty string. */
char *conifer_setting_to_entry (ConiferKey key, const char *stored);
/* The reverse. What makes no sense is passed on, for conifer_settings_set () to refuse. */
char *conifer_setting_from_entry (ConiferKey key, const char *typed);

/* Translated and static; NULL for none. The volume's own settings take the grid's units. Here and below, the
 * grid may be NULL. */
const char *conifer_setting_unit (ConiferKey key, const ConiferGrid *grid);
/* For a label: a few digits, with the unit; a path's last part. */
char *conifer_setting_describe_value (ConiferKey key, const char *stored, const ConiferGrid *grid);
/* The same after the setting's label: "Centre 84.65 px". */
char *conifer_setting_describe (ConiferKey key, const char *stored, const ConiferGrid *grid);

/* Which settings made a picture: "MBIR · Huber 1.5 · iteration 12". */
char *conifer_snapshot_describe (const ConiferSnapshot *snapshot);
/* One line for each setting that differs and matters to the result. Empty when there is none. */
char *conifer_settings_describe_differences (const ConiferSettings *from, const ConiferSettings *to,
                                             const ConiferGrid *grid);

/* "35 ms", "4.2 s", "3 min" */
char *conifer_describe_seconds (double seconds);

/* An error's message, with a setting's label in place of its key. */
char *conifer_describe_problem (const GError *error);
/* The same without the setting's name, for a place beside its field. */
char *conifer_describe_cause (const GError *error);
/* A warning, with labels for the keys that lead it, stand in quotes or have a hyphen. Others may be plain
 * words. */
char *conifer_describe_with_labels (const char *message);
