# A full turn with the axis near one edge, for a sample up to twice as wide as the view.
- method: standard_tomo
  module_path: httomo.data.hdf.loaders
  id: loader

# Darks and flats, followed through the scan where there are several runs of flats; dead pixels are repaired.
- method: flat_field
  module_path: sinoflow.methods
  parameters:
    references: median

# Zingers: single pixels that a stray photon has lit up. After the flat field, `dif` suits any detector.
- method: remove_outlier
  module_path: httomolibgpu.misc.corr
  parameters:
    kernel_size: 3
    dif: 0.2

# Finds the edge near which the axis lies, and by how much the two half turns overlap.
- method: find_center_360
  module_path: httomolibgpu.recon.rotation
  id: centering
  side_outputs:
    cor: centre_of_rotation
    overlap: overlap
    side: side

# Stripes in a sinogram would become rings in its slice. Raise `sm_size` if fine rings remain; lower it if
# the edges of a round sample on the axis are smeared.
- method: remove_all_stripe
  module_path: httomolibgpu.prep.stripe
  parameters:
    sm_size: 7

# Joins the two half turns into one of twice the width, with the axis in its middle.
- method: sino_360_to_180
  module_path: httomolibgpu.misc.morph
  parameters:
    overlap: ${{centering.side_outputs.overlap}}
    side: ${{centering.side_outputs.side}}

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
