"""The compiled code. It calls neither BLAS nor libm, so every processor gives the same bits."""
