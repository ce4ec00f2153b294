heed_add_library(nn USES autograd)
