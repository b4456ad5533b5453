"""The parts of `scripts/check-release`. Each asks the release and this build alike, and yields what broke."""
