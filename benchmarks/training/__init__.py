"""Examples, and the scripts that fit app/fitted/*.json to them."""
