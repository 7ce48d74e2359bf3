# A full turn, joined into half a turn of twice the width, for a sample that is wider than the view.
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

# Finds the edge near which the axis lies, by how much the two half turns overlap, the tilt and blank views.
- method: find_center_360
  module_path: sinoflow.methods
  id: halves
  side_outputs:
    overlap: overlap
    side: side

# Stripes in a sinogram would become rings in its slice. This removes those up to 8 times `size` wide, and keeps what is
# centred on the axis.
- method: remove_stripe_based_sorting
  module_path: sinoflow.methods
  parameters:
    size: 7

# Joins the two half turns into one of twice the width.
- method: sino_360_to_180
  module_path: sinoflow.methods
  parameters:
    overlap: ${{halves.side_outputs.overlap}}
    side: ${{halves.side_outputs.side}}

# The joined data have their axis in the middle, which this passes on.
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
