"""The encodings and kernels of the full tables of Straight and Articulated."""
