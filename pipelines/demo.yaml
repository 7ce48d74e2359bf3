# From raw counts to a picture of each slice. It suits any NXtomo or DXchange scan of half a turn.
- method: standard_tomo
  module_path: httomo.data.hdf.loaders

# Zingers: single pixels that a stray photon has lit up.
- method: remove_outlier
  module_path: httomolibgpu.misc.corr
  parameters:
    kernel_size: 3
    dif: 3000

- method: dark_flat_field_correction
  module_path: httomolibgpu.prep.normalize

- method: minus_log
  module_path: httomolibgpu.prep.normalize

- method: find_center_vo
  module_path: httomolibgpu.recon.rotation
  parameters:
    step: 0.25
  id: centering
  side_outputs:
    cor: centre_of_rotation

# Stripes in a sinogram would become rings in its slice.
- method: remove_all_stripe
  module_path: httomolibgpu.prep.stripe
  parameters:
    sm_size: 7

# With this factor, pi / 8, the saved values are the true attenuation per pixel.
- method: LPRec3d_tomobar
  module_path: httomolibgpu.recon.algorithm
  parameters:
    center: ${{centering.side_outputs.centre_of_rotation}}
    filter_freq_cutoff: 0.3927

- method: rescale_to_int
  module_path: httomolib.misc.rescale
  parameters:
    bits: 8

- method: save_to_images
  module_path: httomolib.misc.images
  parameters:
    subfolder_name: slices
    file_format: png
