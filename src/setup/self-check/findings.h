/* What the self-check has to say, in the order in which it matters. Private to this folder. */
#pragma once

#include "scan/trajectory.h"
#include "setup/setup.h"

/* Lists what the setup's settings have in place of those given. */
void conifer_setup_list_findings (ConiferSetup *setup, const ConiferSettings *given,
                                  const ConiferStoredScan *stored);
/* Warns of each typed value in place of which `better` has another. */
void conifer_setup_advise_on_typed (ConiferSetup *setup, const ConiferSettings *given,
                                    const ConiferSettings *better);

/* Whether the self-check has a view on the key. */
gboolean conifer_is_contested (ConiferKey key);
/* Whether the user gave a value, which is then never replaced. Typed angles have their direction with them.
 */
gboolean conifer_is_users_value (const ConiferSettings *given, ConiferKey key);
