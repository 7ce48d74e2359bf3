# Few or noisy projections, by least squares with total variation. It takes about 15 times as long.
- method: standard_tomo
  module_path: httomo.data.hdf.loaders
  id: loader

# Darks and flats, followed through the scan where there are several runs of flats; dead pixels are repaired.
- method: flat_field
  module_path: sinoflow.methods
  parameters:
    references: median

# Zingers: small spots that a stray photon has lit up in one frame. After the flat field, `dif` suits any detector.
- method: remove_outlier
  module_path: sinoflow.methods
  parameters:
    kernel_size: 3
    dif: 0.2

# Finds the axis, its tilt, blank views and the level of the air, and checks the angles.
# To give the axis yourself: --set reconstruct.center=COLUMN
- method: find_center_vo
  module_path: sinoflow.methods
  id: centering
  side_outputs:
    cor: centre_of_rotation

# Stripes in a sinogram would become rings in its slice. This removes those up to 8 times `size` wide, and keeps what is
# centred on the axis.
- method: remove_stripe_based_sorting
  module_path: sinoflow.methods
  parameters:
    size: 7

# The smoothing follows the noise; `strength: 2` doubles it. More `iterations` than 10 come closer to the solution.
- method: reconstruct
  module_path: sinoflow.methods
  parameters:
    center: ${{centering.side_outputs.centre_of_rotation}}
    algorithm: tv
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
