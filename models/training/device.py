"""Where training runs, and at what precision."""

import torch


def choose_device(name: str | None = None) -> torch.device:
    """The named device, else a CUDA GPU if there is one, else the CPU."""
    return torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))


def mixed_precision(device: torch.device) -> torch.autocast:
    """A bfloat16 context, switched off on hardware that would only emulate it."""
    native = torch.cuda.is_bf16_supported(False) if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)
