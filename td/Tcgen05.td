// Tcgen05
