// TensorCopy
