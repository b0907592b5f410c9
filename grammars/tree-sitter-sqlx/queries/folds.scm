[
  (config_block)
  (js_block)
  (pre_operations_block)
  (post_operations_block)
  (incremental_where_block)
  (input_block)
  (interpolation)
] @fold
