---
# Most of what YAML allows.
- method: standard_tomo
  module_path: httomo.data.hdf.loaders
  parameters:
    data_path: "/entry/data"
    preview: {detector_y: {start: mid, stop: null}}
- method: peek
  module_path: toy
  id: seen
  side_outputs:
    value: found
- &shift
  method: shift
  module_path: 'toy'
  parameters:
    by: ${{seen.side_outputs.found}}
  save_result: True
- <<: *shift
  parameters: {by: !!float -1.5e+3}
- *shift
