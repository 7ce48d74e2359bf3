# A quick look: no zinger or ring removal.
- method: standard_tomo
  module_path: httomo.data.hdf.loaders
  id: loader

- method: flat_field
  module_path: sinoflow.methods

# Finds the axis, its tilt, blank views and the level of the air, and checks the angles.
# To give the axis yourself: --set reconstruct.center=COLUMN
- method: find_center_vo
  module_path: sinoflow.methods
  id: centering
  side_outputs:
    cor: centre_of_rotation

# The saved volume is the attenuation per pixel; with `pixel_size`, in micrometres, per centimetre.
- method: reconstruct
  module_path: sinoflow.methods
  parameters:
    center: ${{centering.side_outputs.centre_of_rotation}}
  id: volume

# One grey scale for all slices, which a few extreme voxels cannot flatten.
- method: rescale
  module_path: sinoflow.methods
  parameters:
    bits: 8

- method: save_to_images
  module_path: httomolib.misc.images
  parameters:
    subfolder_name: slices
    file_format: tif
