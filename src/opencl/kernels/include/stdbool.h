/* Stands in for the C library's header; see ../prelude.cl. */
