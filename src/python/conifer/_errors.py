"""Each exception is also the built-in one that a caller would try first."""


class Error(Exception):
    """Whatever Conifer refuses, or fails at. The message names the cause."""


class InputError(Error, ValueError):
    """A file, an array or a setting that you can mend."""


class OutputError(Error, OSError):
    """A result could not be written."""


class OutOfMemoryError(Error, MemoryError):
    """The host or a card has too little memory."""


class DeviceError(Error, RuntimeError):
    """A device has failed."""


class ScanWarning(UserWarning):
    """Something about the scan or the settings that may spoil the result."""
