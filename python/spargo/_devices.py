import functools
from dataclasses import dataclass

from . import _core


@dataclass(frozen=True)
class DeviceInfo:
    """A device that was found. For a back end that is missing, `description` says why."""

    name: str
    description: str
    available: bool
    gpu: bool
    doubles: bool
    memory: int


@dataclass(frozen=True)
class MemoryUse:
    """The bytes of a device's pool. `held` is those in use and those kept for reuse."""

    in_use: int
    held: int
    peak: int
    limit: int


def devices() -> list[DeviceInfo]:
    """Every back end's devices, in the order in which "auto" considers them."""
    return [DeviceInfo(*found) for found in _core.devices()]


@functools.cache
def opened(name: str) -> _core.Device:
    """It stays open, with its kernels and its pool. CUDA works on the default stream."""
    device = _core.Device(name)
    return device.on_stream(0, None) if device.name.startswith("cuda") else device


class Device:
    """A processor: "cpu", "cuda", "cuda:1", "opencl", "opencl:0" or "auto".

    The name alone serves wherever a device is asked for, and so does a ``torch.device``.
    """

    def __init__(self, name: object = "auto") -> None:
        self._device = opened(str(name))

    @property
    def name(self) -> str:
        """The name that selects this device, such as "cuda:0"."""
        return self._device.name

    @property
    def description(self) -> str:
        """The hardware, such as "NVIDIA H200"."""
        return self._device.description

    def synchronize(self) -> None:
        """Waits for the queued work. On CUDA that is the work on the default stream."""
        self._device.synchronize()

    def memory(self) -> MemoryUse:
        """What spargo's pool holds on this device."""
        return MemoryUse(*self._device.memory())

    def set_memory_limit(self, limit: int) -> None:
        """Past this many bytes an allocation raises `OutOfMemory`."""
        self._device.set_memory_limit(limit)

    def trim_memory(self) -> None:
        """Returns the memory that is kept for reuse to the system."""
        self._device.trim_memory()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and other.name == self.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __deepcopy__(self, memo: object) -> "Device":
        return self

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"spargo.Device({self.name!r})"


def placed(wanted: object, home: _core.Device, on_host: str) -> _core.Device:
    """The device for data that lies at `home`. For data on the host, `on_host` is what "auto" means."""
    name = "auto" if wanted is None else str(wanted)
    if name == "auto":
        return opened(on_host) if home.name == "cpu" else home
    device = opened(name)
    return home if device.name == home.name else device
