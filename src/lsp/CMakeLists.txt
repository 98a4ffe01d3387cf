cudals_layer(lsp USES navigation scheduler)
