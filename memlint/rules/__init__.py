"""The built-in rules. The registry imports every module of this package."""
