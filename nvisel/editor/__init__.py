"""The language server: `.td` and `.ll` text from an editor in; diagnostics, hints and answers out.

The server's own process only follows edits to the tables (`projects`). Every answer is worked out in a fork
(`jobs`), so a slow one holds up no other, is cancelled by ending it, and leaves no memory behind.
"""
