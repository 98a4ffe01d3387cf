cudals_layer(cute USES text)
