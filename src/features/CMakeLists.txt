cudals_layer(features USES checks index)
target_include_directories(cudals-features PRIVATE .)
