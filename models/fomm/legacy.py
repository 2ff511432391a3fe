"""Checkpoints from before PyTorch 1.6, as the published ones are. PyTorch will not read those as weights only.

Such a file is three pickles of header, one of contents, one that lists the storages, and then each storage's bytes.
"""

import os
import pickle
from collections import OrderedDict
from typing import BinaryIO

import torch
from torch import Tensor

MAGIC_NUMBER = 0x1950A86A20F9469CFC6C
STORAGE_TYPES = {"FloatStorage": torch.float32, "DoubleStorage": torch.float64, "LongStorage": torch.int64}


class WeightsUnpickler(pickle.Unpickler):
    """A pickle can call only what `find_class` gives it: here an empty dictionary, and a view of a storage."""

    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file)
        self.bytes_left = os.fstat(file.fileno()).st_size
        self.storages: dict[str, Tensor] = {}

    def find_class(self, module: str, name: str) -> object:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if (module, name) == ("torch._utils", "_rebuild_tensor_v2"):
            return lambda storage, offset, shape, strides, *_: torch.as_strided(storage, shape, strides, offset)
        if module in ("torch", "torch.cuda") and name in STORAGE_TYPES:
            return STORAGE_TYPES[name]
        raise pickle.UnpicklingError(f"{module}.{name} is not a weight")

    def persistent_load(self, reference: tuple[str, torch.dtype, str, str, int, None]) -> Tensor:
        """An empty storage, since its bytes come later in the file."""
        _, dtype, key, _, length, _ = reference
        if key not in self.storages:
            self.bytes_left -= length * dtype.itemsize
            if self.bytes_left < 0:
                raise pickle.UnpicklingError("the file is shorter than its tensors")
            self.storages[key] = torch.zeros(length, dtype=dtype)
        return self.storages[key]


def load_legacy(file: BinaryIO) -> object:
    magic_number, _version, _machine = (WeightsUnpickler(file).load() for _ in range(3))
    if magic_number != MAGIC_NUMBER:
        raise pickle.UnpicklingError("not a PyTorch file")
    reader = WeightsUnpickler(file)
    contents = reader.load()
    for key in WeightsUnpickler(file).load():
        values = reader.storages[key].numpy()
        length, data = int.from_bytes(file.read(8), "little"), file.read(values.nbytes)
        if (length, len(data)) != (values.size, values.nbytes):
            raise pickle.UnpicklingError("a tensor is cut short")
        values.data.cast("B")[:] = data
    return contents
