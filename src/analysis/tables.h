/* Results as CSV, the same in every locale. Each text is to be freed. Any thread. */
#pragma once

#include "analysis/census.h"
#include "analysis/worksheet.h"

/* A row for each pore or grain. */
char *conifer_census_to_csv (const ConiferCensus *census);
/* A row for each quantity of each gauge, and for each sample of a ruler's profile. `readings` is from
 * conifer_worksheet_measure (). */
char *conifer_readings_to_csv (const ConiferWorksheet *sheet, const GArray *readings,
                               const ConiferGrid *grid);

/* A comma, and the number if it is finite. */
void conifer_csv_add_number (GString *table, double number);
/* A cell that holds a user's text, and stays text. */
void conifer_csv_add_text (GString *table, const char *text);
