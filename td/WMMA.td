// WMMA
