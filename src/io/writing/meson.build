cold_sources += files('atomic-file.c', 'authorship.c', 'claim.c', 'commit.c', 'draft.c')
