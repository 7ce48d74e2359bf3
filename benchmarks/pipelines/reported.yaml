# The steps of a job that was reported killed in 100 GB of memory, on a scan of 20 GB.
# The phase filter needs whole projections, so the whole scan must be stored and resliced as floats.
- method: standard_tomo
  module_path: httomo.data.hdf.loaders
  parameters: {data_path: auto, image_key_path: auto, rotation_angles: auto}
- method: find_center_vo
  module_path: httomolibgpu.recon.rotation
  parameters: {ind: mid}
  id: centering
  side_outputs: {cor: centre_of_rotation}
- method: remove_outlier
  module_path: httomolibgpu.misc.corr
  parameters: {kernel_size: 3, dif: 5000}
- method: normalize
  module_path: httomolibgpu.prep.normalize
  parameters: {minus_log: false}
- method: paganin_filter_tomopy
  module_path: httomolibgpu.prep.phase
  parameters: {pixel_size: 0.0001, dist: 50, energy: 53, alpha: 0.001}
- method: remove_stripe_based_sorting
  module_path: httomolibgpu.prep.stripe
  parameters: {size: 11}
- method: FBP
  module_path: httomolibgpu.recon.algorithm
  parameters:
    center: ${{centering.side_outputs.centre_of_rotation}}
    recon_size: 1024
  save_result: true
- method: median_filter
  module_path: httomolibgpu.misc.corr
  parameters: {kernel_size: 3}
- method: calculate_stats
  module_path: httomo.methods
  parameters: {}
  id: statistics
  side_outputs: {glob_stats: glob_stats}
- method: rescale_to_int
  module_path: httomolibgpu.misc.rescale
  parameters:
    bits: 8
    glob_stats: ${{statistics.side_outputs.glob_stats}}
- method: save_to_images
  module_path: httomolib.misc.images
  parameters: {subfolder_name: images, axis: auto, file_format: tif, asynchronous: true}
