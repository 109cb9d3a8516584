core_sources += files(
  'device-list.c',
  'device.c',
  'drivers.c',
  'faults.c',
  'host.c',
  'ledger.c',
  'peers.c',
  'projector.c',
  'ray-views.c',
  'row-filter.c',
  'shear-schedule.c',
)
core_deps += dependency('gmodule-no-export-2.0')
