agent_sources += files(
  'fields.c',
  'graph_classes.c',
  'graph_reach.c',
  'graph_record.c',
  'graph_walk.c',
  'sampler.c',
)
