"""What the C++ of `NVPTXTargetLowering` says for one subtarget: legal operations and memory intrinsics."""
