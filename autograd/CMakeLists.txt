heed_add_library(autograd USES tensor)
