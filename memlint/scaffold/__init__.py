"""The files and git hooks that `init` generates, and their upgrade."""
