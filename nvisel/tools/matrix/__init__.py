"""An intrinsic's variants as a table: `calls` lists them, `rows` compiles them, and `render` shows them."""
