"""What this machine can run, as lit features."""

from nvisel.device.gpu.worker import gpu_features

__all__ = ["gpu_features"]
