"""The page shell. It is also the placeholder theme of material_alias.py."""
