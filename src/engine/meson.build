core_sources += files(
  'array.c', 'broadcast.c', 'mpi/cluster.c', 'slab-writer.c', 'threads.c', 'engine.c', 'filter.c', 'filtered-backprojection.c', 'mpi/ghosts.c', 'host-cap.c',
  'load.c', 'project.c', 'pass.c', 'plan.c', 'plan-budget.c', 'project-by-slabs.c', 'queue.c', 'region.c',
  'sample.c', 'scaling.c', 'scratch-file.c', 'step.c', 'store.c', 'visibility.c', 'transfer.c', 'worker.c',
)
step_sources += files('basic-steps.c', 'convolution/convolution.c')

# A module, so that a machine without MPI runs the same programs.
mpi_dep = dependency('mpi', language: 'c', required: get_option('mpi'), include_type: 'system')
mpi_module = []
# Open MPI's programs include mpicc, which answers whether or not the headers are installed. run (), because
# Meson remembers a failure of links () after they have been.
mpi_probe = '#include <mpi.h>\nint main (void) { int started; return MPI_Initialized (&started); }'
if mpi_dep.found() and meson.can_run_host_binaries() and not cc.run(mpi_probe, dependencies: mpi_dep).compiled()
  without_mpi = 'MPI is here without its headers or library (on Debian, libopenmpi-dev)'
  assert(not get_option('mpi').enabled(), without_mpi)
  warning(without_mpi + ', so Conifer will run on one machine only')
elif mpi_dep.found()
  mpi_module = shared_module('conifer-mpi', 'mpi/mpi-module.c',
    include_directories: includes,
    dependencies: [glib_dep, mpi_dep],
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_dir: module_dir,
  )
endif
