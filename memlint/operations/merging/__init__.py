"""Three-way merges of memory files, as pure functions of the base, ours and theirs."""
