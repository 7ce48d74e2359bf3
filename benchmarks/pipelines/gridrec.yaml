# From raw counts to 8-bit images by gridrec. HTTomo runs this file too.
- method: standard_tomo
  module_path: httomo.data.hdf.loaders
  parameters: {data_path: auto, image_key_path: auto, rotation_angles: auto}
- method: remove_outlier
  module_path: tomopy.misc.corr
  parameters: {dif: 5000, size: 3, axis: auto}
- method: normalize
  module_path: tomopy.prep.normalize
  parameters: {}
- method: minus_log
  module_path: tomopy.prep.normalize
  parameters: {}
- method: find_center_vo
  module_path: tomopy.recon.rotation
  parameters: {ind: mid}
  id: centering
  side_outputs: {cor: centre_of_rotation}
- method: recon
  module_path: tomopy.recon.algorithm
  parameters:
    center: ${{centering.side_outputs.centre_of_rotation}}
    algorithm: gridrec
- method: calculate_stats
  module_path: httomo.methods
  parameters: {}
  id: statistics
  side_outputs: {glob_stats: glob_stats}
- method: rescale_to_int
  module_path: httomolib.misc.rescale
  parameters:
    bits: 8
    glob_stats: ${{statistics.side_outputs.glob_stats}}
- method: save_to_images
  module_path: httomolib.misc.images
  parameters: {subfolder_name: images, axis: auto, file_format: tif, asynchronous: true}
