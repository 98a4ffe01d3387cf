cudals_layer(cuda USES frontend)
target_include_directories(cudals-cuda PRIVATE evaluator)
