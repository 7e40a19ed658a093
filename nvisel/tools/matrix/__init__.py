"""An intrinsic's variants as a table: `rows` compiles a call for each, and `render` shows them."""
