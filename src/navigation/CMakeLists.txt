cudals_layer(navigation USES index)
