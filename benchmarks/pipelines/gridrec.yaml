# TomoPy's methods with their defaults, to a float32 volume and 8-bit TIFFs.
- {method: standard_tomo, module_path: httomo.data.hdf.loaders}
- {method: remove_outlier, module_path: tomopy.misc.corr, parameters: {dif: 5000}}
- {method: normalize, module_path: tomopy.prep.normalize}
- {method: minus_log, module_path: tomopy.prep.normalize}
- {method: find_center_vo, module_path: tomopy.recon.rotation, id: centering, side_outputs: {cor: centre_of_rotation}}
- {method: recon, module_path: tomopy.recon.algorithm, parameters: {algorithm: gridrec}}
- {method: calculate_stats, module_path: httomo.methods, id: statistics, side_outputs: {glob_stats: glob_stats}}
- {method: rescale_to_int, module_path: httomolib.misc.rescale}
- {method: save_to_images, module_path: httomolib.misc.images}
