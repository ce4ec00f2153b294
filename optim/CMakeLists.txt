heed_add_library(optim USES nn)
